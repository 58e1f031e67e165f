#include "harness/case/edit.h"

#include <algorithm>
#include <utility>

namespace quantfuzz::harness {
namespace {

constexpr std::int64_t kMaxGathered = 1 << 18;
// Writing out a repeating pattern would make a large case slow to shrink and long to read.
constexpr std::int64_t kMaxWrittenOut = 4096;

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

Tensor converted(const Tensor& tensor, DType dtype) {
  if (dtype == tensor.dtype()) return tensor;
  Bits bits = tensor.pattern();
  for (std::uint64_t& each : bits) each = encode_nearest(decode(tensor.dtype(), each), dtype);
  return Tensor::from_bits(dtype, tensor.shape(), bits);
}

std::vector<std::int64_t> integer_values(const Tensor& tensor) {
  std::vector<std::int64_t> values(tensor.count());
  for (std::int64_t i = 0; i < tensor.count(); ++i) values[i] = ordinal(tensor.dtype(), tensor.bits(i));
  return values;
}

std::optional<Inputs> without_slices(const Call& call, int axis, std::int64_t begin, std::int64_t end) {
  if (axis >= call.x().rank() || begin >= end || end > call.x().shape()[axis]) return std::nullopt;
  const Tiling tiling = tiling_of(call);
  const auto kept = skipping(begin, end);
  Inputs inputs = call.inputs;
  inputs[Input::x] = gathered(call.x(), axis, call.x().shape()[axis] - (end - begin), kept);

  for (std::size_t dim = 0; dim < tiling.dims.size(); ++dim) {
    if (tiling.dims[dim].axis != axis) continue;
    const std::int64_t block = tiling.dims[dim].block;
    if (block == TileDim::kRagged) {
      // Faults survive: a negative end stays so, and one past the last row stays past it.
      auto ends = integer_values(*inputs[Input::group_index]);
      for (std::int64_t& each : ends) each -= std::clamp(each, begin, end) - begin;
      inputs[Input::group_index] = inputs[Input::group_index]->with_pattern(Bits(ends.begin(), ends.end()));
      continue;
    }
    const std::int64_t scales = tiling.scale_shape(inputs[Input::x]->shape())[dim];
    for (const Input role : {Input::scale, Input::offset}) {
      if (!inputs[role] || (role == Input::offset && !tiling.offset_follows_scale())) continue;
      inputs[role] =
          gathered(*inputs[role], dim, scales, [&](std::int64_t i) { return kept(i * block) / block; });
    }
  }
  return inputs;
}

std::optional<Inputs> without_groups(const Call& call, std::int64_t begin, std::int64_t end) {
  const auto& index = call.inputs[Input::group_index];
  const auto& scale = call.inputs[Input::scale];
  if (!index || begin >= end || end > index->count() || scale->rank() == 0 ||
      scale->shape()[0] != index->count())
    return std::nullopt;
  auto ends = integer_values(*index);
  if (end == index->count() && begin > 0) ends[begin - 1] = ends.back();
  ends.erase(ends.begin() + begin, ends.begin() + end);
  const auto groups = static_cast<std::int64_t>(ends.size());
  Inputs inputs = call.inputs;
  inputs[Input::group_index] = Tensor::from_bits(index->dtype(), {groups}, Bits(ends.begin(), ends.end()));
  inputs[Input::scale] = gathered(*scale, 0, groups, skipping(begin, end));
  return inputs;
}

}  // namespace quantfuzz::harness
