// Sends cases to one subject, counts them, and hands their failures to triage.
#pragma once

#include <vector>

#include "harness/base/stopwatch.h"
#include "harness/triage/triage.h"

namespace quantfuzz::harness {

class CaseLoop {
 public:
  CaseLoop(Subject subject, const RunOptions& options, Report& report);

  // With `once`, see Judge::judge_once().
  Verdict submit(const Case& input, bool once = false);
  // For a case that has its verdict already.
  Verdict submit(const Case& input, Verdict verdict);
  // Counts a verdict that was reached some other way. The caller hands its failures to triage().
  void count(const Case& input, const Verdict& verdict);
  // Folds the findings, and adds this subject's summary to the report.
  Summary& finish();

  Judge& judge() { return judge_; }
  DeclineLog& declines() { return declines_; }
  Triage& triage() { return triage_; }
  [[nodiscard]] const CaseCounts& cases() const { return summary_.cases; }
  [[nodiscard]] TimelinePoint now() const;

 private:
  void remember(const Case& input);

  Judge judge_;
  DeclineLog declines_;
  Triage triage_;
  Report& report_;
  Summary summary_;
  Reach reach_;
  TilingKeys tiling_keys_;
  Stopwatch stopwatch_;
  std::size_t firsts_ = 0;     // How many calls at the start of `history_` are there for being first.
  std::vector<Case> history_;  // Of the calls of the subject's process: the first with each pair of dtypes,
                               // then the latest few.
};

}  // namespace quantfuzz::harness
