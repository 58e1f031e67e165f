#include "harness/generate/space.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "harness/case/spelling.h"
#include "harness/generate/blocks.h"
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
  if (granularity != Granularity::tile &&
      (!filter.allows("granularity", static_cast<std::int64_t>(granularity)) ||
       (filter.blocks() && !contains(*filter.blocks(), Block{})) || !filter.allows("ragged", 0)))
    return false;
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

Space::Space(const Subject& subject, std::int64_t max_grown)
    : op_(subject.op),
      filter_(subject.supports),
      domain_(domain_of(filter_, subject.recipe)),
      takes_invalid_(subject.validation != Validation::none),
      max_grown_(std::max(max_grown, 4 * std::min(filter_.min_elements(), INT64_MAX / 4))),
      shapes_(listed_shapes(*op_, filter_)) {
  const Operator& first = operators()[op_->number];
  const std::optional<std::vector<int>> block_ranks = ranks_of_blocks(filter_);
  for (int rank = op_->min_rank; rank <= op_->max_rank; ++rank) {
    const bool is_listed = find_by(shapes_, static_cast<std::size_t>(rank), &Shape::size) != nullptr;
    if (!filter_.allows("rank", rank) || (filter_.shapes() && !is_listed)) continue;
    if (rank >= first.min_rank && rank <= first.max_rank) ranks_by_block_[0].push_back(rank);
    Random random(0);
    const Block block = fit_block(*op_, filter_, {1}, rank, random);
    const bool is_storable = !filter_.storage().has_ggml_blocks() || block.extents().back() == kGgmlTile;
    if (is_storable && (!block_ranks || contains(*block_ranks, rank)) &&
        filter_.allows_tiles(*op_, block, block_ranks || std::ranges::count(block.extents(), 0) == rank))
      ranks_by_block_[1].push_back(rank);
  }
  signatures_ = legal_signatures(*op_, filter_);
  for (const Granularity granularity : op_->granularities) {
    const std::vector<int>& ranks = ranks_by_block_[granularity == Granularity::tile ? 1 : 0];
    if (ranks.empty() || !allows_granularity(filter_, *op_, granularity) ||
        std::ranges::none_of(signatures_, [&](const Signature& each) { return each.allows(granularity); }))
      continue;
    granularities_.push_back(granularity);
    ranks_.insert(ranks_.end(), ranks.begin(), ranks.end());
  }
  std::ranges::sort(ranks_);
  ranks_.erase(std::unique(ranks_.begin(), ranks_.end()), ranks_.end());
  std::erase_if(signatures_, [&](const Signature& each) {
    return std::ranges::none_of(granularities_,
                                [&](Granularity granularity) { return each.allows(granularity); });
  });
  std::ranges::copy_if(signatures_, std::back_inserter(with_groups_),
                       [](const Signature& each) { return each.has(TensorKind::index); });
}

void Space::use_groups(CaseSpec& spec, DType dtype, Random& random) const {
  if (!spec.signature.has(TensorKind::index)) spec.signature = random.pick(with_groups_);
  spec.signature.dtype(TensorKind::index) = dtype;
}

void Space::fit_granularity(CaseSpec& spec) const {
  if (spec.signature.allows(spec.granularity)) return;
  const auto found =
      std::ranges::find_if(granularities_, [&](Granularity each) { return spec.signature.allows(each); });
  if (found != granularities_.end()) spec.granularity = *found;
}

bool Space::has(Granularity granularity) const { return contains(granularities_, granularity); }

CaseSpec Space::draw(Shape shape, Random& random) const {
  const auto rank = static_cast<std::int64_t>(shape.size());
  CaseSpec spec{random.pick(signatures_), std::move(shape), random.pick(granularities_)};
  spec.axis = random.one_in(3) ? -1 : random.between(-rank, rank - 1);
  spec.group_size = random.one_in(2) ? random.pick({32, 32, 64, 96, 128})
                                     : random.pick<std::int64_t>({1, 2, 3, 5, 8, 16, random.between(1, 70)});
  spec.style = Style::draw(random);
  if (has(Granularity::tile)) spec.block = random_extents(random);
  return spec;
}

Case Space::plain_case(std::int64_t number) const {
  Random random(number);
  const std::int64_t turn = number / std::ssize(granularities_);
  // Once every signature has had the usual shape, other shapes follow.
  const std::int64_t round = turn / std::ssize(signatures_);
  const Shape shape =
      round == 0 ? Shape{2, 128} : random.pick<Shape>({{256}, {1, 32}, {128, 128}, {4, 4096}, {2, 2, 64}});
  CaseSpec spec = round == 0 ? CaseSpec{.shape = shape} : draw(shape, random);
  spec.signature = signatures_[turn % std::ssize(signatures_)];
  spec.granularity = granularities_[number % std::ssize(granularities_)];
  spec.style = {Aim::ordinary, ScaleStyle::power_of_two, OffsetStyle::zero};
  return build(spec, random);
}

// Takes the listed shape whose rows are nearest in number and in length to those of the spec.
void Space::use_listed_shape(CaseSpec& spec) const {
  const auto apart = [](std::int64_t a, std::int64_t b) { return std::fabs(std::log(ratio(a + 1, b + 1))); };
  const Shape nearest = std::ranges::min(shapes_, {}, [&](const Shape& shape) {
    return shape.empty() ? kInfinity
                         : apart(row_count(shape), row_count(spec.shape)) +
                               apart(shape.back(), spec.shape.back()) + (shape == spec.shape ? 0 : 1);
  });
  const auto rank = std::ssize(nearest);
  spec.axis = spec.axis < 0 ? std::max(spec.axis, -rank)
                            : std::max<std::int64_t>(spec.axis + rank - std::ssize(spec.shape), 0);
  spec.shape = nearest;
}

void Space::draw_views(Case& input, Random& random) const {
  for (std::size_t slot = 0; slot < kSlotCount && filter_.strides() != Strides::none; ++slot) {
    const TensorSpec* spec = op_->in_slot(slot);
    const View view = random.pick<View>({{}, {}, {1}, {3}, {8}, {13}, {64}, {0, true}, {0, true}});
    if (spec != nullptr && dtype_of(input, *spec) && takes_view(filter_, input, *spec, view))
      input.placement.views[slot] = view;
  }
}

void Space::fit_shape(CaseSpec& spec, Random& random) const {
  fit_granularity(spec);
  if (!shapes_.empty()) use_listed_shape(spec);
  const bool has_block = spec.granularity == Granularity::tile;
  const std::vector<int>& ranks = ranks_by_block_[has_block ? 1 : 0];
  Shape& shape = spec.shape;
  const int requested = static_cast<int>(shape.size());
  const auto at_least = std::lower_bound(ranks.begin(), ranks.end(), requested);
  const int rank = at_least == ranks.end() ? ranks.back() : *at_least;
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

  std::int64_t multiple =
      std::lcm(filter_.row_multiple(), spec.signature.has_packed_dtype() && !has_block ? 2 : 1);
  if (op_->computes_scale() && !has_block) shape.back() = std::max<std::int64_t>(shape.back(), 1);
  const std::int64_t most = std::max(max_grown_, 2 * element_count(shape));
  if (filter_.row_length() > 0) shape.back() = multiple = filter_.row_length();
  shape.back() = (shape.back() + multiple - 1) / multiple * multiple;
  Shape multiples(rank, 1);
  multiples.back() = multiple;
  shorten(shape, multiples, most);
  Block& block = spec.signature.attrs.block;
  block = has_block ? fit_block(*op_, filter_, spec.block, rank, random) : Block{};
  if (has_block) fit_to_block(shape, block, filter_, max_grown_);
}

Case Space::build(const CaseSpec& requested, Random& random) const {
  const fast::DefaultFloatEnvironment environment;
  CaseSpec spec = requested;
  fit_shape(spec, random);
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
  if (op_->has_attribute("epsilon")) {
    const auto usual = std::bit_cast<std::uint32_t>(random.pick({1e-6F, 1e-6F, 1e-5F, 1e-5F, 1e-12F, 0.25F}));
    find_attribute("epsilon")->set(
        attrs, allowed_value(filter_, "epsilon", usual, random, [](std::int64_t) { return true; }));
  }
  auto& ends = spec.group_ends;
  if (spec.signature.has(TensorKind::index)) {
    const std::int64_t rows = row_count(spec.shape);
    if (ends.empty())
      ends = random_group_ends(rows, random.between(1, std::min<std::int64_t>(rows, 4) + 2), random);
    // Each group has a row of scales, which grew with the rows of x.
    const std::int64_t most = std::max(max_grown_, 2 * std::ssize(ends) * requested.shape.back());
    ends.resize(
        std::clamp<std::int64_t>(most / std::max<std::int64_t>(spec.shape.back(), 1), 1, std::ssize(ends)));
    // Fitting the shape may have changed the rows.
    for (std::int64_t& end : ends) end = std::min(end, rows);
    ends.back() = rows;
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
  if (auto& offset = input.given(TensorKind::offset);
      offset && attrs.block && !filter_.storage().is_named() && random.one_in(6))
    offset = Tensor::from_bits(offset->dtype(), Shape(random.below(2), 1), Bits{0});
  fill_values(input, spec.style, domain_, random, spec.max_stored);
  input.cores = spec.cores;
  input.tile_columns = spec.tile_columns;
  input.placement = spec.placement;
  input.placement.views = {};
  draw_views(input, random);
  return input;
}

Shape Space::shape_of(CaseSpec spec) const {
  Random random(0);
  fit_shape(spec, random);
  return spec.shape;
}

bool Space::admits_size(const CaseSpec& spec) const {
  if (filter_.min_elements() == 0 && filter_.max_elements() == INT64_MAX) return true;
  const std::int64_t count = element_count(shape_of(spec));
  return count >= filter_.min_elements() && count <= filter_.max_elements();
}

bool Space::admits(const Case& input) const {
  return (takes_invalid_ || !validate(input)) && filter_.admits(input) && takes_views(filter_, input);
}

std::string conflicting_terms(const Subject& subject) {
  const std::vector<std::string>& terms = subject.supports.terms();
  std::vector<std::string> conflicting;
  for (const std::string& term : terms) {
    std::vector<std::string> others = terms;
    std::erase(others, term);
    Subject wider = subject;
    wider.supports = Filter(joined(others, " "));
    if (!contains(conflicting, term) && !Space(wider).empty()) conflicting.push_back(term);
  }
  return conflicting.empty() || !Space(subject).empty()
             ? ""
             : fmt::format(". One of {} would, without {}", subject.op->name, joined(conflicting, " or "));
}

std::vector<Subject> remove_subjects_without_cases(std::vector<Subject>& subjects) {
  std::vector<Subject> removed;
  for (Subject& subject : std::exchange(subjects, {}))
    (Space(subject).empty() ? removed : subjects).push_back(std::move(subject));
  if (subjects.empty())
    throw InputError(
        "nothing was checked: no case fits both what the kernel supports and what was asked for{}",
        removed.size() == 1 ? conflicting_terms(removed.front()) : "");
  return removed;
}

}  // namespace quantfuzz::harness
