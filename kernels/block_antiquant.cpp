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

// One thread's share of a call that has passed its checks.
struct TileDequantizer {
  void write(Range part) const {
    if (!offset_for_each_tile) {
      // An absent offset is +0, because subtracting +0 changes no value, not even -0.
      std::fill_n(offsets, std::min(part.size(), Scratch::kStrip),
                  offset ? *static_cast<const float*>(offset->data) : 0);
    }
    const std::size_t block = strips.simd.block;
    const bool rows_start_blocks =
        tiling.columns() % block == 0 || tiling.columns() == element_count(x.shape);
    const bool fused = strips.simd.fuses_tiles(tiling.tile_width()) &&
                       tiling.tile_width() <= kMaxFusedWidth && rows_start_blocks && part.begin % block == 0;
    const std::size_t fused_end = fused ? part.end / block * block : part.begin;
    for_each_row_piece(
        {part.begin, fused_end}, tiling.columns(), [&](std::size_t row, Range columns, std::size_t) {
          for_each_piece(columns, kBandElements,
                         [&](std::size_t column, std::size_t count) { write_fused(row, column, count); });
        });
    for_each_piece({fused_end, part.end}, Scratch::kStrip,
                   [&](std::size_t first, std::size_t count) { write_strip(first, count); });
  }

  void write_fused(std::size_t row, std::size_t column, std::size_t count) const {
    const std::size_t width = tiling.tile_width();
    const std::size_t tiles = (column % width + count - 1) / width + 1;
    const std::size_t first_tile = tiling.grid_row_of(row) * tiling.grid_columns() + column / width;
    strips.widen(scale, first_tile, tiles, scales);
    if (global_scale != 1) std::for_each_n(scales, tiles, [&](float& value) { value *= global_scale; });
    if (offset_for_each_tile) strips.widen(*offset, first_tile, tiles, offsets);
    const std::size_t first = row * tiling.columns() + column;
    std::byte* const to = static_cast<std::byte*>(y.data) + byte_size(y_bits, first);
    strips.simd.dequantize_tiles(
        {x_at(first), x.dtype, count, tiles_per_element(width), scales, offsets, kPrefetchBytes, to,
         output.streams(to, byte_size(y_bits, count)), column % width},
        y.dtype);
  }

  void write_strip(std::size_t first, std::size_t count) const {
    float* const values = strips.scratch.values.data();
    prefetch_after(x_at(first), byte_size(x_bits, count));
    strips.widen(x, first, count, values);
    tiling.spread(strips, scale, {first, first + count}, scales);
    if (offset_for_each_tile) tiling.spread(strips, *offset, {first, first + count}, offsets);
    strips.simd.compute_tiles(TileArithmetic::dequantize, {values, count, scales, offsets, global_scale});
    output.store(values, count, y, first);
  }

  [[nodiscard]] const std::byte* x_at(std::size_t index) const {
    return static_cast<const std::byte*>(x.data) + byte_size(x_bits, index);
  }

  // In a wider tile, tiles_per_element() would not be exact.
  static constexpr std::size_t kMaxFusedWidth = 32768;

  const TensorView& x;
  const TensorView& scale;
  const std::optional<TensorView>& offset;
  const MutableTensorView& y;
  const float global_scale;
  const Tiling& tiling;
  const Strips strips;
  const bool offset_for_each_tile = offset && !is_one_element(offset->shape);
  const std::size_t x_bits = bit_width(x.dtype);
  const std::size_t y_bits = bit_width(y.dtype);
  float* const scales = strips.scratch.scale.data();
  float* const offsets = strips.scratch.offset.data();
  const Output output{strips, is_streamed(element_count(x.shape), x_bits, y_bits)};
};

}  // namespace

Status block_antiquant(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
                       const MutableTensorView& y, const BlockAntiquantOptions& options,
                       const Execution& execution) {
  const Status status = check_block_antiquant(x, scale, offset, read_only(y), options, execution);
  if (!status.ok() || element_count(x.shape) == 0) return status;

  const Tiling tiling(x.shape, options.block);
  for_each_flat_part(element_count(x.shape), execution.cores, [&](Range part) {
    TileDequantizer{x, scale, offset, y, global_scale_value(options.global_scale), tiling, Strips(execution)}
        .write(part);
  });
  return {};
}

}  // namespace quantfuzz
