#pragma once

#include <chrono>
#include <deque>

#include "harness/triage/triage.h"

namespace quantfuzz::harness {

struct RunOptions {
  JudgeOptions judge;
  std::filesystem::path findings_folder;  // If empty, findings are not saved.
  ReplayTerms replay;
  bool shrink = true;
  std::function<void(const Finding&)> on_finding;  // Once for each key, as soon as it is shrunk.
};

// Sends cases to one subject, counts them, and folds their failures into a report's findings.
class CaseLoop {
 public:
  CaseLoop(Subject subject, RunOptions options, Report& report);

  Verdict submit(const Case& input);
  // Counts a verdict that was reached some other way. Its failures are the caller's to report.
  void count(const Case& input, const Verdict& verdict);

  Judge& judge() { return judge_; }
  [[nodiscard]] const CaseCounts& cases() const { return summary_.cases; }
  [[nodiscard]] Summary summary() const;
  [[nodiscard]] TimelinePoint now() const;

 private:
  void record(const Case& input, const Failure& failure);
  void remember(const Case& input);

  RunOptions options_;
  Judge judge_;
  Report& report_;
  Summary summary_;
  Reach reach_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::deque<Case> history_;  // The first call that the subject's process made, then the latest few.
  // Failures that turned out to be of another kind when they were reproduced.
  struct Alias {
    std::string key;
    std::int64_t count = 0;
  };
  std::map<FailureKind, Alias> aliases_;
};

}  // namespace quantfuzz::harness
