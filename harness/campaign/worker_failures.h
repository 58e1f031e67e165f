// Hands what a campaign's workers met to triage, for one subject. It asks the whole judge again, in a new
// process, so that a mismatch, a crash, a sanitizer's report and a time-out all get the key that `replay`
// would give them.
#pragma once

#include <map>

#include "harness/triage/triage.h"

namespace quantfuzz::harness {

class WorkerFailures {
 public:
  // The subject is silenced, because shrinking a crash makes a sanitizer report it hundreds of times.
  WorkerFailures(const Subject& subject, const RunOptions& options, Report& report)
      : report_(report), judge_(silenced(subject), options.judge), triage_(options, report) {}

  // A finding of an earlier run. Returns whether it still fails; if so it is in the report, with a count of
  // 0.
  bool reopen(const std::filesystem::path& file, const Case& input);
  // `history` ends with the input in question. With `seen`, a worker saw it fail so, and it is a finding even
  // if it never fails again. Returns the kind of its finding, if it is one.
  std::optional<FailureKind> examine(const std::vector<std::string>& history,
                                     std::optional<FailureKind> seen);
  // Adds failures that workers counted to the finding that they belong to.
  void add_count(FailureKind kind, std::int64_t count);

  [[nodiscard]] Finding* finding_of(FailureKind kind) const {
    return report_.find(finding_key(*subject().op, kind));
  }
  [[nodiscard]] const Subject& subject() const { return judge_.subject(); }
  Triage& triage() { return triage_; }

 private:
  Verdict judge_afresh(const Case& input, int tries);

  Report& report_;
  Judge judge_;
  Triage triage_;
  std::map<FailureKind, FailureKind> aliases_;  // What a worker's failure turned out to be.
};

}  // namespace quantfuzz::harness
