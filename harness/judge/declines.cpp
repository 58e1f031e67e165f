#include "harness/judge/declines.h"

#include <bit>
#include <ranges>

#include "harness/judge/diagnosis.h"

namespace quantfuzz::harness {
namespace {

bool every_variant_declines(Runner& runner, const Case& input) {
  return std::ranges::all_of(std::views::iota(std::size_t{0}, runner.subject().variants.size()),
                             [&](std::size_t variant) { return runner.declines(variant, input); });
}

void keep_first(PlainText& kept, const PlainText& text) {
  if (kept.view().empty()) kept = text;
}

}  // namespace

Declines& Declines::operator+=(const Declines& other) {
  // The side that saw more cases has learned more.
  if (other.cases > cases) takes_only = other.takes_only;
  if (other.by_value > by_value) values = other.values;
  keep_first(message, other.message);
  keep_first(value_message, other.value_message);
  cases += other.cases;
  by_value += other.by_value;
  has_exceptions |= other.has_exceptions;
  inconsistent |= other.inconsistent;
  return *this;
}

void DeclineLog::note(Runner& runner, const Case& input, const Verdict& verdict) {
  constexpr std::int64_t kMaxRecheckedElements = 1 << 16;
  counts_.inconsistent |= verdict.declined_a_repeat;
  if (verdict.declined) return note_declined(runner, input, *verdict.declined);
  // A kernel may refuse a call before it looks at the dtypes, so a refusal does not show what it takes.
  if (!verdict.taken || verdict.features.refusal != Reason::ok) return;
  learner_.add_taken(input);
  if (verdict.failures.empty() && input.x().count() > 0 && input.x().count() <= kMaxRecheckedElements)
    last_taken_ = input;
}

void DeclineLog::note_declined(Runner& runner, const Case& input, const std::string& message) {
  ++counts_.cases;
  if (counts_.cases % 64 == 0 || std::has_single_bit(static_cast<std::uint64_t>(counts_.cases)))
    recheck(runner);
  if (is_invalid(input)) return;
  Case plain = with_plain_values(input);
  if (runner.subject().supports.zero_point() && input.given(TensorKind::offset))
    plain.given(TensorKind::offset) = input.given(TensorKind::offset);
  if (every_variant_declines(runner, plain)) {
    keep_first(counts_.message, {message});
    return learner_.add_declined(input);
  }
  counts_.inconsistent |= !every_variant_declines(runner, input);
  ++counts_.by_value;
  keep_first(counts_.value_message, {message});
  learner_.add_declined_values(input);
  learner_.add_taken(plain);
}

void DeclineLog::recheck(Runner& runner) {
  if (counts_.cases > 0 && last_taken_ && !counts_.inconsistent)
    counts_.inconsistent = every_variant_declines(runner, *last_taken_);
}

std::vector<std::string> DeclineLog::learned_terms() const {
  if (counts_.inconsistent) return {};
  LearnedFilter learned = learner_.learn();
  if (contains(learned.declined_values, "NaN in x") || contains(learned.declined_values, "Inf in x"))
    learned.terms.emplace_back("data=finite");
  return learned.terms;
}

Declines DeclineLog::summary() const {
  Declines all = counts_;
  if (all.cases == 0 || all.inconsistent) return all;
  const LearnedFilter learned = learner_.learn();
  all.has_exceptions = learned.has_exceptions;
  all.takes_only = {joined(learned.terms, " ")};
  all.values = {joined(learned.declined_values, ", ")};
  return all;
}

}  // namespace quantfuzz::harness
