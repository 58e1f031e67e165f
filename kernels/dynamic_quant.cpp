// Quantization with a scale that is found for each tile.
//
// The general path makes two passes over x. The first is split over cores by tiles, and writes the scales and
// offsets. The second is split by flat index, because tiles may share a byte of 4-bit codes, and writes y
// from the scales as they were stored. The fused path finishes a band of tiles at a time, while it is in the
// cache.
#include <algorithm>
#include <numeric>

#include "kernels/arguments.h"
#include "kernels/band_pipeline.h"
#include "kernels/dtypes.h"
#include "kernels/group_index.h"
#include "kernels/output.h"
#include "kernels/tiling.h"

namespace quantfuzz {
namespace {

using namespace internal;

// One supported combination of dtypes. It is asymmetric if its rule is zero_point.
struct Scheme {
  DType scale;
  DType y;
  ScaleRule rule;
  TileArithmetic arithmetic;
};

const Scheme* find_scheme(DType scale, DType y, bool asymmetric) {
  using enum DType;
  using Kind = ScaleRule::Kind;
  static constexpr Scheme kSchemes[] = {
      {float32, int8, {Kind::symmetric, -128, 127}, TileArithmetic::divide},
      {float32, float8_e4m3fn, {Kind::symmetric, -448, 448}, TileArithmetic::divide},
      {float32, float8_e5m2, {Kind::symmetric, -57344, 57344}, TileArithmetic::divide},
      {float32, int8, {Kind::zero_point, -128, 127}, TileArithmetic::divide_affine},
      {float32, uint4, {Kind::zero_point, 0, 15}, TileArithmetic::divide_affine},
      {float8_e8m0fnu, float8_e4m3fn, {Kind::mx, -448, 448}, TileArithmetic::divide_by_power},
      {float8_e8m0fnu, float8_e5m2, {Kind::mx, -57344, 57344}, TileArithmetic::divide_by_power},
      {float8_e8m0fnu, float4_e2m1fn, {Kind::mx, -6, 6}, TileArithmetic::divide_by_power},
      {float8_e4m3fn, float4_e2m1fn, {Kind::nvfp4, -6, 6}, TileArithmetic::nvfp4},
  };
  for (const Scheme& scheme : kSchemes) {
    if (scheme.scale == scale && scheme.y == y && (scheme.rule.kind == Kind::zero_point) == asymmetric)
      return &scheme;
  }
  return nullptr;
}

const char* why_no_scheme(DType scale, bool asymmetric) {
  if (asymmetric) {
    return scale == DType::float32 ? "y must be int8 or uint4 if there is an offset"
                                   : "scale must be float32 if there is an offset";
  }
  switch (scale) {
    case DType::float32:
      return "y must be int8, float8_e4m3fn or float8_e5m2 for a float32 scale with no offset";
    case DType::float8_e8m0fnu:
      return "y must be float8_e4m3fn, float8_e5m2 or float4_e2m1fn for a float8_e8m0fnu scale";
    case DType::float8_e4m3fn: return "y must be float4_e2m1fn for a float8_e4m3fn scale";
    default: return "scale must be float32, float8_e8m0fnu or float8_e4m3fn";
  }
}

// The views must be well formed.
Status check_smoothing(const DynamicQuantOptions& options, std::int64_t columns) {
  const std::optional<TensorView>& smooth = options.smooth;
  const std::optional<TensorView>& group_index = options.group_index;
  if (!smooth) return group_index ? invalid("group_index needs smooth") : Status{};
  if (!is_float(smooth->dtype)) return invalid("smooth must be float32, float16 or bfloat16");
  if (!group_index) {
    if (has_shape(smooth->shape, {columns})) return {};
    return invalid("smooth must have the shape [x.shape[-1]] if there is no group_index");
  }
  if (!is_one_of(group_index->dtype, {DType::int32, DType::int64}))
    return invalid("group_index must be int32 or int64");
  if (group_index->shape.size() != 1) return invalid("group_index must have rank 1");
  if (has_shape(smooth->shape, {group_index->shape[0], columns})) return {};
  return invalid("smooth must have a row for each entry of group_index and a column for each column of x");
}

Status check_dynamic_quant(const TensorView& x, const TensorView& y, const TensorView& scale,
                           const std::optional<TensorView>& offset, const DynamicQuantOptions& options,
                           const Execution& execution) {
  if (!is_float(x.dtype)) return invalid("x must be float32, float16 or bfloat16");
  if (find_scheme(scale.dtype, y.dtype, offset.has_value()) == nullptr)
    return invalid(why_no_scheme(scale.dtype, offset.has_value()));
  if (offset && offset->dtype != DType::float32) return invalid("offset must be float32");
  if (options.global_scale && scale.dtype != DType::float8_e4m3fn)
    return invalid("global_scale needs a float8_e4m3fn scale");
  const Status tensors = check_tensors(execution,
                                       {{&x, kX},
                                        {pointer_to(options.global_scale), kGlobalScale},
                                        {pointer_to(options.smooth), kSmooth},
                                        {pointer_to(options.group_index), kGroupIndex}},
                                       {{&y, kY}, {&scale, kScale}, {pointer_to(offset), kOffset}});
  if (!tensors.ok()) return tensors;
  if (!same_shape(x.shape, y.shape)) return invalid("y must have the shape of x");
  if (const Status status = check_tiling(x.shape, options.block, scale.shape); !status.ok()) return status;
  if (offset && !same_shape(offset->shape, scale.shape))
    return invalid("offset must have the shape of scale");
  if (const Status status = check_global_scale(options.global_scale); !status.ok()) return status;
  return check_smoothing(options, x.shape.back());
}

// A call that has passed its checks, with an x that is not empty.
struct DynamicQuantCall {
  // Writes the scales and offsets of a range of the flat grid.
  void write_scales(Range tiles) const {
    const Strips strips(execution);
    // The extents of a batch of tiles, which find_scales turns into their scales and offsets.
    float* const above = strips.scratch.scale.data();
    float* const below = strips.scratch.offset.data();
    const std::size_t tiles_at_once = std::max<std::size_t>(Scratch::kStrip / tiling.tile_width(), 1);
    for_each_piece(tiles, Scratch::kParameters, [&](std::size_t first, std::size_t count) {
      for_each_row_piece({first, first + count}, tiling.grid_columns(),
                         [&](std::size_t grid_row, Range piece, std::size_t done) {
                           for_each_piece(piece, tiles_at_once, [&](std::size_t column, std::size_t columns) {
                             const std::size_t position = done + column - piece.begin;
                             find_extents(strips, grid_row, {column, column + columns}, above + position,
                                          below + position);
                           });
                         });
      strips.simd.find_scales(rule(), count, above, below);
      strips.store(above, count, scale, first);
      if (offset) strips.store(below, count, *offset, first);
    });
  }

  [[nodiscard]] ScaleRule rule() const {
    return {scheme.rule.kind, scheme.rule.lowest, scheme.rule.highest, global_scale};
  }

  // Finds the extents of neighbouring tiles: first down each column, and then across each tile. They must fit
  // in a strip together, or be a single tile, whose strips are then laid over each other.
  void find_extents(const Strips& strips, std::size_t grid_row, Range grid_columns, float* above,
                    float* below) const {
    const std::size_t width = tiling.tile_width();
    const Range columns{grid_columns.begin * width, std::min(grid_columns.end * width, tiling.columns())};
    const std::size_t length = std::min(columns.size(), Scratch::kStrip);
    float* const column_above = strips.scratch.column_above.data();
    float* const column_below = strips.scratch.column_below.data();
    std::fill_n(column_above, length, 0.0F);
    std::fill_n(column_below, length, 0.0F);
    tiling.for_each_row(grid_row, [&](std::size_t row) {
      for_each_piece(columns, Scratch::kStrip, [&](std::size_t column, std::size_t count) {
        strips.simd.update_extents(load(strips, row * tiling.columns() + column, count), count, column_above,
                                   column_below);
      });
    });
    strips.simd.reduce_magnitudes(column_above, length, width, above);
    strips.simd.reduce_magnitudes(column_below, length, width, below);
  }

  void write_codes(Range elements) const {
    const Strips strips(execution);
    float* const scales = strips.scratch.scale.data();
    float* const offsets = strips.scratch.offset.data();
    for_each_piece(elements, Scratch::kStrip, [&](std::size_t first, std::size_t count) {
      float* const values = load(strips, first, count);
      tiling.spread(strips, read_only(scale), {first, first + count}, scales);
      if (offset) tiling.spread(strips, read_only(*offset), {first, first + count}, offsets);
      strips.simd.compute_tiles(scheme.arithmetic, {values, count, scales, offsets, global_scale});
      strips.store(values, count, y, first);
    });
  }

  // Returns Scratch::values, filled with up to a strip of x, smoothed.
  [[nodiscard]] float* load(const Strips& strips, std::size_t first, std::size_t count) const {
    float* const values = strips.scratch.values.data();
    strips.widen(x, first, count, values);
    if (!options.smooth) return values;
    float* const factors = strips.scratch.staged.data();
    const auto columns = static_cast<std::size_t>(x.shape.back());
    for_each_row_piece({first, first + count}, columns, [&](std::size_t row, Range piece, std::size_t done) {
      const std::size_t group = options.group_index ? group_of_row(*options.group_index, row) : 0;
      strips.widen(*options.smooth, group * columns + piece.begin, piece.size(), factors + done);
    });
    strips.simd.compute_tiles(TileArithmetic::multiply, {values, count, factors});
    return values;
  }

  const TensorView& x;
  const MutableTensorView& y;
  const MutableTensorView& scale;
  const std::optional<MutableTensorView>& offset;
  const DynamicQuantOptions& options;
  const Execution& execution;
  const Scheme& scheme = *find_scheme(scale.dtype, y.dtype, offset.has_value());
  const Tiling tiling{x.shape, options.block};
  const float global_scale = global_scale_value(options.global_scale);
};

// The fused path, on one thread. It leaves to the general path the tiles at the end of a row that fill no
// whole block, and any band with an unusual scale.
class BandQuantizer {
 public:
  static bool suits(const DynamicQuantCall& call) {
    const Tiling& tiling = call.tiling;
    const SimdTable& simd = *find_table(call.execution.target);
    const bool rows_share_bytes = bit_width(call.y.dtype) == 4 && tiling.columns() % 2 != 0;
    const std::size_t width = tiling.tile_width();
    if (call.options.smooth || !tiling.has_rectangles() || rows_share_bytes || !simd.fuses_tiles(width))
      return false;
    const std::size_t narrowest_band = std::lcm(width, simd.block);
    // In short rows, sending each end to the general path would cost more than the bands save.
    const bool mostly_bands =
        tiling.columns() % narrowest_band == 0 || tiling.columns() >= 4 * narrowest_band;
    return mostly_bands && narrowest_band <= std::max(width, kBandElements);
  }

  explicit BandQuantizer(const DynamicQuantCall& call) : call_(call) {}

  // Writes all outputs for a range of the flat grid.
  void write(Range tiles) const {
    BandPipeline bands(
        strips_, {call_.x, columns_, width_, call_.scheme.arithmetic, call_.y.dtype, call_.rule()},
        [this](const Band& band, std::size_t first, const auto& encode) {
          std::byte* const y = static_cast<std::byte*>(call_.y.data) + byte_size(y_bits_, first);
          encode(y, output_.streams(y, byte_size(y_bits_, band.tiles * width_)));
        });
    const std::size_t band_tiles = tiles_in_band();
    const std::size_t whole_tiles = columns_ / width_;
    for_each_row_piece(
        tiles, call_.tiling.grid_columns(), [&](std::size_t grid_row, Range piece, std::size_t) {
          const std::size_t whole = std::max(std::min(piece.end, whole_tiles), piece.begin) - piece.begin;
          const Range rest{piece.begin + whole / unit_ * unit_, piece.end};
          for_each_piece({piece.begin, rest.begin}, band_tiles, [&](std::size_t first, std::size_t count) {
            if (!bands.add(place_of(grid_row, first, count))) write_general(grid_row, {first, first + count});
          });
          if (rest.size() != 0) write_general(grid_row, rest);
        });
    bands.finish();
  }

 private:
  static constexpr std::size_t kLongestRow = 2 * kBandElements;  // In bytes.

  [[nodiscard]] std::size_t tiles_in_band() const {
    // Peaks are found fastest for as many tiles at once as a vector has lanes.
    const std::size_t lanes = strips_.simd.block / 4;
    const std::size_t unit = lanes * width_ <= kBandElements ? lanes : unit_;
    // A band of one row stays in the L1 cache. A taller one cannot, and memory is faster to give it long
    // rows.
    const std::size_t row_bytes = call_.tiling.rows_of(0).size() == 1 ? kLongestRow / 2 : kLongestRow;
    return std::max<std::size_t>(row_bytes / x_bytes_ / width_ / unit, 1) * unit;
  }

  [[nodiscard]] BandPlace place_of(std::size_t grid_row, std::size_t grid_column, std::size_t tiles) const {
    const Range rows = call_.tiling.rows_of(grid_row);
    const std::size_t tile = grid_row * call_.tiling.grid_columns() + grid_column;
    return {rows.begin * columns_ + grid_column * width_, tiles, rows.size(),
            static_cast<std::byte*>(call_.scale.data) + tile * scale_bytes_,
            call_.offset ? static_cast<std::byte*>(call_.offset->data) + tile * sizeof(float) : nullptr};
  }

  void write_general(std::size_t grid_row, Range tiles) const {
    const std::size_t first = grid_row * call_.tiling.grid_columns();
    call_.write_scales({first + tiles.begin, first + tiles.end});
    call_.tiling.for_each_row(grid_row, [&](std::size_t row) {
      call_.write_codes(
          {row * columns_ + tiles.begin * width_, row * columns_ + std::min(tiles.end * width_, columns_)});
    });
  }

  const DynamicQuantCall& call_;
  const Strips strips_{call_.execution};
  const std::size_t columns_ = call_.tiling.columns();
  const std::size_t width_ = call_.tiling.tile_width();
  // The fewest tiles that make whole blocks.
  const std::size_t unit_ = strips_.simd.block / std::gcd(strips_.simd.block, width_);
  const std::size_t x_bytes_ = bit_width(call_.x.dtype) / 8;
  const std::size_t scale_bytes_ = bit_width(call_.scale.dtype) / 8;
  const std::size_t y_bits_ = bit_width(call_.y.dtype);
  const Output output_{strips_, is_streamed(element_count(call_.x.shape), 8 * x_bytes_, y_bits_)};
};

}  // namespace

Status dynamic_quant(const TensorView& x, const MutableTensorView& y, const MutableTensorView& scale,
                     const std::optional<MutableTensorView>& offset, const DynamicQuantOptions& options,
                     const Execution& execution) {
  const std::optional<TensorView> offsets = offset ? std::optional(read_only(*offset)) : std::nullopt;
  const Status status = check_dynamic_quant(x, read_only(y), read_only(scale), offsets, options, execution);
  if (!status.ok()) return status;
  const std::size_t count = element_count(x.shape);
  if (count == 0) return {};
  if (options.group_index) {
    const Status groups =
        check_group_index(*options.group_index, static_cast<std::int64_t>(count) / x.shape.back());
    if (!groups.ok()) return trap(execution, groups);
  }

  const DynamicQuantCall call{x, y, scale, offset, options, execution};
  const std::size_t tiles = element_count(scale.shape);
  const Split by_tiles = split_rows(tiles, count / tiles, execution.cores);
  // With fewer tiles than cores, only the general path can keep every core busy.
  if (tiles >= static_cast<std::size_t>(execution.cores) && BandQuantizer::suits(call)) {
    for_each_part(by_tiles, [&](const Region& part) { BandQuantizer(call).write(part.rows); });
    return {};
  }
  for_each_part(by_tiles, [&](const Region& part) { call.write_scales(part.rows); });
  for_each_flat_part(count, execution.cores, [&](Range part) { call.write_codes(part); });
  return {};
}

}  // namespace quantfuzz
