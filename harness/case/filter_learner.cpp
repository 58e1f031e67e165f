#include "harness/case/filter_learner.h"

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <numeric>

namespace quantfuzz::harness {
namespace {

constexpr std::size_t kMaxDeclinedKept = 1 << 15;
// A key with more values than this among the calls taken, such as the axis, is unlikely to be restricted.
constexpr std::size_t kMaxListedValues = 8;
// The likeliest reasons to decline come last, since needed_reasons() drops the first ones first.
constexpr std::array kValueClasses = {"zero", "a negative value", "a subnormal", "Inf", "NaN"};

bool is_in_signature(const FilterKey& key) {
  return key.input || key.name == "granularity" ||
         (key.attribute != nullptr && !key.attribute->words.empty());
}

std::uint64_t value_classes_of(const Call& call) {
  std::uint64_t all = 0;
  for (const TensorSpec& spec : call.op->inputs) {
    const auto& tensor = call.inputs[spec];
    for (std::int64_t i = 0; tensor && spec.kind != TensorKind::index && i < tensor->period(); ++i) {
      const double value = decode(tensor->dtype(), tensor->bits(i));
      const std::array is = {value == 0, value < 0,
                             value != 0 && std::fabs(value) < smallest_normal(tensor->dtype()),
                             std::isinf(value), std::isnan(value)};
      for (std::size_t k = 0; k < is.size(); ++k)
        all |= static_cast<std::uint64_t>(is[k]) << (k * kMaxInputs + spec.slot());
    }
  }
  return all;
}

// Each mask has a bit for every reason that would explain one declined call. Drops each reason in turn, from
// the lowest bit, unless some call would then have none.
std::uint64_t needed_reasons(const std::set<std::uint64_t>& masks) {
  std::uint64_t kept = ~std::uint64_t{0};
  for (std::uint64_t bit = 1; bit != 0; bit <<= 1) {
    if (std::ranges::none_of(masks, [&](std::uint64_t mask) { return (mask & kept) == bit; })) kept &= ~bit;
  }
  return kept;
}

}  // namespace

struct FilterLearner::Term {
  std::string text;
  std::function<bool(const Traits&)> admits;
};

FilterLearner::Traits::Traits(const Call& call)
    : block(find_attribute("block")->text(call.attrs)),
      width(call.x().shape().back()),
      count(call.x().count()) {
  keys.reserve(filter_keys().size());
  for (const FilterKey& key : filter_keys()) keys.push_back(key.of(call));
}

std::vector<std::int64_t> FilterLearner::Traits::signature() const {
  std::vector<std::int64_t> own = keys;
  for (std::size_t i = 0; i < own.size(); ++i) own[i] = is_in_signature(filter_keys()[i]) ? own[i] : 0;
  return own;
}

void FilterLearner::add_taken(const Call& call) {
  min_elements_ = std::min(min_elements_, call.x().count());
  // A kernel may return from an empty call before it looks at the dtypes.
  if (call.x().count() == 0) return;
  const Traits traits(call);
  op_ = call.op;
  for (std::size_t i = 0; i < values_.size(); ++i) values_[i].insert(traits.keys[i]);
  signatures_.insert(traits.signature());
  if (blocks_.size() <= kMaxListedValues) blocks_.insert(traits.block);
  row_multiple_ = std::gcd(row_multiple_, traits.width);
  max_elements_ = std::max(max_elements_, traits.count);
  // Reading every value is slow, so it waits until it is of use.
  if (!declined_value_classes_.empty()) value_classes_ |= value_classes_of(call);
}

void FilterLearner::add_declined(const Call& call) {
  if (declined_.size() < kMaxDeclinedKept) declined_.emplace(call);
}

void FilterLearner::add_declined_values(const Call& call) {
  if (declined_value_classes_.size() < kMaxDeclinedKept)
    declined_value_classes_.insert(value_classes_of(call));
}

// The tightest term for each key that admits every call taken. Those that few calls could make too tight by
// chance come first.
std::vector<FilterLearner::Term> FilterLearner::candidate_terms() const {
  std::vector<Term> terms = {{fmt::format("max_elements={}", max_elements_),
                              [this](const Traits& each) { return each.count <= max_elements_; }},
                             {fmt::format("min_elements={}", min_elements_),
                              [this](const Traits& each) { return each.count >= min_elements_; }}};
  if (row_multiple_ <= kMaxRowMultiple) {
    terms.push_back({fmt::format("row_multiple={}", row_multiple_),
                     [this](const Traits& each) { return each.width % row_multiple_ == 0; }});
  }
  if (op_->has_attribute("block") && blocks_.size() <= kMaxListedValues)
    terms.push_back({"block=" + joined(blocks_, ","),
                     [this](const Traits& each) { return blocks_.contains(each.block); }});
  for (const bool in_signature : {false, true}) {
    for (std::size_t i = values_.size(); i-- > 0;) {
      const FilterKey& key = filter_keys()[i];
      if (!key.applies_to(*op_) || is_in_signature(key) != in_signature ||
          (!in_signature && values_[i].size() > kMaxListedValues))
        continue;
      const std::string values = joined(values_[i], ",", [&](std::int64_t value) { return key.text(value); });
      terms.push_back({fmt::format("{}={}", key.name, values),
                       [this, i](const Traits& each) { return values_[i].contains(each.keys[i]); }});
    }
  }
  return terms;
}

std::vector<std::string> FilterLearner::declined_value_classes() const {
  std::set<std::uint64_t> masks;
  for (const std::uint64_t classes : declined_value_classes_) masks.insert(classes & ~value_classes_);
  const std::uint64_t needed = needed_reasons(masks);
  std::vector<std::string> words;
  for (const TensorSpec& spec : op_->inputs) {
    for (std::size_t k = kValueClasses.size(); k-- > 0;) {
      if ((needed >> (k * kMaxInputs + spec.slot()) & 1) != 0)
        words.push_back(fmt::format("{} in {}", kValueClasses[k], spec.name));
    }
  }
  return words;
}

LearnedFilter FilterLearner::learn() const {
  LearnedFilter learned;
  if (!has_taken()) return learned;
  const std::vector<Term> terms = candidate_terms();
  std::set<std::uint64_t> masks;
  for (const Traits& traits : declined_) {
    std::uint64_t mask = 0;
    for (std::size_t i = 0; i < terms.size(); ++i)
      mask |= static_cast<std::uint64_t>(!terms[i].admits(traits)) << i;
    masks.insert(mask);
    learned.has_exceptions |= mask == 0 && signatures_.contains(traits.signature());
  }
  const std::uint64_t needed = needed_reasons(masks);
  for (std::size_t i = terms.size(); i-- > 0;) {
    if ((needed >> i & 1) != 0) learned.terms.push_back(terms[i].text);
  }
  learned.declined_values = declined_value_classes();
  return learned;
}

}  // namespace quantfuzz::harness
