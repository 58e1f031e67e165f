// Compares outputs with the oracle, element by element, with no tolerance and in constant memory.
#pragma once

#include <functional>
#include <set>

#include "harness/files/case_file.h"
#include "harness/judge/verdict.h"

namespace quantfuzz::harness {

struct Comparison {
  std::vector<Mismatch> mismatches;        // The first of each kind, confirmed by the exact tier.
  std::array<ErrorMap, kMaxOutputs> maps;  // By the output's number.
  Tally tally;
  std::set<std::int64_t> wrong_tiles;  // Of a call with a block: the first whose scale or offset is wrong.
};

// The kind for a wrong element that a cause which the user knows of explains; otherwise nothing.
using KnownCause =
    std::function<std::optional<FailureKind>(const Call&, const Recipe&, Evaluator&, const Mismatch&)>;

struct CompareOptions {
  Tier tier = Tier::fast;
  Features* features = nullptr;
  std::function<void(std::int64_t done)> progress;  // Called every million elements or so.
  KnownCause known_cause;
};

// `call` is not refused, and `outputs` have the right dtypes and shapes. Each output is judged from the
// earlier ones that the kernel returned, so that one wrong scale is one wrong element.
Comparison compare(const Call& call, const Recipe& recipe, const Outputs& outputs,
                   const CompareOptions& options = {});

// Makes a Failure from a mismatch, without calling the kernel again to diagnose it.
Failure failure_of(const Mismatch& mismatch, const Comparison& comparison, const Outputs& outputs,
                   std::string subject);

// What is wrong, if anything, with refusing a call for `got` (or accepting it, if that is ok).
std::optional<Failure> compare_refusal(const Refusal& expected, Reason got,
                                       std::optional<std::int64_t> position, bool reason_counts);

// Judges an outcome from a file: a dump, or an `expect`.
Verdict judge_outcome(const Case& input, const Recipe& recipe, const Outcome& outcome,
                      const std::string& subject, CompareOptions options = {});

}  // namespace quantfuzz::harness
