#include "harness/judge/repeats.h"

#include <cstring>
#include <map>
#include <numeric>

namespace quantfuzz::harness {
namespace {

using namespace oracle;

constexpr std::int64_t kMinElements = 1 << 17;
constexpr std::int64_t kMinBandElements = 2048;

// How many steps along x's first axis share an element of the tensor: TileDim::kRagged for groups of rows,
// and nothing if all of them do.
std::optional<std::int64_t> first_extent(const Call& call, const TensorSpec& spec) {
  if (spec.tiling == nullptr || !dtype_of(call, spec)) return std::nullopt;
  const Tiling tiling = tiling_of(call, spec);
  if (tiling.dims.empty() || tiling.dims[0].axis != 0 || tiling.dims[0].extent >= call.x().shape()[0])
    return std::nullopt;
  return tiling.dims[0].extent;
}

// The steps along the first axis in a band, which no tile crosses and which ends on a byte. 0 if too many.
std::int64_t band_length(const Call& call) {
  const std::int64_t length = call.x().shape()[0];
  std::int64_t steps = is_packed(call.attrs.y_dtype) ? 2 : 1;
  const auto add = [&](const TensorSpec& spec) {
    const std::int64_t extent = first_extent(call, spec).value_or(1);
    if (extent != TileDim::kRagged && steps <= length) steps = std::lcm(steps, extent);
    // A row's group is known here only in a matrix.
    if (extent == TileDim::kRagged && call.x().rank() != 2) steps = length + 1;
  };
  for (const TensorSpec& spec : call.op->inputs) add(spec);
  for (const Stage& stage : call.op->stages) add(stage.result);
  if (steps > length) return 0;
  steps *= std::max<std::int64_t>(kMinBandElements / (call.x().count() / length * steps), 1);
  return 2 * steps < length ? steps : 0;
}

std::int64_t elements_in_band(const Call& call, const Tensor& tensor, std::int64_t extent,
                              std::int64_t steps) {
  return tensor.count() / ((call.x().shape()[0] + extent - 1) / extent) * (steps / extent);
}

}  // namespace

Repeats::Repeats(const Call& call, const Outputs& outputs) {
  const Tensor& x = call.x();
  if (x.count() < kMinElements || 2 * x.period() > x.count()) return;
  for (const TensorSpec& spec : call.op->outputs) {
    if (outputs[spec] && outputs[spec]->period() != outputs[spec]->count()) return;
  }
  const std::int64_t steps = band_length(call);
  if (steps == 0) return;
  for (const TensorSpec& spec : call.op->outputs) {
    if (const auto extent = first_extent(call, spec); extent && outputs[spec])
      sizes_[spec.number] = elements_in_band(call, *outputs[spec], *extent, steps);
  }

  // Each input that differs between bands, with its elements in a band; 0 for one that follows the groups.
  std::vector<std::pair<const Tensor*, std::int64_t>> inputs;
  for (const TensorSpec& spec : call.op->inputs) {
    const auto extent = first_extent(call, spec);
    if (!extent || call.inputs[spec]->count() == 1) continue;
    const Tensor& tensor = *call.inputs[spec];
    inputs.emplace_back(&tensor,
                        *extent == TileDim::kRagged ? 0 : elements_in_band(call, tensor, *extent, steps));
  }
  const auto& index = call.given(TensorKind::index);
  const std::vector<std::int64_t> ends = index ? integer_values(*index) : std::vector<std::int64_t>();
  const auto group_of = [&](std::int64_t row) { return std::ranges::upper_bound(ends, row) - ends.begin(); };

  originals_.resize((x.shape()[0] + steps - 1) / steps);
  std::iota(originals_.begin(), originals_.end(), 0);
  std::map<std::vector<std::int64_t>, std::int64_t> first_with;
  std::vector<std::int64_t> phases;
  // The last band may be short.
  for (std::int64_t band = 0; band + 1 < std::ssize(originals_); ++band) {
    const std::int64_t group = group_of(band * steps);
    if (group != group_of((band + 1) * steps - 1)) continue;
    phases.clear();
    for (const auto& [tensor, size] : inputs)
      phases.push_back((size > 0 ? band * size : group * x.shape().back()) % tensor->period());
    const std::int64_t first = first_with.try_emplace(phases, band).first->second;
    if (first != band && have_same_bytes(outputs, *call.op, first, band)) originals_[band] = first;
  }
}

bool Repeats::have_same_bytes(const Outputs& outputs, const Operator& op, std::int64_t a,
                              std::int64_t b) const {
  return std::ranges::all_of(op.outputs, [&](const TensorSpec& spec) {
    if (band_size(spec) == 0) return true;
    const std::int64_t bytes = byte_size(outputs[spec]->dtype(), band_size(spec));
    const std::byte* data = outputs[spec]->stored_bytes().data();
    return (!is_packed(outputs[spec]->dtype()) || band_size(spec) % 2 == 0) &&
           std::memcmp(data + a * bytes, data + b * bytes, bytes) == 0;
  });
}

}  // namespace quantfuzz::harness
