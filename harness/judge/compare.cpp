#include "harness/judge/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "harness/base/interrupt.h"
#include "harness/judge/repeats.h"
#include "harness/judge/symptom.h"
#include "oracle/vectorized.h"

namespace quantfuzz::harness {
namespace {

constexpr int kStrip = Evaluator::kStripSize;
constexpr std::int64_t kMaxKeptElements = 1 << 16;
// Past this many, wrong elements are counted but not classified, which is too slow for a huge wrong output.
constexpr std::int64_t kMaxExamined = 2048;

// The strips whose features are noted: all of a small case, and a sample of a large one with its end.
bool is_noted(std::int64_t begin, std::int64_t total) {
  const std::int64_t strip = begin / kStrip;
  return strip < 16 || strip % 61 == 0 || begin + kStrip >= total;
}

Tally tally_of(const Evaluator::Answers& answers, int count, DType dtype) {
  return vectorized([&answers, count, lowest = lowest_value(dtype), highest = highest_value(dtype)] {
    int unspecified = 0;
    int saturated = 0;
    int open = 0;
    for (int i = 0; i < count; ++i) {
      unspecified += answers.unspecified[i];
      open += answers.open[i] > answers.unspecified[i];
      saturated +=
          !answers.unspecified[i] & !((answers.values[i] >= lowest) & (answers.values[i] <= highest));
    }
    return Tally{
        .checked = count - unspecified, .saturated = saturated, .open = open, .unspecified = unspecified};
  });
}

class OutputComparer {
 public:
  OutputComparer(const Call& call, const Recipe& recipe, const TensorSpec& output, const Outputs& outputs,
                 Tier tier, Comparison& result)
      : call_(call),
        recipe_(recipe),
        output_(output),
        outputs_(outputs),
        got_(*outputs[output]),
        evaluator_(call, recipe, output, outputs, tier),
        result_(result),
        map_(result.maps[output.number] = {got_.shape()}) {}

  void run(const CompareOptions& options, const Repeats& repeats) {
    // Past this many wrong elements, those of a repeated band are counted without their places.
    constexpr std::int64_t kMaxMapped = 1 << 20;
    const std::int64_t total = evaluator_.count();
    const std::int64_t size = repeats.band_size(output_);
    if (size == 0) return run(options, 0, total);
    std::map<std::int64_t, Tally> tallies;
    for (std::int64_t band = 0; band * size < total; ++band) {
      Tally& tally = tallies[repeats.original(band)];
      if (repeats.original(band) == band || (tally.wrong > 0 && map_.total < kMaxMapped)) {
        const Tally before = std::exchange(result_.tally, {});
        run(options, band * size, std::min((band + 1) * size, total));
        tally = std::exchange(result_.tally, before);
      } else {
        map_.total += tally.wrong;
      }
      result_.tally += tally;
    }
  }

 private:
  void run(const CompareOptions& options, std::int64_t first, std::int64_t end) {
    const std::int64_t total = evaluator_.count();
    Evaluator::Answers answers;
    std::array<std::uint32_t, kStrip> codes;
    for (std::int64_t begin = first; begin < end; begin += kStrip) {
      const auto count = static_cast<int>(std::min<std::int64_t>(kStrip, end - begin));
      evaluator_.evaluate(begin, count, answers);
      read_codes(recipe_, got_, begin, {codes.data(), static_cast<std::size_t>(count)});
      if (options.features != nullptr && output_.is_y() && is_noted(begin, total)) {
        options.features->note_strip(call_, evaluator_, count, answers);
      }
      result_.tally += tally_of(answers, count, got_.dtype());
      if (!std::equal(codes.begin(), codes.begin() + count, answers.codes.begin())) {
        for (int i = 0; i < count; ++i) {
          if (answers.unspecified[i] || same_value(got_.dtype(), codes[i], answers.codes[i]) ||
              evaluator_.is_alternative(i, codes[i]))
            continue;
          examine({&output_, begin + i, answers.codes[i], codes[i], evaluator_.strip().operands(i)},
                  options.known_cause);
        }
      }
      if (begin >= kStrip && begin % (1 << 20) < kStrip) {
        throw_if_interrupted();
        if (options.progress && output_.is_y()) options.progress(begin);
      }
    }
  }

  // With a block, codes need not come from the returned scale, so in a tile whose scale or offset is wrong
  // they are no further sign. Notes the tiles of those two as it meets them.
  bool follows_from_earlier(const Mismatch& mismatch) {
    if (!call_.attrs.block) return false;
    if (!output_.is_y()) return !result_.wrong_tiles.insert(mismatch.index).second;
    return !result_.wrong_tiles.empty() &&
           (std::ssize(result_.wrong_tiles) >= kMaxExamined ||
            result_.wrong_tiles.contains(evaluator_.operand_index(kScale, mismatch.index)));
  }

  // Kernels treat such tiles apart, and a fault there has many symptoms.
  [[nodiscard]] bool has_subnormal_scale(const Mismatch& mismatch) const {
    const double scale = output_.kind == TensorKind::scale ? decode(got_.dtype(), mismatch.expected)
                                                           : mismatch.operands[kScale];
    return scale != 0 && std::fabs(scale) < 0x1p-126;
  }

  void examine(Mismatch mismatch, const KnownCause& known_cause) {
    const Reference& reference = evaluator_.reference();
    if (reference.tolerates(mismatch.operands, mismatch.got)) {
      const bool other_zero = decode(got_.dtype(), mismatch.got) == decode(got_.dtype(), mismatch.expected);
      result_.tally.tolerated += other_zero ? 0 : 1;
      return;
    }
    map_.add(mismatch.index);
    ++result_.tally.wrong;
    if (map_.total - explained_ > kMaxExamined || follows_from_earlier(mismatch)) return;
    if (const auto kind = known_cause ? known_cause(call_, recipe_, evaluator_, mismatch) : std::nullopt) {
      ++explained_;
      mismatch.kind = *kind;
      mismatch.has_known_cause = true;
    } else if (call_.attrs.block && call_.op->computes_scale() && has_subnormal_scale(mismatch)) {
      mismatch.kind = FailureKind::subnormal;
    } else {
      mismatch.kind = symptom_of(reference.formula, reference.evaluate_exactly(mismatch.operands), mismatch);
    }
    auto& seen = result_.mismatches;
    if (std::ranges::any_of(seen, [&](const Mismatch& each) { return each.kind == mismatch.kind; })) return;
    // Before reporting a mismatch, recompute the element from the inputs with the exact oracle.
    Evaluator::Answers exact;
    Evaluator again(call_, recipe_, output_, outputs_);
    again.evaluate(mismatch.index, 1, exact);
    if (again.has_ranges() && exact.open[0])
      mismatch.range = {again.code_range().low[0], again.code_range().high[0]};
    if (exact.unspecified[0] || again.is_alternative(0, mismatch.got) ||
        !same_value(got_.dtype(), exact.codes[0], mismatch.expected)) {
      throw std::logic_error(
          fmt::format("a bug in quantfuzz: the oracle's tiers disagree on element {} of a {} case",
                      mismatch.index, call_.op->name));
    }
    seen.push_back(mismatch);
  }

  const Call& call_;
  const Recipe& recipe_;
  const TensorSpec& output_;
  const Outputs& outputs_;
  const Tensor& got_;
  Evaluator evaluator_;
  Comparison& result_;
  ErrorMap& map_;
  std::int64_t explained_ = 0;  // By a known cause. These must not crowd out the others.
};

std::string refusal_text(Reason reason, std::optional<std::int64_t> position) {
  if (reason == Reason::ok) return "success";
  return position.value_or(-1) < 0 ? std::string(name(reason))
                                   : fmt::format("{} at {}", name(reason), *position);
}

}  // namespace

Comparison compare(const Call& call, const Recipe& recipe, const Outputs& outputs,
                   const CompareOptions& options) {
  Comparison result;
  const Repeats repeats(call, outputs);
  for (const Stage& stage : call.op->stages) {
    if (stage.result.role == TensorSpec::kOutput && outputs[stage.result])
      OutputComparer(call, recipe, stage.result, outputs, options.tier, result).run(options, repeats);
  }
  return result;
}

Failure failure_of(const Mismatch& mismatch, const Comparison& comparison, const Outputs& outputs,
                   std::string subject) {
  Failure failure{mismatch.kind, std::move(subject), "", mismatch, comparison.maps[mismatch.output->number]};
  if (outputs.y().count() <= kMaxKeptElements) failure.outputs = outputs.owned();
  return failure;
}

std::optional<Failure> compare_refusal(const Refusal& expected, Reason got,
                                       std::optional<std::int64_t> position, bool reason_counts) {
  FailureKind kind = FailureKind::wrong_trap;
  if (!expected != (got == Reason::ok)) {
    kind = expected ? FailureKind::missing_trap : FailureKind::false_trap;
  } else if (!expected || !reason_counts ||
             (got == expected.reason && position.value_or(expected.position) == expected.position)) {
    return std::nullopt;
  }
  return Failure{kind, "",
                 fmt::format("expected {}{}, got {}", refusal_text(expected.reason, expected.position),
                             expected ? " (" + expected.message + ")" : "", refusal_text(got, position))};
}

Verdict judge_outcome(const Case& input, const Recipe& recipe, const Outcome& outcome,
                      const std::string& subject, CompareOptions options) {
  Verdict verdict;
  const Refusal refusal = validate(input);
  verdict.features.note_case(input, refusal);
  if (auto failure = compare_refusal(refusal, outcome.trap, outcome.position, /*reason_counts=*/true)) {
    failure->subject = subject;
    verdict.add(std::move(*failure));
  } else if (!refusal) {
    options.features = &verdict.features;
    const Comparison comparison = compare(input, recipe, outcome.outputs, options);
    verdict.tally = comparison.tally;
    verdict.skipped = verdict.tally.checked == 0 && verdict.tally.unspecified > 0;
    for (const Mismatch& mismatch : comparison.mismatches)
      verdict.add(failure_of(mismatch, comparison, outcome.outputs, subject));
    if (verdict.failures.empty() && !outcome.dirty_padding.empty())
      verdict.add({FailureKind::padding, subject, outcome.dirty_padding});
  }
  return verdict;
}

}  // namespace quantfuzz::harness
