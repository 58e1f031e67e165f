#include "harness/finding/reach.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "harness/generate/space.h"

namespace quantfuzz::harness {
namespace {

template <class Map>
std::int64_t count_in(const Map& counts, const typename Map::key_type& key) {
  const auto found = counts.find(key);
  return found == counts.end() ? 0 : found->second;
}

// The values of a filter key that occur in the space; none for a key with no fixed set of values.
std::set<std::int64_t> possible_values(const FilterKey& key, const Space& space) {
  std::set<std::int64_t> values;
  if (key.name == "granularity") {
    for (const Granularity each : space.granularities()) values.insert(static_cast<std::int64_t>(each));
  } else if (key.name == "rank") {
    values.insert(space.ranks().begin(), space.ranks().end());
  } else {
    for (const Signature& signature : space.signatures()) {
      if (const auto value = signature.value_of(key)) values.insert(*value);
    }
  }
  return values;
}

// A number that divides the length of every row.
std::int64_t row_multiple_of(const Filter& filter) {
  std::int64_t of_blocks = 0;
  if (filter.blocks() && !filter.allows("ragged", 1)) {
    for (const Block& block : *filter.blocks())
      of_blocks = std::gcd(of_blocks, block ? std::max<std::int64_t>(block.extents().back(), 1) : 1);
  }
  return std::lcm(filter.row_multiple(), std::max<std::int64_t>(of_blocks, 1));
}

bool is_claimed(ShapeFeature feature, const Space& space) {
  const Filter& filter = space.filter();
  const std::int64_t multiple = row_multiple_of(filter);
  const std::int64_t most = filter.max_elements();
  const bool has_rows = !space.ranks().empty() && space.ranks().back() > 1;
  // The user has chosen the shapes.
  if ((filter.shapes() || filter.row_length() > 0) && feature <= ShapeFeature::square) return false;
  switch (feature) {
    case ShapeFeature::empty: return filter.min_elements() == 0;
    case ShapeFeature::short_rows: return multiple < 16;
    case ShapeFeature::whole_vectors: return most >= 64;
    case ShapeFeature::tail: return multiple % 16 != 0 && most > 64;
    case ShapeFeature::long_rows: return most > 8192;
    case ShapeFeature::very_long_rows: return most > 1 << 20;
    case ShapeFeature::many_rows: return has_rows && most / multiple > 65536;
    case ShapeFeature::square: return has_rows && multiple * multiple <= most;
    case ShapeFeature::partial_block:
      return space.has(Granularity::block) || (space.has(Granularity::tile) && filter.allows("ragged", 1));
    default: return feature < ShapeFeature::empty_first_group || space.has_groups();
  }
}

bool is_claimed(ValueFeature feature, const Space& space) {
  const DataRange data = space.filter().data();
  const auto some = [&](auto test) { return std::ranges::any_of(space.signatures(), test); };
  switch (feature) {
    case ValueFeature::nan:
    case ValueFeature::infinity: return data == DataRange::any;
    case ValueFeature::beyond_int32: return data != DataRange::ordinary;
    case ValueFeature::subnormal_x:
      return data != DataRange::ordinary &&
             some([](const Signature& each) { return !is_integer(each.x_dtype()); });
    case ValueFeature::subnormal_y:
      return some([](const Signature& each) { return !is_integer(each.attrs.y_dtype); });
    case ValueFeature::negative_scale:
    case ValueFeature::degenerate_scale:
      return data != DataRange::ordinary && space.domain().recipe.scales == Recipe::Scales::any;
    default: return true;
  }
}

}  // namespace

void Reach::add(const Case& input, const Features& features) {
  if (features.refusal != Reason::ok) {
    ++refusals_[features.refusal];
    return;
  }
  for (const FilterKey& key : filter_keys()) {
    if (key.attribute != nullptr ? !key.attribute->words.empty() : key.name != "ragged")
      ++keys_[{&key, key.of(input)}];
  }
  for (int i = 0; i < kShapeFeatureCount; ++i)
    shapes_[i] += features.has(static_cast<ShapeFeature>(i)) ? 1 : 0;
  for (int i = 0; i < kValueFeatureCount; ++i)
    values_[i] += features.has(static_cast<ValueFeature>(i)) ? 1 : 0;
}

std::vector<Reach::Row> Reach::rows(const Subject& subject) const {
  const Operator& op = *subject.op;
  const Space space(subject);
  std::vector<Row> all;
  for (const FilterKey& key : filter_keys()) {
    if (!key.applies_to(op)) continue;
    for (const std::int64_t value : possible_values(key, space)) {
      all.push_back({std::string(key.name), key.text(value), count_in(keys_, {&key, value})});
    }
  }
  for (int i = 0; i < kShapeFeatureCount; ++i) {
    if (const auto shape_feature = static_cast<ShapeFeature>(i); can_happen(shape_feature, op))
      all.push_back(
          {"shape", std::string(name(shape_feature)), shapes_[i], is_claimed(shape_feature, space)});
  }
  for (int i = 0; i < kValueFeatureCount; ++i) {
    if (const auto value_feature = static_cast<ValueFeature>(i); can_happen(value_feature, op))
      all.push_back(
          {"value", std::string(name(value_feature)), values_[i], is_claimed(value_feature, space)});
  }
  if (subject.validation == Validation::none) return all;
  all.push_back({"refusal", std::string(name(Reason::invalid_argument)),
                 count_in(refusals_, Reason::invalid_argument)});
  for (const Reason trap : op.traps)
    all.push_back({"trap", std::string(name(trap)), count_in(refusals_, trap),
                   space.has_groups() || op.given(TensorKind::index) == nullptr});
  return all;
}

std::int64_t Reach::reached(const Operator& op) const {
  auto count = static_cast<std::int64_t>(refusals_.size());
  for (const auto& [key, cases] : keys_) count += key.first->applies_to(op) ? 1 : 0;
  for (int i = 0; i < kShapeFeatureCount; ++i)
    count += shapes_[i] > 0 && can_happen(static_cast<ShapeFeature>(i), op);
  for (int i = 0; i < kValueFeatureCount; ++i)
    count += values_[i] > 0 && can_happen(static_cast<ValueFeature>(i), op);
  return count;
}

void TilingKeys::add(std::uint64_t key, std::int64_t cases) {
  const auto count =
      std::ranges::find_if(counts_, [&](const Count& each) { return each.cases == 0 || each.key == key; });
  if (count != counts_.end()) *count = {key, count->cases + cases};
}

TilingKeys& TilingKeys::operator+=(const TilingKeys& other) {
  for (const Count& count : other.counts_) {
    if (count.cases > 0) add(count.key, count.cases);
  }
  return *this;
}

void TilingKeys::append_to(std::vector<Reach::Row>& rows) const {
  auto sorted = counts_;
  std::ranges::sort(sorted, {}, &Count::key);
  for (const Count& count : sorted) {
    if (count.cases > 0) rows.push_back({std::string(kGroup), std::to_string(count.key), count.cases});
  }
}

void limit_claims(std::vector<Reach::Row>& rows, const Subject& narrower) {
  const std::vector<Reach::Row> own = Reach().rows(narrower);
  for (Reach::Row& row : rows) {
    row.claimed &= std::ranges::any_of(own, [&](const Reach::Row& each) {
      return each.claimed && each.group == row.group && each.name == row.name;
    });
  }
}

}  // namespace quantfuzz::harness
