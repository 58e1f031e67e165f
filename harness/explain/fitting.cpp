#include "harness/explain/fitting.h"

#include <algorithm>
#include <compare>
#include <map>

#include "harness/explain/known_bugs.h"
#include "harness/generate/values.h"

namespace quantfuzz::harness {
namespace {

constexpr std::int64_t kMaxScoredElements = 512;
constexpr std::size_t kMaxFits = 2;
constexpr std::int64_t kMinHitsInDump = 4;
// The share of results that a bug must predict. Below 1, since a kernel may handle special values separately.
constexpr double kMinAgreement = 0.75;
constexpr std::int64_t kMaxKeptElements = 1 << 16;

struct Score {
  std::int64_t hits = 0;
  std::int64_t tries = 0;

  void add(bool hit) {
    hits += hit ? 1 : 0;
    ++tries;
  }
  [[nodiscard]] double share() const { return tries == 0 ? 1 : ratio(hits, tries); }
};

// Tests known bugs against one output of a call. `outputs` may be empty if only the oracle is needed.
class Evidence {
 public:
  Evidence(const Call& call, const Recipe& recipe, const TensorSpec& output, const Outputs& outputs)
      : call_(call),
        recipe_(recipe),
        output_(output),
        got_(outputs[output]),
        evaluator_(call, recipe, output, outputs) {}

  Element element(std::int64_t index, const Operands& operands) {
    return {call_, recipe_, output_, evaluator_, index, operands};
  }

  bool predicts(const KnownBug& bug, std::int64_t index, const Operands& operands, std::uint32_t code) {
    const Prediction predicted = bug.predict(element(index, operands));
    return predicted && same_value(evaluator_.reference().formula.cast.dtype, *predicted, code);
  }

  bool predicts_output(const KnownBug& bug, std::int64_t index) {
    return predicts(bug, index, evaluator_.operands(index), code_at(index));
  }

  Trace trace_at(std::int64_t index) {
    return evaluator_.reference().evaluate_exactly(evaluator_.operands(index));
  }

  bool departs_from_oracle(const KnownBug& bug, std::int64_t index) {
    const Operands operands = evaluator_.operands(index);
    const Trace trace = evaluator_.reference().evaluate_exactly(operands);
    const Prediction predicted = bug.predict(element(index, operands));
    return !trace.unspecified && !trace.open && predicted &&
           !same_value(evaluator_.reference().formula.cast.dtype, *predicted, trace.code);
  }

  // How well the bug predicts the elements around `index`: all of them, and the wrong ones alone.
  std::pair<Score, Score> scores_around(const KnownBug& bug, std::int64_t index) {
    Score all;
    Score wrong;
    const std::int64_t first = std::max<std::int64_t>(index - kMaxScoredElements / 2, 0);
    for (std::int64_t i = first; got_ && i < std::min(got_->count(), first + kMaxScoredElements); ++i) {
      const bool hit = predicts_output(bug, i);
      all.add(hit);
      const Trace trace = trace_at(i);
      if (!trace.unspecified && !trace.open && !same_value(got_->dtype(), trace.code, code_at(i)))
        wrong.add(hit);
    }
    return {all, wrong};
  }

 private:
  [[nodiscard]] std::uint32_t code_at(std::int64_t index) const {
    return oracle::code_at(recipe_, *got_, index);
  }

  const Call& call_;
  const Recipe& recipe_;
  const TensorSpec& output_;
  const std::optional<Tensor>& got_;
  Evaluator evaluator_;
};

struct Trial {
  Score alike;  // Only values with the wrong element's sign, since a bug may affect just one sign.
  Score all;
};

// Tests the bug's predictions on new values. Keeps the shape and the index, on which the bug may depend.
Trial try_new_values(const KnownBug& bug, const Reproducer& shrunk, const ValueDomain& domain,
                     const AskKernel& ask) {
  constexpr std::int64_t kCalls = 12;
  constexpr std::int64_t kMaxAimedElements = 256;
  constexpr std::int64_t kMaxDrawnElements = 1 << 20;
  const Mismatch& mismatch = *shrunk.failure.mismatch;
  const std::int64_t draws =
      std::clamp<std::int64_t>(kMaxDrawnElements / shrunk.input.x().count(), 100, 1000);
  const Outputs none;
  const auto side_of = [&](const Case& input) {
    return Evidence(input, domain.recipe, *mismatch.output, none).trace_at(mismatch.index).value <=> 0;
  };
  const std::partial_ordering side = side_of(shrunk.input);
  Random random(0);
  Trial trial;
  for (std::int64_t draw = 0; draw < draws && trial.alike.tries < kCalls && trial.all.tries < 3 * kCalls;
       ++draw) {
    Case input = shrunk.input;
    // One repeated value puts the chosen result at every index. Index bugs and computed scales need variety.
    const bool varied = bug.takes_other_data || !input.given(TensorKind::scale);
    fill_values(input, Style::draw(random), domain, random, varied ? 61 : 1);
    // A bug may show only at a scale like the shrunk case's, which a draw seldom gives.
    if (auto& scale = input.given(TensorKind::scale);
        scale && draw % 4 == 3 && input.x().count() <= kMaxAimedElements) {
      scale = shrunk.input.given(TensorKind::scale);
      const AimPoint point{random.sign() * 7 * random.unit()};
      aim_x(input, {&point, 1}, domain, random);
    }
    if (!Evidence(input, domain.recipe, *mismatch.output, none).departs_from_oracle(bug, mismatch.index))
      continue;
    const std::optional<Outputs> outputs = ask(input);
    if (!outputs) continue;
    const bool hit =
        Evidence(input, domain.recipe, *mismatch.output, *outputs).predicts_output(bug, mismatch.index);
    trial.all.add(hit);
    if (side_of(input) == side) trial.alike.add(hit);
  }
  return trial;
}

// Prefers ordinary values if the bug shows in them: kernels often have another path for extreme ones.
Trial try_on_kernel(const KnownBug& bug, const Reproducer& shrunk, const ValueDomain& domain,
                    const AskKernel& ask) {
  constexpr std::int64_t kMinTries = 3;
  Trial trial = try_new_values(bug, shrunk, {domain.recipe, DataRange::ordinary, domain.zero_point}, ask);
  if (trial.alike.tries < kMinTries) trial = try_new_values(bug, shrunk, domain, ask);
  if (trial.alike.tries < kMinTries) trial.alike = trial.all;
  return trial;
}

}  // namespace

std::vector<Cause> matching_bugs(const Reproducer& shrunk, const Reproducer& original,
                                 const ValueDomain& domain, const AskKernel& ask) {
  const Mismatch& last = *shrunk.failure.mismatch;
  const Mismatch& first = *original.failure.mismatch;
  Evidence small(shrunk.input, domain.recipe, *last.output, shrunk.failure.outputs);
  Evidence large(original.input, domain.recipe, *first.output, original.failure.outputs);
  std::vector<KnownBug> bugs = known_bugs();
  std::ranges::move(bugs_with_constant(small.element(last.index, last.operands), last.got),
                    std::back_inserter(bugs));

  std::vector<std::pair<Case, Outputs>> answers;
  const AskKernel ask_and_keep = [&](const Case& input) {
    std::optional<Outputs> outputs = ask(input);
    if (outputs && input.x().count() <= kMaxKeptElements) answers.emplace_back(input, outputs->owned());
    return outputs;
  };
  struct Candidate {
    const KnownBug* bug;
    bool confirmed;
    // How often it predicts the answers to every candidate's cases, those to its own, and the first case.
    std::tuple<std::int64_t, double, std::int64_t> rank;
  };
  std::vector<Candidate> candidates;
  for (const KnownBug& bug : bugs) {
    if (shrunk.failure.kind == FailureKind::indexing && !bug.takes_other_data) continue;
    if (!small.predicts(bug, last.index, last.operands, last.got) ||
        !large.predicts(bug, first.index, first.operands, first.got))
      continue;
    // Correct elements count in the rank too: a bug that would have made them wrong is a less likely cause.
    const auto [all, wrong] = large.scores_around(bug, first.index);
    const std::size_t earlier_answers = answers.size();
    const Trial trial = ask ? try_on_kernel(bug, shrunk, domain, ask_and_keep) : Trial{wrong, wrong};
    // An index that wraps gives the first scale to one element, and the right ones to those before it.
    if (ask && bug.takes_other_data) {
      if (answers.size() == earlier_answers) continue;
      Evidence latest(answers.back().first, domain.recipe, *last.output, answers.back().second);
      if (latest.scores_around(bug, last.index).first.share() < kMinAgreement) continue;
    }
    const bool confirmed = ask ? trial.all.tries > 0 : wrong.hits >= kMinHitsInDump;
    // A constant that was read from one element fits that element, whatever the fault.
    if (trial.alike.share() >= kMinAgreement && (confirmed || (!ask && bug.has_key)))
      candidates.push_back({&bug, confirmed, {0, trial.all.share(), all.hits}});
  }
  for (const auto& [input, outputs] : answers) {
    Evidence evidence(input, domain.recipe, *last.output, outputs);
    for (Candidate& each : candidates)
      std::get<0>(each.rank) += evidence.predicts_output(*each.bug, last.index) ? 1 : 0;
  }

  std::ranges::stable_sort(candidates, std::greater(), &Candidate::rank);
  std::vector<Cause> best;
  for (const Candidate& each : candidates) {
    // A known bug says more than a constant that gives the same results.
    const bool is_said = !best.empty() && (best.back().id == each.bug->id || !each.bug->has_key);
    if (each.rank == candidates.front().rank && best.size() < kMaxFits && !is_said)
      best.push_back({each.bug->id, each.bug->words, each.confirmed, each.bug->has_key});
  }
  return best;
}

bool predicts(const Cause& cause, const Case& input, const Recipe& recipe, const Failure& failure) {
  if (!failure.is_wrong_value()) return false;
  const Mismatch& wrong = *failure.mismatch;
  Evidence evidence(input, recipe, *wrong.output, failure.outputs);
  return std::ranges::any_of(known_bugs(), [&](const KnownBug& bug) {
    return bug.id == cause.id && evidence.predicts(bug, wrong.index, wrong.operands, wrong.got);
  });
}

void drop_refuted_causes(Finding& finding, std::span<const Reproducer> others) {
  constexpr std::size_t kMinFailures = 4;
  // Below a half, since two faults may share a finding.
  constexpr double kMinShare = 0.4;
  if (others.size() < kMinFailures) return;
  std::map<std::string_view, double> shares;
  double best = kMinShare;
  for (const Cause& cause : finding.causes) {
    if (!cause.has_key) continue;
    const auto hits = std::ranges::count_if(others, [&](const Reproducer& each) {
      return predicts(cause, each.input, finding.recipe, each.failure);
    });
    best = std::max(best, shares[cause.id] = ratio(hits, others.size()));
  }
  std::erase_if(finding.causes, [&](const Cause& cause) { return cause.has_key && shares[cause.id] < best; });
}

}  // namespace quantfuzz::harness
