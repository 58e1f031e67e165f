#include "harness/judge/judge.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "harness/judge/behaviour.h"
#include "harness/judge/compare.h"
#include "harness/judge/diagnosis.h"
#include "harness/judge/differences.h"
#include "harness/judge/hazards.h"

namespace quantfuzz::harness {
namespace {

// Outputs that passed are kept up to this size, so that identical ones can pass without the oracle.
constexpr std::int64_t kMaxKeptBytes = std::int64_t{16} << 20;
// Each symptom takes several more calls to diagnose. Past this size, only the first is followed up.
constexpr std::int64_t kMaxElementsDiagnosedInFull = std::int64_t{1} << 24;

// The second pass looks at the ends of the buffers, which the many smaller cases do too.
constexpr std::int64_t kMaxElementsCalledTwice = std::int64_t{1} << 20;
// Larger cases are there for their shapes, and repeat the values of smaller ones.
constexpr std::int64_t kMaxElementsWithHazards = std::int64_t{1} << 14;

constexpr MemorySetup kSecondPass{.mirrored = true, .other_fill = true, .other_poison = true};

bool same_bytes(const Outputs& a, const Outputs& b) {
  return std::equal(a.slots.begin(), a.slots.end(), b.slots.begin(), [](const auto& one, const auto& other) {
    return !one || one->count() == 0 ||
           std::memcmp(one->stored_bytes().data(), other->stored_bytes().data(), one->byte_size()) == 0;
  });
}

}  // namespace

// Makes and judges all the kernel calls for one case.
class Judge::CaseRun {
 public:
  CaseRun(Judge& judge, const Case& input, const Recipe& recipe)
      : options_(judge.options_),
        runner_(judge.runner_),
        input_(input),
        recipe_(recipe),
        refusal_(validate(input)) {}

  // With `only`, each variant is called just once, in that way.
  Verdict run(const std::optional<MemorySetup>& only = std::nullopt) {
    const Subject& subject = runner_.subject();
    if (!subject.takes(input_)) return {.skipped = true};
    verdict_.features.note_case(input_, refusal_);
    twice_ = options_.second_pass && !only && input_.x().count() <= kMaxElementsCalledTwice;
    for (std::size_t variant = 0; variant < subject.variants.size(); ++variant) {
      if (call(variant, only.value_or(MemorySetup{})) == Result::passed && twice_ &&
          call(variant, kSecondPass) == Result::declined)
        verdict_.declined_a_repeat |= !declines_by_address(variant);
    }
    if (verdict_.taken) verdict_.declined.reset();
    const bool all_unspecified = verdict_.tally.checked == 0 && verdict_.tally.unspecified > 0;
    const bool lacks_a_side = compares_variants() && !refusal_ && !compared_;
    verdict_.skipped = verdict_.failures.empty() && (!verdict_.taken || all_unspecified || lacks_a_side);
    return std::move(verdict_);
  }

 private:
  enum class Result : std::uint8_t { passed, declined, other };

  [[nodiscard]] bool compares_variants() const { return runner_.subject().against != Against::oracle; }

  // A kernel may decline the second pass for its tensors' alignment, but then it must do so every time.
  bool declines_by_address(std::size_t variant) {
    const auto takes_first_pass = [&] { return !runner_.declines(variant, input_); };
    // Twice, for a kernel that declines every other call.
    const bool took = takes_first_pass();
    return took && takes_first_pass() && runner_.declines(variant, input_, kSecondPass);
  }

  Result call(std::size_t variant, const MemorySetup& setup) {
    // Only a second pass, or the diagnosis of a failure, comes between two variants' calls.
    const bool repeats = variant > 0 && !twice_ && verdict_.failures.empty();
    const Observation observation = runner_.run(variant, input_, setup, repeats);
    const Reply& reply = observation.reply;
    std::vector<Failure> failures = check_behaviour(refusal_, runner_.subject().validation, observation);
    if (reply.declined() && failures.empty()) {
      verdict_.declined = reply.details.message;
      return Result::declined;
    }
    if (reply.ending == Reply::Ending::returned && reply.code != QF_OK && !observation.stray_write &&
        has_tile_outside_domain())
      return Result::other;
    verdict_.taken |= !reply.declined();
    const qf2_details& details = reply.details;
    verdict_.split = {details.has_tiling_key != 0 ? std::optional(details.tiling_key) : std::nullopt,
                      details.work_tile_rows, details.work_tile_columns};
    const bool judged = !refusal_ && details.outputs_unjudged == 0;
    if (!refusal_ && !judged) verdict_.tally.unjudged = input_.x().count();
    if (failures.empty() && judged)
      failures = compares_variants() ? hold_to_first(variant, observation.outputs)
                                     : judge_values(variant, setup, observation.outputs);
    // An unwritten element may leave spare bits dirty too, and is the better finding.
    if (failures.empty() && judged && !observation.dirty_padding.empty())
      failures.push_back({FailureKind::padding, "", observation.dirty_padding});
    const bool passed = failures.empty();
    // Each of the two is checked against the oracle too, which reports its other failures under its own name.
    if (runner_.subject().against == Against::first)
      std::erase_if(failures, [](const Failure& each) { return each.kind != FailureKind::differs; });
    for (Failure& failure : failures) {
      failure.subject = runner_.subject().variants[variant].name;
      verdict_.add(std::move(failure));
    }
    return passed ? Result::passed : Result::other;
  }

  // A kernel may refuse a call that has such a tile, since the recipe does not cover it.
  [[nodiscard]] bool has_tile_outside_domain() const {
    if (recipe_.tiles == Recipe::Tiles::any || !input_.attrs.block || !input_.op->computes_scale() ||
        refusal_)
      return false;
    Evaluator scales(input_, recipe_, *input_.op->y().stage->operand_in(kScale), {}, Tier::fast);
    Evaluator::Answers answers;
    for (std::int64_t begin = 0; begin < scales.count(); begin += Evaluator::kStripSize) {
      scales.evaluate(begin, scales.strip_length(begin), answers);
      if (contains(std::span(answers.unspecified).first(scales.strip_length(begin)), true)) return true;
    }
    return false;
  }

  std::vector<Failure> judge_values(std::size_t variant, const MemorySetup& setup, const Outputs& outputs) {
    if (passing_ && same_bytes(*passing_, outputs)) return {};
    const Tier tier = input_.x().count() <= options_.exact_elements ? Tier::exact : Tier::fast;
    const Comparison comparison =
        compare(input_, recipe_, outputs,
                {tier, compared_ ? nullptr : &verdict_.features, nullptr, options_.known_cause});
    if (!std::exchange(compared_, true)) verdict_.tally = comparison.tally;
    if (comparison.mismatches.empty() && outputs.y().byte_size() <= kMaxKeptBytes) passing_ = outputs.owned();
    if (comparison.mismatches.empty() && verdict_.hazards.empty()) note_hazards(variant, outputs);
    std::vector<Failure> failures;
    failures.reserve(comparison.mismatches.size());
    for (const Mismatch& mismatch : comparison.mismatches)
      failures.push_back(failure_of(mismatch, comparison, outputs, ""));
    if (input_.x().count() > kMaxElementsDiagnosedInFull && !failures.empty())
      failures.erase(failures.begin() + 1, failures.end());
    // Diagnose last: its kernel calls overwrite `outputs`.
    for (Failure& failure : failures) {
      if (!failure.mismatch->has_known_cause && input_.x().count() <= kMaxElementsCalledAgain)
        failure.kind = diagnose(runner_, variant, input_, recipe_, setup, *failure.mismatch);
    }
    return failures;
  }

  void note_hazards(std::size_t variant, const Outputs& outputs) {
    const bool has_listed_shape = runner_.subject().supports.shapes().has_value();
    if (!options_.finds_hazards || input_.x().count() > kMaxElementsWithHazards << (has_listed_shape ? 6 : 0))
      return;
    verdict_.hazards = find_hazards(input_, recipe_, outputs);
    for (Failure& hazard : verdict_.hazards) {
      hazard.subject = runner_.subject().variants[variant].name;
      hazard.outputs = outputs.owned();
    }
  }

  std::vector<Failure> hold_to_first(std::size_t variant, const Outputs& outputs) {
    if (!passing_) {
      if (variant > 0) return {};
      // The oracle only tells which kinds of value the case reached.
      compare(input_, recipe_, outputs, {Tier::fast, &verdict_.features});
      passing_ = outputs.owned();
      return {};
    }
    const Comparison comparison = differences(input_, recipe_, *passing_, outputs);
    if (variant > 0 && !std::exchange(compared_, true)) verdict_.tally = comparison.tally;
    std::vector<Failure> failures;
    for (const Mismatch& mismatch : comparison.mismatches) {
      Failure& failure = failures.emplace_back(failure_of(mismatch, comparison, outputs, ""));
      failure.against = runner_.subject().variants.front().name;
      if (runner_.subject().against == Against::first) failure.kind = FailureKind::differs;
      if (variant == 0) failure.kind = FailureKind::nondeterministic;
    }
    return failures;
  }

  const JudgeOptions& options_;
  Runner& runner_;
  const Case& input_;
  const Recipe& recipe_;
  Refusal refusal_;
  Verdict verdict_;
  std::optional<Outputs> passing_;
  bool compared_ = false;
  bool twice_ = false;
};

Verdict Judge::judge_once(const Case& input) {
  const bool second = std::exchange(second_pass_is_next_, !second_pass_is_next_);
  return CaseRun(*this, input, subject().recipe).run(second ? kSecondPass : MemorySetup{});
}

Verdict Judge::judge(const Case& input, const Recipe& recipe) {
  if (input.earlier.empty()) return CaseRun(*this, input, recipe).run();

  // Blame the earlier calls only if the case passes without them.
  runner_.executor().restart();
  if (Verdict alone = CaseRun(*this, input, recipe).run(); !alone.passed()) return alone;
  runner_.executor().restart();
  for (const Case& earlier : input.earlier) CaseRun(*this, earlier, recipe).run();
  Verdict verdict = CaseRun(*this, input, recipe).run();
  if (!verdict.failures.empty()) {
    verdict.failures.erase(verdict.failures.begin() + 1, verdict.failures.end());
    verdict.failures.front().kind = FailureKind::history;
  }
  return verdict;
}

}  // namespace quantfuzz::harness
