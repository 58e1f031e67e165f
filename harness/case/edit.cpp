#include "harness/case/edit.h"

#include <algorithm>
#include <utility>

namespace quantfuzz::harness {
namespace {

constexpr std::int64_t kMaxGathered = 1 << 18;
// A repeating pattern is expanded only up to this size: more would be slow to shrink and long to read.
constexpr std::int64_t kMaxWrittenOut = 4096;
// A tile may span a huge tensor, so x_by_tiles() stores at most this many values, or three rows if more.
constexpr std::int64_t kMaxTiledPattern = 1 << 22;

// The tensor whose slice i along `dim` is slice source(i) of this one.
template <class Source>
Tensor gathered(const Tensor& tensor, std::size_t dim, std::int64_t length, const Source& source) {
  Shape shape = tensor.shape();
  const std::int64_t old_length = std::exchange(shape[dim], length);
  const std::int64_t count = element_count(shape);
  const bool repeats = tensor.period() < std::min(tensor.count(), kMaxWrittenOut);
  if (count == 0 || count > (repeats ? kMaxWrittenOut : kMaxGathered) || tensor.period() <= 1)
    return reshaped(tensor, shape);
  const std::int64_t inner =
      element_count({shape.begin() + static_cast<std::ptrdiff_t>(dim) + 1, shape.end()});
  Bits bits;
  bits.reserve(count);
  for (std::int64_t outer = 0; outer < count / inner / length; ++outer) {
    for (std::int64_t i = 0; i < length; ++i) {
      const std::int64_t first = (outer * old_length + source(i)) * inner;
      for (std::int64_t j = 0; j < inner; ++j) bits.push_back(tensor.bits(first + j));
    }
  }
  return Tensor::from_bits(tensor.dtype(), shape, bits);
}

auto skipping(std::int64_t begin, std::int64_t end) {
  return [=](std::int64_t i) { return i < begin ? i : i + end - begin; };
}

}  // namespace

Tensor reshaped(const Tensor& tensor, Shape shape) {
  return Tensor::from_bits(tensor.dtype(), std::move(shape),
                           tensor.count() == 0 ? Bits{0} : tensor.pattern());
}

Tensor filled(const Tensor& like, double value) {
  return like.with_repeated_bits(Bits{encode_nearest(value, like.dtype())});
}

bool convert_to_version(Case& input, const Operator& op) {
  const auto fits = [&](const Case& call) {
    return call.op->number == op.number && version_needed(call) <= op.version;
  };
  // A later version may also allow an old dtype in a new place.
  const auto stays_valid = [&] {
    Call older = input;
    older.op = &op;
    return !is_invalid(older) || is_invalid(input);
  };
  if (!fits(input) || (op.version < input.op->version && !stays_valid()) ||
      !std::ranges::all_of(input.earlier, fits))
    return false;
  for (Case& earlier : input.earlier) convert_to_version(earlier, op);
  for (const Slot& slot : all_slots()) {
    if (slot.version > op.version) input.placement.gaps[slot.index] = 0;
  }
  input.op = &op;
  return true;
}

void use_oldest_contract(Case& input, int at_least) {
  input.op = &operators()[input.op->number].in_version(std::max(version_needed(input), at_least));
}

std::optional<Shape> parameter_shape(const Call& call, const TensorSpec& spec) {
  const int rank = call.x().rank();
  if (rank < call.op->min_rank || call.attrs.axis < -rank || call.attrs.axis >= rank) return std::nullopt;
  return tiling_of(call, spec).shape(call);
}

void drop_broadcast_dimensions(Call& call, const TensorSpec& spec) {
  if (spec.tiling == nullptr || spec.kind == TensorKind::data || !call.inputs[spec]) return;
  const auto tensor = std::make_shared<const Tensor>(*call.inputs[spec]);
  const auto reshape = [&](const Shape& shape) {
    call.inputs[spec] = Tensor::from_bytes(tensor->dtype(), shape, {tensor, tensor->stored_bytes().data()});
  };
  if (tensor->count() == 1) reshape({1});
  const std::optional<Shape> wanted = parameter_shape(call, spec);
  if (!wanted || element_count(*wanted) != tensor->count()) return;
  // Reshape only a flat tensor or one that broadcasts along the axis: [m,1] is per row, never per column.
  const int axis = normalized_axis(call.attrs.axis, call.x().rank()) - call.x().rank() + tensor->rank();
  const bool broadcasts = wanted->size() == 1 && axis >= 0 && tensor->shape()[axis] == tensor->count();
  if (tensor->rank() <= 1 || broadcasts) reshape(*wanted);
}

void fit_parameters(Call& call, Granularity granularity) {
  for (const TensorSpec& spec : std::span(call.op->inputs).subspan(1)) {
    if (auto& tensor = call.inputs[spec]; tensor && spec.tiling != nullptr)
      tensor = reshaped(*tensor, spec.tiling(call, granularity).shape(call));
  }
}

Tensor x_by_tiles(const Call& call, const TileIndexer& tiles, std::int64_t bands,
                  const std::function<void(std::span<std::uint64_t>)>& fill) {
  const std::int64_t most = std::max(kMaxTiledPattern, 3 * call.x().shape().back());
  Bits bits(std::min({call.x().count(), bands * tiles.repeat_length(), most}));
  const std::int64_t tile_count = element_count(tiling_of(call).shape(call));
  Bits values;
  std::vector<std::span<std::uint64_t>> parts;
  for (std::int64_t tile = 0; tile < tile_count && tiles.first_element(tile) < std::ssize(bits); ++tile) {
    parts.clear();
    std::size_t size = 0;
    tiles.for_each_part(tile, [&](std::int64_t first, std::int64_t length) {
      if (first < std::ssize(bits))
        size += parts.emplace_back(&bits[first], std::min(length, std::ssize(bits) - first)).size();
    });
    values.resize(size);
    if (size > 0) fill(values);
    auto next = values.begin();
    for (const std::span<std::uint64_t> part : parts) std::ranges::generate(part, [&] { return *next++; });
  }
  return call.x().with_repeated_bits(bits);
}

std::optional<Inputs> without_slices(const Call& call, int axis, std::int64_t begin, std::int64_t end) {
  if (axis >= call.x().rank() || begin >= end || end > call.x().shape()[axis]) return std::nullopt;
  const auto kept = skipping(begin, end);
  const std::int64_t length = call.x().shape()[axis] - (end - begin);
  Call result = call;
  for (const TensorSpec& spec : call.op->inputs) {
    auto& tensor = result.inputs[spec];
    if (!tensor || spec.tiling == nullptr) continue;
    const Tiling tiling = tiling_of(call, spec);
    for (std::size_t dim = 0; dim < tiling.dims.size(); ++dim) {
      const std::int64_t extent = tiling.dims[dim].extent;
      if (tiling.dims[dim].axis != axis || extent == TileDim::kRagged) continue;
      tensor = gathered(*tensor, dim, length / extent + (length % extent != 0 ? 1 : 0),
                        [&](std::int64_t i) { return kept(i * extent) / extent; });
    }
  }
  if (auto& index = result.given(TensorKind::index); index && axis + 1 < call.x().rank()) {
    // Invalid group ends stay invalid: negative ones stay negative, and those past the last row stay past it.
    auto ends = integer_values(*index);
    const Shape& shape = call.x().shape();
    const std::int64_t inner = row_count({shape.begin() + axis + 1, shape.end()});
    const std::int64_t outer = std::max<std::int64_t>(inner * shape[axis], 1);
    for (std::int64_t& each : ends) {
      const std::int64_t row = std::clamp<std::int64_t>(each, 0, row_count(shape));
      each -=
          (row / outer * (end - begin) - begin) * inner + std::clamp(row % outer, begin * inner, end * inner);
    }
    index = index->with_repeated_bits(Bits(ends.begin(), ends.end()));
  }
  return result.inputs;
}

std::optional<Inputs> without_groups(const Call& call, std::int64_t begin, std::int64_t end) {
  const auto& index = call.given(TensorKind::index);
  if (!index || begin >= end || end > index->count()) return std::nullopt;
  auto ends = integer_values(*index);
  if (end == index->count() && begin > 0) ends[begin - 1] = ends.back();
  ends.erase(ends.begin() + begin, ends.begin() + end);
  const auto groups = static_cast<std::int64_t>(ends.size());
  Inputs inputs = call.inputs;
  inputs[*call.op->given(TensorKind::index)] =
      Tensor::from_bits(index->dtype(), {groups}, Bits(ends.begin(), ends.end()));
  for (const TensorSpec& spec : call.op->inputs) {
    auto& tensor = inputs[spec];
    if (!tensor || spec.tiling == nullptr || tiling_of(call, spec).granularity != Granularity::ragged)
      continue;
    if (tensor->rank() == 0 || tensor->shape()[0] != index->count()) return std::nullopt;
    tensor = gathered(*tensor, 0, groups, skipping(begin, end));
  }
  return inputs;
}

}  // namespace quantfuzz::harness
