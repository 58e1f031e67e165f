// Quantization to and from ggml's Q8_0 and Q4_0 blocks. Unlike dynamic_quant, it takes the codes from the
// float32 scale and not from the stored one, so it finishes each strip in one pass.
#include <array>
#include <cstring>

#include "kernels/arguments.h"
#include "kernels/dtypes.h"
#include "kernels/ggml_layout.h"
#include "kernels/parallel.h"
#include "kernels/strips.h"

namespace quantfuzz {
namespace {

using namespace internal;

// The scales of a strip's blocks, side by side. In a tensor they lie apart, and may be misaligned.
using HalfScales = std::array<std::uint16_t, Scratch::kStrip / kGgmlElements>;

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

void quantize_ggml_strip(const Strips& strips, GgmlType type, const TensorView& x, Range elements,
                         std::byte* y) {
  Scratch& scratch = strips.scratch;
  const std::size_t count = elements.size();
  const std::size_t blocks = count / kGgmlElements;
  std::byte* const to = y + elements.begin / kGgmlElements * ggml_block_bytes(type);
  strips.widen(x, elements.begin, count, scratch.values.data());
  strips.simd.find_ggml_scales(type, scratch.values.data(), blocks, scratch.staged.data());

  HalfScales halves{};
  strips.store(scratch.staged.data(), blocks, {halves.data(), DType::float16}, 0);
  for (std::size_t i = 0; i < blocks; ++i)
    std::memcpy(to + i * ggml_block_bytes(type), &halves[i], kGgmlScaleBytes);

  strips.simd.repeat(scratch.staged.data(), kGgmlElements, kGgmlElements, count, scratch.scale.data());
  strips.simd.compute_tiles(type == GgmlType::q8_0 ? TileArithmetic::q8_0 : TileArithmetic::q4_0,
                            {scratch.values.data(), count, scratch.scale.data()});
  strips.store(scratch.values.data(), count, {scratch.codes.data(), ggml_code_dtype(type)}, 0);
  strips.simd.pack_ggml_codes(type, scratch.codes.data(), blocks, to);
}

void dequantize_ggml_strip(const Strips& strips, GgmlType type, const std::byte* x, Range elements,
                           const MutableTensorView& y) {
  Scratch& scratch = strips.scratch;
  const std::size_t count = elements.size();
  const std::size_t blocks = count / kGgmlElements;
  const std::byte* const from = x + elements.begin / kGgmlElements * ggml_block_bytes(type);

  HalfScales halves{};
  for (std::size_t i = 0; i < blocks; ++i)
    std::memcpy(&halves[i], from + i * ggml_block_bytes(type), kGgmlScaleBytes);
  strips.widen({halves.data(), DType::float16}, 0, blocks, scratch.staged.data());
  strips.simd.repeat(scratch.staged.data(), kGgmlElements, kGgmlElements, count, scratch.scale.data());

  strips.simd.unpack_ggml_codes(type, from, blocks, scratch.codes.data());
  strips.widen({scratch.codes.data(), ggml_code_dtype(type)}, 0, count, scratch.values.data());
  strips.simd.compute_tiles(
      type == GgmlType::q8_0 ? TileArithmetic::multiply : TileArithmetic::dequantize_q4_0,
      {scratch.values.data(), count, scratch.scale.data()});
  strips.store(scratch.values.data(), count, y, elements.begin);
}

// Calls body(strips, elements) for each strip of a tensor of this shape.
template <class Body>
void for_each_ggml_strip(Shape values, const Execution& execution, const Body& body) {
  if (element_count(values) == 0) return;
  for_each_flat_part(element_count(values), execution.cores, [&](Range part) {
    const Strips strips(execution);
    for_each_piece(part, Scratch::kStrip,
                   [&](std::size_t first, std::size_t count) { body(strips, Range{first, first + count}); });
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
  for_each_ggml_strip(x.shape, execution, [&](const Strips& strips, Range elements) {
    quantize_ggml_strip(strips, type, x, elements, static_cast<std::byte*>(y.data));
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
  for_each_ggml_strip(y.shape, execution, [&](const Strips& strips, Range elements) {
    dequantize_ggml_strip(strips, type, static_cast<const std::byte*>(x.data), elements, y);
  });
  return {};
}

}  // namespace quantfuzz
