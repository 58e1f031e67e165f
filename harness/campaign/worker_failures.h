// Turns what workers met into findings, for one subject. It asks the whole judge again, in a fresh process,
// so that a mismatch, a crash, a sanitizer's report and a time-out all get the key that `replay` would give
// them.
#pragma once

#include "harness/campaign/folder.h"
#include "harness/campaign/shared_state.h"
#include "harness/triage/case_loop.h"

namespace quantfuzz::harness {

class WorkerFailures {
 public:
  WorkerFailures(Subject subject, const RunOptions& options, CampaignFolder& folder, Report& report)
      : options_(options), folder_(folder), report_(report), judge_(std::move(subject), options.judge) {}

  // A finding of an earlier run. Returns whether it still fails; if so it is in the report.
  bool reopen(const std::filesystem::path& file, const Case& input);

  // `trail` ends with the input in question. With `seen`, a worker saw it fail so, and it is a finding even
  // if it never fails again. Returns the kind of its failure, if it is one.
  std::optional<FailureKind> examine(const std::vector<std::string>& history,
                                     std::optional<FailureKind> seen);

  // Adds the failures that workers counted to the findings that they belong to.
  void add_counts(const KindCounts& failures);
  [[nodiscard]] std::uint32_t settled_kinds() const;
  [[nodiscard]] const Subject& subject() const { return judge_.subject(); }

 private:
  FailureKind record(const Case& input, const Failure& failure, const std::vector<Case>& earlier_calls);
  [[nodiscard]] Finding* finding_of(FailureKind kind) const;

  const RunOptions& options_;
  CampaignFolder& folder_;
  Report& report_;
  Judge judge_;
  std::map<FailureKind, FailureKind> aliases_;  // What a worker's failure turned out to be.
  std::map<FailureKind, bool>
      counted_once_;  // A new finding counts its own case, which a worker counted too.
};

}  // namespace quantfuzz::harness
