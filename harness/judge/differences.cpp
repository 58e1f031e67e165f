#include "harness/judge/differences.h"

#include <cmath>

#include "harness/judge/symptom.h"

namespace quantfuzz::harness {
namespace {

// `value` is what would go into the cast.
FailureKind kind_of_difference(const Mismatch& mismatch, DType dtype, double value) {
  if (std::isnan(value)) return FailureKind::nan;
  if (!mismatch.output->is_y()) return kind_named(mismatch.output->name);
  const bool neighbours = std::abs(ordinal(dtype, mismatch.expected) - ordinal(dtype, mismatch.got)) <= 1;
  if (is_extreme(dtype, value) && !(neighbours && std::fabs(value) < highest_value(dtype) * 1.01))
    return FailureKind::saturation;
  return neighbours ? FailureKind::rounding : FailureKind::value;
}

}  // namespace

Comparison differences(const Call& call, const Recipe& recipe, const Outputs& reference,
                       const Outputs& outputs) {
  constexpr std::int64_t kMaxClassified = 512;
  // A flushed scale would make an ordinary difference look like one in NaN or in saturation.
  Recipe unflushed = recipe;
  unflushed.flush = Recipe::Flush::none;
  Comparison result;
  for (const Stage& stage : call.op->stages) {
    const TensorSpec& output = stage.result;
    if (output.role != TensorSpec::kOutput || !outputs[output]) continue;
    const Tensor& got = *outputs[output];
    Evaluator evaluator(call, unflushed, output, reference, Tier::fast);
    ErrorMap& map = result.maps[output.number] = {got.shape()};
    std::int64_t examined = 0;
    for (std::int64_t i = 0; i < got.count(); ++i) {
      Mismatch mismatch{&output, i, code_at(recipe, *reference[output], i), code_at(recipe, got, i)};
      if (mismatch.expected == mismatch.got || same_value(got.dtype(), mismatch.expected, mismatch.got))
        continue;
      map.add(i);
      // Codes that come from different scales are no further sign.
      const bool follows = output.is_y() ? result.wrong_tiles.contains(evaluator.operand_index(kScale, i))
                                         : !result.wrong_tiles.insert(i).second;
      if (follows || ++examined > kMaxClassified) continue;
      mismatch.operands = evaluator.operands(i);
      mismatch.kind = kind_of_difference(
          mismatch, got.dtype(), evaluate_exactly(evaluator.reference().formula, mismatch.operands).value);
      if (find_by(result.mismatches, mismatch.kind, &Mismatch::kind) == nullptr)
        result.mismatches.push_back(mismatch);
    }
    result.tally += {.checked = got.count(), .wrong = map.total, .differing = map.total};
  }
  return result;
}

}  // namespace quantfuzz::harness
