#include "harness/judge/reproducer.h"

namespace quantfuzz::harness {

std::optional<Failure> fails_as(Judge& judge, const Case& input, const Recipe& recipe, FailureKind kind) {
  constexpr int kTriesIfFlaky = 6;
  for (int tries = kind == FailureKind::nondeterministic ? kTriesIfFlaky : 1; tries > 0; --tries) {
    const Verdict verdict = judge.judge(input, recipe);
    if (const Failure* failure = verdict.find(kind)) return *failure;
  }
  return std::nullopt;
}

std::optional<Failure> fails_fresh(Judge& judge, const Case& input, const Recipe& recipe, FailureKind kind,
                                   int times) {
  judge.runner().executor().restart();
  std::optional<Failure> failure = fails_as(judge, input, recipe, kind);
  return failure && times > 1 ? fails_fresh(judge, input, recipe, kind, times - 1) : failure;
}

}  // namespace quantfuzz::harness
