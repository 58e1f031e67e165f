#include "oracle/tiling.h"

#include <algorithm>

namespace quantfuzz::oracle {

std::string_view name(Granularity granularity) {
  constexpr std::array<std::string_view, 5> kNames = {"tensor", "channel", "group", "group", "token"};
  return kNames[static_cast<std::size_t>(granularity)];
}

Tiling Tiling::make(Granularity granularity, int rank, const Attrs& attrs) {
  Tiling tiling{granularity};
  const int axis = normalized_axis(attrs.axis, rank);
  switch (granularity) {
    case Granularity::tensor: break;
    case Granularity::channel: tiling.dims = {{axis, 1}}; break;
    case Granularity::block:
      for (int i = 0; i < rank; ++i) tiling.dims.push_back({i, i == axis ? attrs.group_size : 1});
      break;
    case Granularity::ragged: tiling.dims = {{0, TileDim::kRagged}, {1, 1}}; break;
    case Granularity::token:
      for (int i = 0; i < rank - 1; ++i) tiling.dims.push_back({i, 1});
      break;
  }
  return tiling;
}

Shape Tiling::scale_shape(const Shape& x_shape, std::int64_t groups) const {
  if (granularity == Granularity::tensor) return {1};
  Shape shape;
  for (const TileDim& dim : dims) {
    const std::int64_t length = x_shape[dim.axis];
    shape.push_back(dim.block == TileDim::kRagged ? groups : length / dim.block + (length % dim.block != 0));
  }
  return shape;
}

TileIndexer::TileIndexer(const Call& call, const Tiling& tiling) : count_(call.x().count()) {
  if (const auto& ends = call.inputs[Input::group_index]) {
    group_ends_.resize(ends->count());
    for (std::int64_t i = 0; i < ends->count(); ++i) group_ends_[i] = ordinal(ends->dtype(), ends->bits(i));
  }
  const Shape& shape = call.x().shape();
  const Shape scales = tiling.scale_shape(shape, static_cast<std::int64_t>(group_ends_.size()));
  for (std::size_t i = 0; i < tiling.dims.size(); ++i) {
    const TileDim& dim = tiling.dims[i];
    std::int64_t stride = 1;
    for (std::size_t inner = dim.axis + 1; inner < shape.size(); ++inner) stride *= shape[inner];
    dims_.push_back({stride, shape[dim.axis], dim.block, scales[i]});
  }
}

TileRun TileIndexer::run_at(std::int64_t element) const {
  if (dims_.empty()) return {0, count_ - element, false};
  std::int64_t scale = 0;
  std::int64_t position = 0;
  for (const Dim& dim : dims_) {
    position = element / dim.stride % dim.length;
    scale = scale * dim.scales +
            (dim.block == TileDim::kRagged
                 ? std::upper_bound(group_ends_.begin(), group_ends_.end(), position) - group_ends_.begin()
                 : position / dim.block);
  }
  const Dim& last = dims_.back();
  if (last.stride == 1 && last.block == 1) return {scale, last.length - position, true};
  const std::int64_t steps = std::min(last.block - position % last.block, last.length - position);
  return {scale, steps * last.stride - element % last.stride, false};
}

}  // namespace quantfuzz::oracle
