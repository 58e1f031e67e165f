#include "oracle/tiling.h"

#include <algorithm>

#include "oracle/operator.h"

namespace quantfuzz::oracle {
namespace {

std::int64_t tiles_along(const Call& call, const TileDim& dim) {
  if (dim.extent == TileDim::kRagged) {
    const auto& ends = call.given(TensorKind::index);
    return ends ? ends->count() : 0;
  }
  const std::int64_t length = call.x().shape()[dim.axis];
  return length / dim.extent + (length % dim.extent != 0 ? 1 : 0);
}

}  // namespace

std::string_view name(Granularity granularity) {
  constexpr std::array kNames = {"tensor", "channel", "group", "group", "token", "tile", "element"};
  return kNames[static_cast<std::size_t>(granularity)];
}

Tiling per_tile(const Call& call, Granularity granularity) {
  Tiling tiling{granularity};
  const int rank = call.x().rank();
  const int axis = normalized_axis(call.attrs.axis, rank);
  const auto first_axes = [&](int count) {
    tiling.dims.reserve(rank);
    for (int i = 0; i < count; ++i) tiling.dims.push_back({i, 1});
  };
  switch (granularity) {
    case Granularity::tensor: break;
    case Granularity::channel: tiling.dims = {{axis, 1}}; break;
    case Granularity::block:
      first_axes(rank);
      // An invalid call needs buffers for its outputs too, whatever its axis and group_size.
      if (axis >= 0 && axis < rank)
        tiling.dims[axis].extent = std::max<std::int64_t>(call.attrs.group_size, 1);
      break;
    case Granularity::ragged: tiling.dims = {{0, TileDim::kRagged}, {rank - 1, 1}}; break;
    case Granularity::token: first_axes(rank - 1); break;
    case Granularity::tile:
      first_axes(rank);
      for (TileDim& dim : tiling.dims) {
        const auto extents = call.attrs.block.extents();
        const std::int64_t extent = dim.axis < std::ssize(extents) ? extents[dim.axis] : 0;
        dim.extent = std::max<std::int64_t>(extent > 0 ? extent : call.x().shape()[dim.axis], 1);
      }
      break;
    case Granularity::element: first_axes(rank); break;
  }
  return tiling;
}

Tiling per_column(const Call& call, Granularity /*granularity*/) {
  return {Granularity::channel, {{call.x().rank() - 1, 1}}};
}

Shape Tiling::shape(const Call& call) const {
  if (granularity == Granularity::tensor) return {1};
  Shape shape;
  shape.reserve(dims.size());
  for (const TileDim& dim : dims) {
    if (dim.axis >= 0 && dim.axis < call.x().rank()) shape.push_back(tiles_along(call, dim));
  }
  return shape;
}

TileIndexer::TileIndexer(const Call& call, const Tiling& tiling) : count_(call.x().count()) {
  std::span<const std::int64_t> shape = call.x().shape();
  const bool ragged = tiling.granularity == Granularity::ragged;
  const std::array<std::int64_t, 2> matrix = {ragged ? row_count(call.x().shape()) : 0,
                                              ragged ? shape.back() : 0};
  if (ragged) shape = matrix;
  rank_ = static_cast<int>(shape.size());
  std::int64_t stride = 1;
  for (int axis = rank_ - 1; axis >= 0; --axis) {
    const std::int64_t length = shape[axis];
    axes_[axis] = {stride, length, std::max<std::int64_t>(length, 1), 1};
    stride *= length;
  }
  std::int64_t tile_count = 1;
  for (const TileDim& dim : tiling.dims) {
    const int place = ragged && dim.extent != TileDim::kRagged ? 1 : dim.axis;
    Axis& axis = axes_[place];
    axis.extent = std::min(dim.extent, axis.extent);
    axis.tiles = tiles_along(call, dim);
    tile_count *= axis.tiles;
    if (axis.tiles > 1) last_tiled_ = place;
    if (dim.extent == TileDim::kRagged) group_ends_ = integer_values(*call.given(TensorKind::index));
  }
  if (repeat_length() * tile_count == count_) tile_length_ = repeat_length();
}

TileRun TileIndexer::run_at(std::int64_t element) const {
  if (last_tiled_ < 0) return {0, count_ - element, false};
  std::int64_t tile = 0;
  std::int64_t position = 0;
  std::int64_t index = 0;
  // Division is slow, and most divisors here are 1.
  const auto divided = [](std::int64_t a, std::int64_t b) { return b > 1 ? a / b : a; };
  for (const Axis& axis : std::span(axes_).first(last_tiled_ + 1)) {
    if (axis.tiles == 1) continue;
    position = divided(element, axis.stride);
    if (position >= axis.length) position %= axis.length;
    index = axis.extent == TileDim::kRagged
                ? std::upper_bound(group_ends_.begin(), group_ends_.end(), position) - group_ends_.begin()
                : divided(position, axis.extent);
    tile = tile * axis.tiles + index;
  }
  const Axis& last = axes_[last_tiled_];
  if (last.stride == 1 && last.extent == 1) return {tile, last.length - position, true};
  const std::int64_t end =
      last.extent == TileDim::kRagged ? group_ends_[index] : std::min((index + 1) * last.extent, last.length);
  return {tile, (end - position) * last.stride - element % last.stride, false};
}

std::array<TileIndexer::Range, kMaxRank> TileIndexer::ranges_of(std::int64_t tile) const {
  std::array<Range, kMaxRank> ranges;
  for (int i = rank_ - 1; i >= 0; tile /= axes_[i--].tiles) {
    const Axis& axis = axes_[i];
    const std::int64_t index = tile % axis.tiles;
    if (axis.extent == TileDim::kRagged) {
      const std::int64_t begin = index == 0 ? 0 : group_ends_[index - 1];
      ranges[i] = {begin, group_ends_[index] - begin};
    } else {
      ranges[i] = {index * axis.extent, std::min(axis.extent, axis.length - index * axis.extent)};
    }
  }
  return ranges;
}

std::int64_t TileIndexer::first_element(std::int64_t tile) const {
  if (tile_length_ > 0) return tile * tile_length_;
  const auto ranges = ranges_of(tile);
  std::int64_t element = 0;
  for (int i = 0; i < rank_; ++i) element += ranges[i].begin * axes_[i].stride;
  return element;
}

void TileIndexer::for_each_part(std::int64_t tile,
                                const std::function<void(std::int64_t, std::int64_t)>& visit) const {
  if (tile_length_ > 0) return visit(tile * tile_length_, tile_length_);
  const auto ranges = ranges_of(tile);
  // The tile spans all axes after this one, so its elements along this one are contiguous.
  const int inner = std::max(last_tiled_, 0);
  std::int64_t parts = 1;
  for (int i = 0; i < inner; ++i) parts *= ranges[i].size;
  for (std::int64_t part = 0; part < parts; ++part) {
    std::int64_t first = ranges[inner].begin * axes_[inner].stride;
    for (std::int64_t i = inner - 1, rest = part; i >= 0; rest /= ranges[i--].size)
      first += (ranges[i].begin + rest % ranges[i].size) * axes_[i].stride;
    visit(first, ranges[inner].size * axes_[inner].stride);
  }
}

std::int64_t TileIndexer::repeat_length() const {
  for (const Axis& axis : std::span(axes_).first(rank_)) {
    if (axis.extent == 1) continue;
    const std::int64_t whole = axis.length * axis.stride;
    const bool regular =
        axis.extent != TileDim::kRagged && (axis.length % axis.extent == 0 || whole == count_);
    return regular ? axis.extent * axis.stride : whole;
  }
  return 1;
}

}  // namespace quantfuzz::oracle
