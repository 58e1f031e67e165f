#include "harness/judge/reproducer.h"

#include "harness/base/interrupt.h"
#include "harness/base/stopwatch.h"

namespace quantfuzz::harness {

Verdict judge_afresh(Judge& judge, const Case& input, const Recipe& recipe, int tries,
                     std::chrono::duration<double> time) {
  // Some faults depend on the process, such as on its addresses, and show in none of its calls or in all.
  constexpr int kTriesInOneProcess = 50;
  const Stopwatch stopwatch;
  judge.runner().reset_timeout();
  for (int done = 0;; throw_if_interrupted()) {
    const bool restart_is_cheap = judge.runner().warm_up() < time / 100;
    if (done == 0 || (done % kTriesInOneProcess == 0 && restart_is_cheap))
      judge.runner().executor().restart();
    Verdict verdict = judge.judge(input, recipe);
    if (done++ > 0 && !verdict.failures.empty()) {
      verdict.failures.erase(verdict.failures.begin() + 1, verdict.failures.end());
      verdict.failures.front().kind = FailureKind::nondeterministic;
    }
    if (!verdict.passed() || done >= tries || stopwatch.seconds() > time.count()) return verdict;
  }
}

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
