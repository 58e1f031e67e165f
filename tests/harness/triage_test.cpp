// The shrinker's order, cache and budget, and the folding of findings by their cause.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "harness/base/subprocess.h"
#include "harness/generate/case_stream.h"
#include "harness/shrink/order.h"
#include "harness/shrink/search.h"
#include "harness/subject/ports.h"
#include "harness/triage/triage.h"
#include "oracle/registry.h"
#include "tests/harness/planted.h"

namespace quantfuzz::harness {
namespace {

// The first generated case of a hundred elements or more that fails.
Reproducer large_failure(Judge& judge) {
  CaseStream stream(judge.subject(), {.sizes = Sizes::small});
  while (true) {
    const Case input = stream.next_generated().value();
    if (input.x().count() < 100) continue;
    if (const Verdict verdict = judge.judge(input); !verdict.failures.empty())
      return {input, verdict.failures.front()};
  }
}

TEST(Shrinker, OrderIsTotalAndTransitive) {
  for (const Subject& port : port_subjects()) {
    CaseStream stream(port, {.sizes = Sizes::small});
    std::vector<Case> cases;
    while (cases.size() < 40) {
      const Case input = stream.next_generated().value();
      cases.push_back(input);
      // Add a copy that differs only in the values of x.
      cases.emplace_back(input).inputs.x() = input.x().with_repeated_bits(Bits{0, cases.size() % 8});
    }
    std::ranges::sort(cases, is_simpler);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      for (std::size_t j = i; j < cases.size(); ++j) {
        EXPECT_FALSE(is_simpler(cases[j], cases[i]));
        EXPECT_EQ(is_simpler(cases[i], cases[j]), identity_of(cases[i]) != identity_of(cases[j]));
      }
    }
  }
}

TEST(Shrinker, TriesOnlySimplerCasesAndNoneTwice) {
  Judge judge(planted_subject(Planted::tail_converts_before_clamp));
  const Reproducer start = large_failure(judge);
  std::vector<Case> tried;
  Case best = start.input;
  Search(start, [&](const Case& candidate) {
    EXPECT_TRUE(is_simpler(candidate, best));
    EXPECT_EQ(std::ranges::count(tried, identity_of(candidate), identity_of), 0);
    tried.push_back(candidate);
    auto failure = fails_as(judge, candidate, {}, start.failure.kind);
    if (failure) best = candidate;
    return failure;
  }).run();
  EXPECT_EQ(best.x().count(), 5);
}

TEST(Shrinker, SaysWhatCutItShort) {
  Judge judge(planted_subject(Planted::tail_converts_before_clamp));
  const Reproducer start = large_failure(judge);
  const Reproducer whole = shrink(judge, start, {});
  const Reproducer part = shrink(judge, start, {}, {.calls = 20});
  EXPECT_EQ(whole.cut_short, "");
  EXPECT_EQ(part.cut_short, "calls");
  EXPECT_TRUE(is_simpler(whole.input, part.input));
  EXPECT_TRUE(fails_fresh(judge, part.input, {}, start.failure.kind));
  EXPECT_EQ(shrink(judge, start, {}, {.time = std::chrono::seconds(-1)}).cut_short, "time");
}

TEST(Shrinker, KeepsItsWorker) {
  static int forks = 0;
  Judge judge(planted_subject(Planted::truncates));
  const Reproducer start = large_failure(judge);
  const ForkHooks before = std::exchange(fork_hooks, {.before = [] { ++forks; }});
  EXPECT_EQ(shrink(judge, start, {}).input.x().count(), 1);
  fork_hooks = before;
  EXPECT_EQ(forks, 1);  // The only fork confirms the shrunk case in a fresh worker.
}

TEST(Shrinker, ResultDoesNotDependOnTheCandidatesBeforeIt) {
  // A stateful kernel: it truncates in the first case of 20 elements or more, and in every call after that.
  Subject subject = planted_subject(Planted::nothing);
  subject.variants[0].run = [right = subject.variants[0].run,
                             wrong = planted_subject(Planted::truncates).variants[0].run,
                             corrupted = false](const qf2_call& call) mutable {
    corrupted |= qf2_input(&call, "x")->count >= 20;
    return corrupted ? wrong(call) : right(call);
  };
  Judge judge(subject);
  const Reproducer shrunk = shrink(judge, large_failure(judge), {});
  EXPECT_TRUE(fails_fresh(judge, shrunk.input, {}, shrunk.failure.kind));
  EXPECT_THAT(shrunk.input.x().count(), testing::AllOf(testing::Ge(20), testing::Lt(40)));
}

Finding finding_with(const char* op, FailureKind kind, std::int64_t count, Cause cause) {
  Finding finding{.key = finding_key(*find_operator(op), kind),
                  .count = count,
                  .lines = {"wrong"},
                  .causes = {std::move(cause)}};
  finding.input.op = find_operator(op);
  return finding;
}

TEST(Triage, FoldsByTheIdOfAConfirmedCauseWithinOneOperator) {
  Report report;
  Triage triage({}, report);
  report.findings = {finding_with("quantize", FailureKind::rounding, 1, {"a", "words", true}),
                     finding_with("quantize", FailureKind::nan, 2, {"b", "words", true}),
                     finding_with("quantize", FailureKind::value, 4, {"a", "other words", true}),
                     finding_with("quantize", FailureKind::subnormal, 8, {"a", "words", false}),
                     finding_with("antiquant", FailureKind::value, 16, {"a", "words", true})};
  report.findings[0].other_files = report.findings[2].other_files = {"both.json"};
  triage.fold();
  ASSERT_EQ(report.findings.size(), 4);
  EXPECT_EQ(report.findings[0].key, "quantize/value");
  EXPECT_EQ(report.findings[0].count, 5);
  EXPECT_THAT(report.findings[0].other_keys, testing::ElementsAre("quantize/rounding"));
  EXPECT_THAT(report.findings[0].other_files, testing::ElementsAre("both.json"));
}

}  // namespace
}  // namespace quantfuzz::harness
