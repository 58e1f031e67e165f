// Sends cases to one subject, counts them, and hands their failures to triage.
#pragma once

#include <vector>

#include "harness/base/stopwatch.h"
#include "harness/triage/triage.h"

namespace quantfuzz::harness {

class CaseLoop {
 public:
  CaseLoop(Subject subject, const RunOptions& options, Report& report);

  Verdict submit(const Case& input);
  // Counts a verdict that was reached some other way. The caller hands its failures to triage().
  void count(const Case& input, const Verdict& verdict);
  // Folds the findings, and adds this subject's summary to the report.
  Summary& finish();

  Judge& judge() { return judge_; }
  Triage& triage() { return triage_; }
  [[nodiscard]] const CaseCounts& cases() const { return summary_.cases; }
  [[nodiscard]] TimelinePoint now() const;

 private:
  Judge judge_;
  Triage triage_;
  Report& report_;
  Summary summary_;
  Reach reach_;
  TilingKeys tiling_keys_;
  Stopwatch stopwatch_;
  std::vector<Case> history_;  // The first call that the subject's process made, then the latest few.
};

}  // namespace quantfuzz::harness
