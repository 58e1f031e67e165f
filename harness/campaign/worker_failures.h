// Passes the failures that workers saw in one subject to triage. Each input is judged again with every check,
// in a new process, so mismatches, crashes, sanitizer reports and timeouts get the key that `replay` gives.
#pragma once

#include <map>

#include "harness/triage/triage.h"

namespace quantfuzz::harness {

// A kernel may hold a device that only one process can open.
struct DeviceMayBeBusy {};

class WorkerFailures {
 public:
  // The subject is silenced, because shrinking a crash makes a sanitizer report it hundreds of times.
  WorkerFailures(const Subject& subject, const RunOptions& options, Report& report)
      : report_(report), judge_(silenced(subject), options.judge), triage_(options, report) {}

  // Replays an earlier run's finding. If it still fails, adds it to the report with count 0 and returns true.
  bool reopen(const std::filesystem::path& file, const Case& input, std::string_view key);
  // Judges the last input of `history` again, and returns the kind of its finding, if any. `seen` is the kind
  // that a worker saw: unless it is a hang or a valid refusal, it is a finding even if it does not reproduce.
  // Throws DeviceMayBeBusy if `workers_run` and the kernel now reports an error of its own instead.
  std::optional<FailureKind> examine(const std::vector<std::string>& history, std::optional<FailureKind> seen,
                                     bool workers_run);
  // Adds failures that workers counted to the finding that they belong to.
  void add_count(FailureKind kind, std::int64_t count);

  [[nodiscard]] Finding* finding_of(FailureKind kind) const {
    return report_.find(finding_key(*subject().op, kind), subject().owner);
  }
  [[nodiscard]] const Subject& subject() const { return judge_.subject(); }
  Triage& triage() { return triage_; }

 private:
  Report& report_;
  Judge judge_;
  Triage triage_;
  std::map<FailureKind, FailureKind> aliases_;  // The kind a worker saw -> the kind it reproduced as.
};

}  // namespace quantfuzz::harness
