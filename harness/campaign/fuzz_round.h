// One round of a campaign: libFuzzer's parallel workers all fuzz one subject, and share one corpus folder.
#pragma once

#include <chrono>

#include "harness/campaign/folder.h"
#include "harness/campaign/fuzzer_process_group.h"
#include "harness/campaign/shared_state.h"
#include "harness/campaign/worker_failures.h"

namespace quantfuzz::harness {

// The state that a campaign keeps for one subject from round to round.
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

  // Triages the failures that workers have reported, and the last inputs of workers that have died.
  void poll();
  // Stops the workers, triages their remaining failures, and adds their counts to the job's.
  void finish();
  // Like finish() but without triage, for use after an error or an interrupt.
  void abandon();

  [[nodiscard]] WorkCounts counts() const;
  std::int64_t features() { return fuzzers_->features(); }

 private:
  void start_workers();
  void stop_workers();
  void poll_workers();
  void update_control();
  void take_counts(WorkerSlot& slot);
  void take_report(WorkerSlot& slot);
  void reap(WorkerSlot& slot, bool died);

  FuzzJob& job_;
  std::int64_t workers_;
  std::filesystem::path scratch_;
  FuzzerProcessGroup::Arguments arguments_;
  SharedState shared_;
  std::optional<FuzzerProcessGroup> fuzzers_;
  WorkCounts reaped_;
  std::map<FailureKind, std::int64_t> failures_;
  bool worker_started_ = false;
  bool workers_run_ = false;
};

}  // namespace quantfuzz::harness
