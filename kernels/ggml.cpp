// Quantization to and from ggml's Q8_0 and Q4_0 blocks. Unlike dynamic_quant, it takes the codes from the
// float32 scale and not from the stored one, so it finishes each strip in one pass.
#include "kernels/arguments.h"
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

// The general path, for up to a strip.
void quantize_ggml_strip(const Strips& strips, GgmlType type, const TensorView& x, Range elements,
                         std::byte* to) {
  Scratch& scratch = strips.scratch;
  const std::size_t count = elements.size();
  const std::size_t blocks = count / kGgmlElements;
  strips.widen(x, elements.begin, count, scratch.values.data());
  strips.simd.find_ggml_scales(type, scratch.values.data(), blocks, scratch.staged.data());
  strips.simd.repeat(scratch.staged.data(), kGgmlElements, kGgmlElements, count, scratch.scale.data());
  strips.simd.compute_tiles(ggml_arithmetic(type), {scratch.values.data(), count, scratch.scale.data()});
  strips.store(scratch.values.data(), count, {scratch.codes.data(), ggml_code_dtype(type)}, 0);
  strips.simd.pack_ggml(type, scratch.staged.data(), scratch.codes.data(), blocks, to);
}

// The fused path, for up to a band. Returns false, with nothing written, if the general path is needed.
bool quantize_ggml_band(const Strips& strips, GgmlType type, const TensorView& x, Range elements,
                        std::byte* to) {
  const SimdTable& simd = strips.simd;
  if (!simd.fuses_tiles(kGgmlElements) || (elements.size() & (simd.block - 1)) != 0) return false;
  float* const scales = strips.scratch.scale.data();
  float* const factors = strips.scratch.reciprocal.data();
  std::byte* const codes = strips.scratch.codes.data();
  const std::size_t x_bytes = bit_width(x.dtype) / 8;
  const TileBand band{static_cast<const std::byte*>(x.data) + elements.begin * x_bytes, x.dtype,
                      elements.size() / kGgmlElements, kGgmlElements, elements.size() * x_bytes + kBandBytes};
  simd.find_ggml_band_scales(type, band, scales, factors);
  if (!simd.find_factors(ggml_arithmetic(type), 1, scales, band.tiles, factors)) return false;
  simd.tile_quantizer(x.dtype, kGgmlElements, ggml_arithmetic(type), ggml_code_dtype(type))(
      {band.x, x.dtype, elements.size(), tiles_per_element(kGgmlElements), scales, factors, nullptr,
       band.prefetch + elements.size() * x_bytes / 2, codes});
  simd.pack_ggml(type, scales, codes, band.tiles, to);
  return true;
}

void quantize_ggml_part(const Strips& strips, GgmlType type, const TensorView& x, Range part, std::byte* y) {
  const auto bytes = [&](std::size_t count) { return count / kGgmlElements * ggml_block_bytes(type); };
  const Output output(strips, is_streamed(element_count(x.shape), bit_width(x.dtype),
                                          bytes(8 * kGgmlElements) / kGgmlElements));
  const auto write = [&](std::size_t first, std::size_t count) {
    output.write(y + bytes(first), bytes(count), [&](std::byte* to) {
      if (quantize_ggml_band(strips, type, x, {first, first + count}, to)) return;
      for_each_piece({0, count}, Scratch::kStrip, [&](std::size_t done, std::size_t length) {
        quantize_ggml_strip(strips, type, x, {first + done, first + done + length}, to + bytes(done));
      });
    });
  };
  const std::size_t body_end = part.begin + (part.size() & ~(strips.simd.block - 1) & ~(kGgmlElements - 1));
  for_each_piece({part.begin, body_end}, kBandBytes * 8 / bit_width(x.dtype), write);
  if (body_end != part.end) write(body_end, part.end - body_end);
}

void dequantize_ggml_part(const Strips& strips, GgmlType type, const std::byte* x, Range part,
                          const MutableTensorView& y) {
  Scratch& scratch = strips.scratch;
  const std::size_t y_bits = bit_width(y.dtype);
  const Output output(
      strips, is_streamed(element_count(y.shape), ggml_block_bytes(type) * 8 / kGgmlElements, y_bits));
  for_each_piece(part, Scratch::kStrip, [&](std::size_t first, std::size_t count) {
    const std::size_t blocks = count / kGgmlElements;
    const std::byte* const from = x + first / kGgmlElements * ggml_block_bytes(type);
    prefetch_after(from, blocks * ggml_block_bytes(type));
    strips.simd.unpack_ggml(type, from, blocks, scratch.staged.data(), scratch.codes.data());
    strips.simd.repeat(scratch.staged.data(), kGgmlElements, kGgmlElements, count, scratch.scale.data());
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
    quantize_ggml_part(Strips(execution), type, x, part, static_cast<std::byte*>(y.data));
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
