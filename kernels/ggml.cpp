// Quantization to and from ggml's Q8_0 and Q4_0 blocks. Unlike dynamic_quant, it takes the codes from the
// float32 scale and not from the stored one, so it finishes each strip in one pass.
#include <algorithm>

#include "kernels/arguments.h"
#include "kernels/band_pipeline.h"
#include "kernels/dtypes.h"
#include "kernels/ggml_layout.h"
#include "kernels/output.h"
#include "kernels/parallel.h"
#include "kernels/strips.h"

namespace quantfuzz {
namespace {

using namespace internal;

// Q4_0's codes pass through a buffer with a byte for each.
DType ggml_code_dtype(GgmlType type) { return type == GgmlType::q8_0 ? DType::int8 : DType::uint8; }

// The views must be well formed.
Status check_ggml_shapes(Shape values, Shape blocks, GgmlType type) {
  const auto block_bytes = static_cast<std::int64_t>(ggml_block_bytes(type));
  constexpr auto kElements = static_cast<std::int64_t>(kGgmlElements);
  if (block_bytes == 0) return invalid("type must be q4_0 or q8_0");
  if (values.empty() || values.size() > kMaxRank) return invalid("the float tensor must have rank 1 to 8");
  if (values.back() % kElements != 0)
    return invalid("the last dimension of the float tensor must be a multiple of 32");
  const std::size_t leading = values.size() - 1;
  if (blocks.size() != values.size() || !same_shape(blocks.first(leading), values.first(leading))) {
    return invalid("x and y must have the same shape, apart from the last dimension");
  }
  if (blocks.back() % block_bytes != 0 || blocks.back() / block_bytes != values.back() / kElements) {
    return invalid("a row of blocks must have 18 bytes (q4_0) or 34 bytes (q8_0) for each 32 elements");
  }
  return {};
}

TileArithmetic ggml_arithmetic(GgmlType type) {
  return type == GgmlType::q8_0 ? TileArithmetic::q8_0 : TileArithmetic::q4_0;
}

std::size_t ggml_bytes(GgmlType type, std::size_t elements) {
  return elements / kGgmlElements * ggml_block_bytes(type);
}

// The bits of an element, rounded down.
std::size_t ggml_bits(GgmlType type) { return ggml_block_bytes(type) * 8 / kGgmlElements; }

// Whether the fused path takes this many elements.
bool fuses_ggml(const SimdTable& simd, std::size_t count) {
  return simd.fuses_tiles(kGgmlElements) && (count & (simd.block - 1)) == 0;
}

// One thread's share of a call of ggml_quant.
struct GgmlQuantizer {
  void write(Range part) const {
    const std::size_t body = part.size() & ~(std::max(strips.simd.block, kGgmlElements) - 1);
    const std::size_t fused_end = part.begin + (fuses_ggml(strips.simd, body) ? body : 0);
    if (fused_end != part.begin) write_bands({part.begin, fused_end});
    for_each_piece({fused_end, part.end}, Scratch::kStrip,
                   [&](std::size_t first, std::size_t count) { write_strip(first, count); });
  }

  // A band is a strip, whose blocks make whole cache lines and so can be streamed.
  void write_bands(Range elements) const {
    BandPipeline bands(
        strips, {x, element_count(x.shape), kGgmlElements, ggml_arithmetic(type), ggml_code_dtype(type)},
        [this](const Band& band, std::size_t first, const auto& encode) {
          encode(codes, false);
          pack(first, band.tiles * kGgmlElements, band.scale.data());
        });
    for_each_piece(elements, Scratch::kStrip, [&](std::size_t first, std::size_t count) {
      if (!bands.add({first, count / kGgmlElements, 1})) write_strip(first, count);
    });
    bands.finish();
  }

  void write_strip(std::size_t first, std::size_t count) const {
    float* const values = strips.scratch.values.data();
    float* const repeated = strips.scratch.repeated_scale.data();
    strips.widen(x, first, count, values);
    strips.simd.find_ggml_scales(type, values, count / kGgmlElements, scales);
    strips.simd.repeat(scales, kGgmlElements, kGgmlElements, count, repeated);
    strips.simd.compute_tiles(ggml_arithmetic(type), {values, count, repeated});
    strips.store(values, count, {codes, ggml_code_dtype(type)}, 0);
    pack(first, count, scales);
  }

  void pack(std::size_t first, std::size_t count, const float* block_scales) const {
    output.write(y + ggml_bytes(type, first), ggml_bytes(type, count), [&](std::byte* to) {
      strips.simd.pack_ggml(type, block_scales, codes, count / kGgmlElements, to);
    });
  }

  const GgmlType type;
  const TensorView& x;
  std::byte* const y;
  const Strips strips;
  const std::size_t x_bytes = bit_width(x.dtype) / 8;
  float* const scales = strips.scratch.scale.data();
  std::byte* const codes = strips.scratch.codes.data();
  const Output output{strips, is_streamed(element_count(x.shape), 8 * x_bytes, ggml_bits(type))};
};

void dequantize_ggml_part(const Strips& strips, GgmlType type, const std::byte* x, Range part,
                          const MutableTensorView& y) {
  Scratch& scratch = strips.scratch;
  const std::size_t y_bits = bit_width(y.dtype);
  const Output output(strips, is_streamed(element_count(y.shape), ggml_bits(type), y_bits));
  float* const scales = scratch.staged.data();
  float* const offsets = scratch.offset.data();
  std::fill_n(offsets, Scratch::kStrip / kGgmlElements, type == GgmlType::q8_0 ? 0.0F : 8.0F);
  for_each_piece(part, Scratch::kStrip, [&](std::size_t first, std::size_t count) {
    prefetch_after(x + ggml_bytes(type, first), ggml_bytes(type, count));
    strips.simd.unpack_ggml(type, x + ggml_bytes(type, first), count / kGgmlElements, scales,
                            scratch.codes.data());
    if (fuses_ggml(strips.simd, count)) {
      std::byte* const to = static_cast<std::byte*>(y.data) + byte_size(y_bits, first);
      return strips.simd.dequantize_tiles(
          {scratch.codes.data(), ggml_code_dtype(type), count, tiles_per_element(kGgmlElements), scales,
           offsets, 0, to, output.streams(to, byte_size(y_bits, count))},
          y.dtype);
    }
    strips.simd.repeat(scales, kGgmlElements, kGgmlElements, count, scratch.scale.data());
    strips.widen({scratch.codes.data(), ggml_code_dtype(type)}, 0, count, scratch.values.data());
    strips.simd.compute_tiles(
        type == GgmlType::q8_0 ? TileArithmetic::multiply : TileArithmetic::dequantize_q4_0,
        {scratch.values.data(), count, scratch.scale.data()});
    output.store(scratch.values.data(), count, y, first);
  });
}

}  // namespace

Status ggml_quant(const TensorView& x, const MutableTensorView& y, GgmlType type,
                  const Execution& execution) {
  if (!is_float(x.dtype)) return invalid("x must be float32, float16 or bfloat16");
  if (y.dtype != DType::uint8) return invalid("y must be uint8");
  const TensorView output = read_only(y);
  if (const Status status = check_tensors(execution, {{&x, kX}}, {{&output, kY}}); !status.ok())
    return status;
  if (const Status status = check_ggml_shapes(x.shape, y.shape, type); !status.ok()) return status;
  if (element_count(x.shape) == 0) return {};
  for_each_flat_part(element_count(x.shape), execution.cores, [&](Range part) {
    GgmlQuantizer{type, x, static_cast<std::byte*>(y.data), Strips(execution)}.write(part);
  });
  return {};
}

Status ggml_antiquant(const TensorView& x, const MutableTensorView& y, GgmlType type,
                      const Execution& execution) {
  if (x.dtype != DType::uint8) return invalid("x must be uint8");
  if (!is_float(y.dtype)) return invalid("y must be float32, float16 or bfloat16");
  const TensorView output = read_only(y);
  if (const Status status = check_tensors(execution, {{&x, kX}}, {{&output, kY}}); !status.ok())
    return status;
  if (const Status status = check_ggml_shapes(y.shape, x.shape, type); !status.ok()) return status;
  if (element_count(y.shape) == 0) return {};
  for_each_flat_part(element_count(y.shape), execution.cores, [&](Range part) {
    dequantize_ggml_part(Strips(execution), type, static_cast<const std::byte*>(x.data), part, y);
  });
  return {};
}

}  // namespace quantfuzz
