// Dequantization with a scale and an offset for each tile.
#include <algorithm>

#include "kernels/arguments.h"
#include "kernels/dtypes.h"
#include "kernels/output.h"
#include "kernels/tiling.h"

namespace quantfuzz {
namespace {

using namespace internal;

Status check_block_antiquant(const TensorView& x, const TensorView& scale,
                             const std::optional<TensorView>& offset, const TensorView& y,
                             const BlockAntiquantOptions& options, const Execution& execution) {
  using enum DType;
  if (!is_one_of(x.dtype, {int8, uint4, float8_e4m3fn, float8_e5m2, float4_e2m1fn})) {
    return invalid("x must be int8, uint4, float8_e4m3fn, float8_e5m2 or float4_e2m1fn");
  }
  if (!is_one_of(scale.dtype, {float32, float8_e8m0fnu, float8_e4m3fn})) {
    return invalid("scale must be float32, float8_e8m0fnu or float8_e4m3fn");
  }
  if (offset && offset->dtype != float32) return invalid("offset must be float32");
  if (!is_float(y.dtype)) return invalid("y must be float32, float16 or bfloat16");
  const Status tensors = check_tensors(execution,
                                       {{&x, kX},
                                        {&scale, kScale},
                                        {pointer_to(offset), kOffset},
                                        {pointer_to(options.global_scale), kGlobalScale}},
                                       {{&y, kY}});
  if (!tensors.ok()) return tensors;
  if (!same_shape(x.shape, y.shape)) return invalid("y must have the shape of x");
  if (const Status status = check_tiling(x.shape, options.block, scale.shape); !status.ok()) return status;
  if (offset && !same_shape(offset->shape, scale.shape) && !is_one_element(offset->shape)) {
    return invalid("offset must have the shape of scale, or one element");
  }
  return check_global_scale(options.global_scale);
}

}  // namespace

Status block_antiquant(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
                       const MutableTensorView& y, const BlockAntiquantOptions& options,
                       const Execution& execution) {
  const Status status = check_block_antiquant(x, scale, offset, read_only(y), options, execution);
  if (!status.ok() || element_count(x.shape) == 0) return status;

  const Tiling tiling(x.shape, options.block);
  const std::size_t x_bits = bit_width(x.dtype);
  const float global_scale = global_scale_value(options.global_scale);
  const bool offset_for_each_tile = offset && !is_one_element(offset->shape);
  for_each_flat_part(element_count(x.shape), execution.cores, [&](Range part) {
    const Strips strips(execution);
    const Output output(strips, is_streamed(element_count(x.shape), x_bits, bit_width(y.dtype)));
    float* const values = strips.scratch.values.data();
    float* const scales = strips.scratch.scale.data();
    float* const offsets = strips.scratch.offset.data();
    if (!offset_for_each_tile) {
      // An absent offset is +0, because subtracting +0 changes no value, not even -0.
      std::fill_n(offsets, std::min(part.size(), Scratch::kStrip),
                  offset ? *static_cast<const float*>(offset->data) : 0);
    }
    for_each_piece(part, Scratch::kStrip, [&](std::size_t first, std::size_t count) {
      prefetch_after(static_cast<const std::byte*>(x.data) + byte_size(x_bits, first),
                     byte_size(x_bits, count));
      strips.widen(x, first, count, values);
      tiling.spread(strips, scale, {first, first + count}, scales);
      if (offset_for_each_tile) tiling.spread(strips, *offset, {first, first + count}, offsets);
      strips.simd.compute_tiles(TileArithmetic::dequantize, {values, count, scales, offsets, global_scale});
      output.store(values, count, y, first);
    });
  });
  return {};
}

}  // namespace quantfuzz
