// One stretch of a campaign: all jobs on one subject, in libFuzzer's parallel mode, sharing one corpus
// folder.
#pragma once

#include <chrono>

#include "harness/campaign/folder.h"
#include "harness/campaign/fuzzer_process_group.h"
#include "harness/campaign/shared_state.h"
#include "harness/campaign/worker_failures.h"

namespace quantfuzz::harness {

// One subject's part of a campaign, from shift to shift.
struct FuzzJob {
  FuzzJob(const Subject& subject, std::size_t place, const RunOptions& options, Report& report)
      : failures(subject, options, report), index(place) {}

  WorkerFailures failures;
  std::size_t index;  // Among the subjects of its operator.
  ProgramSettings settings;
  std::vector<std::string> seeds;
  WorkCounts counts;
  std::int64_t deaths = 0;
  double seconds = 0;
};

class FuzzRound {
 public:
  FuzzRound(FuzzJob& job, const CampaignFolder& folder, std::int64_t workers,
            std::chrono::duration<double> timeout);

  // Looks into what the workers have reported, and into those that have died.
  void poll();
  // Stops the workers, looks into what they leave, and adds their counts to the assignment's.
  void finish();
  // The same without looking into anything, for when that has failed or been interrupted.
  void abandon();

  [[nodiscard]] WorkCounts counts() const;
  std::int64_t features() { return fuzzers_->features(); }

 private:
  void update_control();
  void take_counts(WorkerSlot& slot);
  void take_report(WorkerSlot& slot);
  void reap(WorkerSlot& slot, bool died);

  FuzzJob& job_;
  std::int64_t workers_;
  SharedState shared_;
  std::optional<FuzzerProcessGroup> fuzzers_;
  WorkCounts reaped_;
  std::map<FailureKind, std::int64_t> failures_;
  bool worker_started_ = false;
};

}  // namespace quantfuzz::harness
