#include "harness/generate/space.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "oracle/fast.h"

namespace quantfuzz::harness {
namespace {

// Returns `request` if the filter allows it, else a random allowed value that is `usable`, else `request`.
template <class Usable>
std::int64_t allowed_value(const Filter& filter, std::string_view key, std::int64_t request, Random& random,
                           const Usable& usable) {
  if (filter.allows(key, request)) return request;
  std::vector<std::int64_t> values = *filter.allowed(key);
  std::erase_if(values, [&](std::int64_t value) { return !usable(value); });
  return values.empty() ? request : random.pick(values);
}

bool allows_granularity(const Filter& filter, const Operator& op, Granularity granularity) {
  if (!filter.allows("granularity", static_cast<std::int64_t>(granularity))) return false;
  const auto sizes = op.has_attribute("group_size") ? filter.allowed("group_size") : std::nullopt;
  return !sizes || std::any_of(sizes->begin(), sizes->end(), [&](std::int64_t size) {
    return granularity == Granularity::block ? size > 0 : size == 0;
  });
}

}  // namespace

std::vector<std::int64_t> random_group_ends(std::int64_t rows, std::int64_t groups, Random& random) {
  std::vector<std::int64_t> ends(groups, rows);
  const bool with_repeats = random.one_in(2);
  for (std::int64_t i = 0; i + 1 < groups; ++i) {
    ends[i] = with_repeats && random.one_in(4)
                  ? random.pick<std::int64_t>({0, rows, ends[random.below(i + 1)]})
                  : random.between(0, rows);
  }
  std::ranges::sort(ends);
  return ends;
}

Space::Space(const Subject& subject)
    : op_(subject.op),
      filter_(subject.supports),
      domain_{subject.recipe, subject.supports.data()},
      takes_invalid_(subject.validation != Validation::none) {
  for (const Signature& signature : legal_signatures(*op_)) {
    if (signature.allowed_by(filter_)) signatures_.push_back(signature);
  }
  for (const Granularity granularity : op_->granularities) {
    if (allows_granularity(filter_, *op_, granularity)) granularities_.push_back(granularity);
  }
  for (int rank = op_->min_rank; rank <= op_->max_rank; ++rank) {
    if (filter_.allows("rank", rank)) ranks_.push_back(rank);
  }
}

bool Space::has(Granularity granularity) const { return contains(granularities_, granularity); }

CaseSpec Space::draw(Shape shape, Random& random) const {
  const auto rank = static_cast<std::int64_t>(shape.size());
  CaseSpec spec{random.pick(signatures_), std::move(shape), random.pick(granularities_)};
  spec.axis = random.one_in(3) ? -1 : random.between(-rank, rank - 1);
  spec.group_size = random.one_in(2) ? random.pick({32, 32, 64, 96, 128})
                                     : random.pick<std::int64_t>({1, 2, 3, 5, 8, 16, random.between(1, 70)});
  spec.style = Style::draw(random);
  return spec;
}

void Space::fit_shape(CaseSpec& spec) const {
  Shape& shape = spec.shape;
  const int requested = static_cast<int>(shape.size());
  const auto at_least = std::lower_bound(ranks_.begin(), ranks_.end(), requested);
  const int rank = at_least == ranks_.end() ? ranks_.back() : *at_least;
  for (int extra = requested - rank; extra > 0; --extra) {
    shape[1] *= shape[0];
    shape.erase(shape.begin());
  }
  int axis = std::clamp(normalized_axis(spec.axis, requested) + rank - requested, 0, rank - 1);
  // Pad to the rank with 1s in front. If the filter requires an earlier axis, some 1s go after the axis
  // instead, which keeps the requested element counts before, along and after it.
  const int missing = rank - static_cast<int>(shape.size());
  const auto allowed = [&](int each) {
    return filter_.allows("axis", each) || filter_.allows("axis", each - rank);
  };
  int behind = 0;
  while (behind <= missing && !allowed(axis - behind)) ++behind;
  if (behind > missing || spec.granularity != Granularity::channel) behind = 0;
  shape.insert(shape.begin(), missing - behind, 1);
  axis -= behind;
  shape.insert(shape.begin() + axis + 1, behind, 1);
  spec.axis = spec.axis < 0 ? axis - rank : axis;

  const std::int64_t multiple = std::lcm(filter_.row_multiple(), spec.signature.has_packed_dtype() ? 2 : 1);
  if (op_->computes_scale()) shape.back() = std::max<std::int64_t>(shape.back(), 1);
  shape.back() = (shape.back() + multiple - 1) / multiple * multiple;
}

Case Space::build(const CaseSpec& requested, Random& random) const {
  const fast::DefaultFloatEnvironment environment;
  CaseSpec spec = requested;
  fit_shape(spec);
  const auto rank = static_cast<std::int64_t>(spec.shape.size());
  Attrs& attrs = spec.signature.attrs;
  if (op_->has_attribute("axis")) {
    attrs.axis = allowed_value(filter_, "axis", spec.axis, random,
                               [&](std::int64_t axis) { return axis >= -rank && axis < rank; });
  }
  if (spec.granularity == Granularity::block) {
    attrs.group_size = allowed_value(filter_, "group_size", spec.group_size, random,
                                     [](std::int64_t size) { return size > 0; });
  }
  auto& ends = spec.group_ends;
  if (spec.granularity == Granularity::ragged && ends.empty()) {
    ends = random_group_ends(spec.shape[0], random.between(1, std::min<std::int64_t>(spec.shape[0], 4) + 2),
                             random);
  }

  Case input =
      blank_case(spec.signature, spec.shape, spec.granularity, static_cast<std::int64_t>(ends.size()));
  if (auto& index = input.given(TensorKind::index))
    index = index->with_repeated_bits(Bits(ends.begin(), ends.end()));
  if (spec.granularity == Granularity::tensor && random.one_in(4)) {
    for (const TensorKind kind : {TensorKind::scale, TensorKind::offset}) {
      if (auto& tensor = input.given(kind)) tensor = Tensor::from_bits(tensor->dtype(), {}, Bits{0});
    }
  }
  fill_values(input, spec.style, domain_, random);
  input.cores = spec.cores;
  input.tile_columns = spec.tile_columns;
  input.placement = spec.placement;
  return input;
}

bool Space::admits_size(CaseSpec spec) const {
  fit_shape(spec);
  const std::int64_t count = element_count(spec.shape);
  return count >= filter_.min_elements() && count <= filter_.max_elements();
}

bool Space::admits(const Case& input) const {
  return (takes_invalid_ || !validate(input)) && filter_.admits(input);
}

std::vector<Subject> remove_subjects_without_cases(std::vector<Subject>& subjects) {
  std::vector<Subject> removed;
  for (Subject& subject : std::exchange(subjects, {}))
    (Space(subject).empty() ? removed : subjects).push_back(std::move(subject));
  if (subjects.empty())
    throw InputError(
        "nothing was checked: no case fits both what the kernel supports and what was asked for");
  return removed;
}

}  // namespace quantfuzz::harness
