#include "harness/case/filter.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/case/halves.h"
#include "harness/case/spelling.h"
#include "oracle/evaluator.h"

namespace quantfuzz::harness {
namespace {

constexpr std::string_view kGranularity = "granularity";
constexpr std::string_view kRagged = "ragged";
constexpr double kMinOrdinaryScale = 0x1p-24;
constexpr double kMaxOrdinaryOffset = 256;

void parse_key_value(const FilterKey& key, std::string_view word, std::vector<std::int64_t>& values) {
  const std::string lower = lower_case(word);
  if (key.input && lower == "true") {
    for (const NumberFormat& type : number_formats(1))
      values.push_back(static_cast<std::int64_t>(type.dtype));
  } else if (key.input) {
    values.push_back(lower == "none" || lower == "false" ? FilterKey::kNone
                                                         : static_cast<std::int64_t>(parse_dtype(word)));
  } else if (key.name == kRagged) {
    values.push_back(parse_attribute({kRagged, Attribute::Kind::flag, {"false", "true"}}, word));
  } else if (key.attribute != nullptr) {
    values.push_back(parse_attribute(*key.attribute, word));
  } else if (key.name != kGranularity) {
    values.push_back(parse_integer(word));
  } else {
    const std::size_t before = values.size();
    for (std::int64_t value = 0; value <= static_cast<std::int64_t>(Granularity::tile); ++value) {
      if (key.text(value) == word) values.push_back(value);
    }
    if (values.size() == before)
      throw InputError("'{}' is not one of tensor, channel, group, token, tile", word);
  }
}

// Narrows a list of allowed items, where no list allows any.
template <class Item>
void keep_only(std::optional<std::vector<Item>>& allowed, std::vector<Item> items) {
  std::erase_if(items, [&](const Item& item) { return allowed && !contains(*allowed, item); });
  allowed = std::move(items);
}

std::vector<Shape> parse_shapes(std::string_view values) {
  if (values.empty() || values.find_first_of("[]()") != std::string_view::npos)
    throw InputError("write shapes as 1x7168,33x14336");
  std::vector<Shape> shapes;
  for (const std::string_view word : split(values, ",")) {
    if (const Shape shape = parse_shape(word); !contains(shapes, shape)) shapes.push_back(shape);
    if (element_count(shapes.back()) > std::int64_t{1} << 32)
      throw InputError("a shape has at most 2^32 elements");
  }
  return shapes;
}

bool within_range(const Tensor& tensor, TensorKind kind, DataRange data) {
  if (is_integer(tensor.dtype()) && kind != TensorKind::offset) return true;
  for (std::int64_t i = 0; i < tensor.period(); ++i) {
    const double value = decode(tensor.dtype(), tensor.bits(i));
    if (!std::isfinite(value)) return false;
    if (data != DataRange::ordinary) continue;
    if (kind == TensorKind::scale ? value < kMinOrdinaryScale || value > 1 / kMinOrdinaryScale
                                  : value != 0 && std::fabs(value) < 0x1p-126)
      return false;
    if (kind == TensorKind::offset && std::fabs(value) > kMaxOrdinaryOffset) return false;
  }
  return true;
}

// Whether every value that goes into the cast of `result` has a magnitude from `least` to `most`. Only the
// first kMaxExamined are checked: no fuzzer input is longer, and longer cases repeat their values.
bool results_within(const Call& call, const TensorSpec& result, double least, double most) {
  constexpr std::int64_t kMaxExamined = 1 << 18;
  const Outputs none;
  // With a zero point, a constant tile has an ordinary scale too.
  const Recipe recipe{.offset_form = Recipe::OffsetForm::zero_point};
  Evaluator evaluator(call, recipe, result, none, Tier::fast);
  Evaluator::Answers answers;
  const std::int64_t total = std::min(evaluator.count(), kMaxExamined);
  for (std::int64_t begin = 0; begin < total; begin += Evaluator::kStripSize) {
    const int count = evaluator.strip_length(begin);
    evaluator.evaluate(begin, count, answers);
    const auto in_range = [&](double value) { return std::fabs(value) >= least && std::fabs(value) <= most; };
    if (!std::all_of(answers.values, answers.values + count, in_range)) return false;
  }
  return true;
}

bool has_ordinary_results(const Call& call) {
  if (validate(call) || call.x().count() == 0) return true;
  if (call.op->computes_scale())
    return results_within(call, *call.op->y().stage->operand_in(kScale), kMinOrdinaryScale,
                          1 / kMinOrdinaryScale);
  const DType dtype = call.attrs.y_dtype;
  return results_within(call, call.op->y(), 0,
                        highest_value(dtype) * (is_integer(dtype) && info(dtype).bits >= 32 ? 0.5 : 64));
}

// The granularities that a block amounts to, besides `tile` and `tensor`.
bool block_amounts_to(const Block& block, Granularity granularity) {
  const auto extents = block.extents();
  const auto others = [&](std::int64_t extent) {
    return std::ssize(extents) - std::ranges::count(extents, extent);
  };
  if (extents.empty()) return false;
  if (granularity == Granularity::token) return extents.back() == 0 && others(1) == 1;
  if (granularity == Granularity::channel) return others(0) == 1 && std::ranges::max(extents) == 1;
  return granularity == Granularity::block && others(1) == 1 && std::ranges::min(extents) > 0;
}

}  // namespace

bool has_short_tile(const Shape& shape, const Block& block) {
  const auto extents = block.extents();
  for (std::size_t axis = 0; axis < std::min(shape.size(), extents.size()); ++axis) {
    if (extents[axis] > 0 && shape[axis] % extents[axis] != 0) return true;
  }
  return false;
}

std::int64_t FilterKey::of(const Call& call) const {
  if (input)
    return call.inputs.slots[*input] ? static_cast<std::int64_t>(call.inputs.slots[*input]->dtype()) : kNone;
  if (attribute != nullptr) return attribute->get(call.attrs);
  if (name == kRagged) return has_short_tile(call.x().shape(), call.attrs.block) ? 1 : 0;
  return name == kGranularity ? static_cast<std::int64_t>(granularity_of(call)) : call.x().rank();
}

bool FilterKey::applies_to(const Operator& op) const {
  if (input) return op.in_slot(*input) != nullptr;
  if (name == kRagged) return op.has_attribute("block");
  return attribute == nullptr || op.has_attribute(name);
}

std::string FilterKey::text(std::int64_t value) const {
  if (input) return std::string(value == kNone ? "none" : oracle::name(static_cast<DType>(value)));
  if (attribute != nullptr) return attribute->text(value);
  if (name == kRagged) return value != 0 ? "true" : "false";
  return name == kGranularity ? std::string(oracle::name(static_cast<Granularity>(value)))
                              : std::to_string(value);
}

std::span<const FilterKey> filter_keys() {
  static const std::vector<FilterKey> kKeys = [] {
    std::vector<FilterKey> all = {{"rank"}, {kGranularity}};
    for (const Slot& slot : all_slots()) {
      if (is_input_slot(slot.index) && !slot.spec->lies_in_x) all.push_back({slot.spec->name, slot.index});
    }
    for (const Attribute& attribute : attributes()) {
      if (attribute.kind != Attribute::Kind::list) all.push_back({attribute.name, std::nullopt, &attribute});
    }
    all.push_back({kRagged});
    return all;
  }();
  return kKeys;
}

Filter::Filter(std::string_view text) {
  for (const std::string_view clause : split(text, kClauseSeparators)) {
    const auto equals = clause.find('=');
    terms_.emplace_back(clause);
    with_context(fmt::format("in '{}'", clause), [&] {
      if (equals == std::string_view::npos)
        throw InputError("expected KEY=VALUE or KEY=VALUE,VALUE, with no spaces");
      add_clause(clause.substr(0, equals), clause.substr(equals + 1));
    });
  }
}

void Filter::add_clause(std::string_view name, std::string_view values) {
  if (name == "data") {
    if (values != "any" && values != "finite" && values != "ordinary")
      throw InputError("data must be any, finite or ordinary");
    data_ = values == "any" ? DataRange::any : (values == "finite" ? DataRange::finite : DataRange::ordinary);
  } else if (name == "block") {
    std::vector<Block> blocks;
    for (const std::string_view word : split(values, ",")) {
      const auto extents = blocks.emplace_back(parse_block(word)).extents();
      if (word.find_first_of("[]()") != std::string_view::npos ||
          std::ranges::any_of(extents, [](std::int64_t extent) { return extent < 0; }))
        throw InputError("write a block as 1x32, with no negative extent");
    }
    if (blocks.empty()) throw InputError("no value");
    keep_only(blocks_, std::move(blocks));
  } else if (name == "shape") {
    keep_only(shapes_, parse_shapes(values));
  } else if (name == "strides") {
    strides_ = static_cast<Strides>(
        parse_attribute({name, Attribute::Kind::word, {"none", "rows", "inputs"}}, values));
  } else if (contains(Storage::kKeys, name)) {
    storage_.set(name, lower_case(values));
    if (storage_.has_ggml_blocks()) add_clause(kRagged, "false");
  } else if (name == "zero_point") {
    zero_point_ = parse_integer(values, INT32_MIN, INT32_MAX);
  } else if (name == "row_multiple") {
    row_multiple_ = parse_integer(values, 1, kMaxRowMultiple);
  } else if (name == "row_length") {
    row_length_ = parse_integer(values, 1, 1 << 24);
  } else if (name == "work_tile") {
    for (const std::string_view word : split(values, ","))
      work_tiles_.push_back(parse_integer(word, 1, 1 << 20));
    if (work_tiles_.empty()) throw InputError("no value");
  } else if (name == "min_elements" || name == "max_elements") {
    (name == "min_elements" ? min_elements_ : max_elements_) = parse_integer(values, 0, INT64_MAX);
  } else {
    const FilterKey* key = find_by(filter_keys(), name, &FilterKey::name);
    if (key == nullptr) {
      throw InputError(
          "unknown key; the keys are {}, block, {}, strides, zero_point, data, shape, row_length, "
          "row_multiple, min_elements, max_elements, work_tile",
          joined(filter_keys(), ", ", &FilterKey::name), fmt::join(Storage::kKeys, ", "));
    }
    Clause clause{key};
    for (const std::string_view word : split(values, ",")) parse_key_value(*key, word, clause.values);
    if (clause.values.empty()) throw InputError("no value");
    clauses_.push_back(std::move(clause));
  }
}

Filter Filter::narrowed(const Filter& other) const {
  Filter both = *this;
  std::ranges::copy_if(other.terms_, std::back_inserter(both.terms_), [](const std::string& term) {
    return !term.starts_with("strides=") &&
           !contains(Storage::kKeys, std::string_view(term).substr(0, term.find('=')));
  });
  if (other.blocks_) keep_only(both.blocks_, *other.blocks_);
  if (other.shapes_) keep_only(both.shapes_, *other.shapes_);
  if (!zero_point_) both.zero_point_ = other.zero_point_;
  both.clauses_.insert(both.clauses_.end(), other.clauses_.begin(), other.clauses_.end());
  std::ranges::copy(other.work_tiles_, std::back_inserter(both.work_tiles_));
  both.data_ = std::max(data_, other.data_);
  both.row_multiple_ = std::lcm(row_multiple_, other.row_multiple_);
  if (other.row_length_ != 0)
    both.row_length_ = row_length_ == 0 || row_length_ == other.row_length_ ? other.row_length_ : -1;
  both.min_elements_ = std::max(min_elements_, other.min_elements_);
  both.max_elements_ = std::min(max_elements_, other.max_elements_);
  return both;
}

bool Filter::allows(std::string_view key, std::int64_t value) const {
  return std::ranges::all_of(clauses_, [&](const Clause& clause) {
    return clause.key->name != key || contains(clause.values, value);
  });
}

std::optional<std::vector<std::int64_t>> Filter::allowed(std::string_view key) const {
  for (const Clause& clause : clauses_) {
    if (clause.key->name != key) continue;
    std::vector<std::int64_t> values = clause.values;
    std::erase_if(values, [&](std::int64_t value) { return !allows(key, value); });
    return values;
  }
  return std::nullopt;
}

int Filter::version() const {
  const int of_blocks = first_version_with("block");
  int needed = blocks_ || storage_.is_named() || zero_point_ ? of_blocks : 1;
  for (const auto& [key, values] : clauses_) {
    needed = std::max(needed, first_version_with(key->name));
    if (key->name == kRagged ||
        (key->name == kGranularity && contains(values, static_cast<std::int64_t>(Granularity::tile))))
      needed = std::max(needed, of_blocks);
    for (const std::int64_t value : values) {
      if (key->attribute != nullptr) needed = std::max(needed, key->attribute->version_of(value));
      if (key->input && value != FilterKey::kNone)
        needed = std::max(needed, info(static_cast<DType>(value)).version);
    }
  }
  return needed;
}

bool Filter::admits_size(const Tensor& x) const {
  return x.count() >= min_elements_ && x.count() <= max_elements_ &&
         (x.rank() == 0 ||
          (x.shape().back() % row_multiple_ == 0 && (row_length_ == 0 || x.shape().back() == row_length_)));
}

bool Filter::allows_tiles(const Operator& op, const Block& block, bool one_tile) const {
  const auto allows_as = [&](Granularity each) {
    return allows(kGranularity, static_cast<std::int64_t>(each));
  };
  // An operator with a granularity of its own by that name has other shapes of scale there.
  const auto amounts_to = [&](Granularity each) {
    return allows_as(each) && !op.has_granularity(each) && block_amounts_to(block, each);
  };
  return allows_as(Granularity::tile) || (one_tile && allows_as(Granularity::tensor)) ||
         amounts_to(Granularity::token) ||
         (op.computes_scale() && (amounts_to(Granularity::channel) || amounts_to(Granularity::block)));
}

bool Filter::admits_clause(const Clause& clause, const Call& call) const {
  if (!clause.key->applies_to(*call.op)) return true;
  if (clause.key->name == kGranularity && is_invalid(call)) return true;
  if (clause.key->name == kGranularity && call.attrs.block)
    return allows_tiles(*call.op, call.attrs.block, element_count(tiling_of(call).shape(call)) == 1);
  return contains(clause.values, clause.key->of(call));
}

bool Filter::admits(const Call& call) const {
  if (!admits_size(call.x()) || (blocks_ && !contains(*blocks_, call.attrs.block))) return false;
  if (!can_join_halves(call) || (shapes_ && !contains(*shapes_, joined_shape(*call.op, call.x().shape()))))
    return false;
  for (const Clause& clause : clauses_) {
    if (!admits_clause(clause, call)) return false;
  }
  if (!storage_.complaint(call).empty()) return false;
  if (const auto& offset = call.given(TensorKind::offset); offset && zero_point_) {
    const auto is_it = [&](std::uint64_t bits) {
      return decode(offset->dtype(), bits) == static_cast<double>(*zero_point_);
    };
    if (!std::ranges::all_of(offset->pattern(), is_it)) return false;
  }
  if (data_ == DataRange::any) return true;
  const auto in_range = [&](const TensorSpec& spec) {
    return !call.inputs[spec] || within_range(*call.inputs[spec], spec.kind, data_);
  };
  return std::ranges::all_of(call.op->inputs, in_range) &&
         (data_ != DataRange::ordinary || has_ordinary_results(call));
}

std::vector<Shape> listed_shapes(const Operator& op, const Filter& filter) {
  std::vector<Shape> shapes = filter.shapes().value_or(std::vector<Shape>{});
  for (Shape& shape : shapes) shape = half_shape(op, shape);
  return shapes;
}

const Operator& contract_for(const Operator& op, const Filter& filter, const Recipe& recipe) {
  const Operator& named = op.in_version(std::max(filter.version(), recipe.version));
  // An old dtype in a new place, such as antiquant's uint8 x, asks too if the filter leaves nothing else.
  for (const TensorSpec& spec : named.inputs) {
    const auto is_allowed = [&](DType dtype) {
      return filter.allows(spec.name, static_cast<std::int64_t>(dtype));
    };
    const Operator& latest = op.in_version(latest_version());
    if (std::ranges::none_of(spec.dtypes, is_allowed) && !filter.allows(spec.name, FilterKey::kNone) &&
        std::ranges::any_of(latest.in_slot(spec.slot())->dtypes, is_allowed))
      return latest;
  }
  return named;
}

}  // namespace quantfuzz::harness
