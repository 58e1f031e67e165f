// One stretch of a campaign: all jobs on one subject, in libFuzzer's parallel mode, sharing one corpus
// folder.
#pragma once

#include <chrono>

#include "harness/campaign/fuzzer_process_group.h"
#include "harness/campaign/worker_failures.h"

namespace quantfuzz::harness {

// One subject's part of a campaign, from shift to shift.
struct Assignment {
  Assignment(Subject subject, std::size_t place, const SessionOptions& options, CampaignFolder& folder,
             Report& report)
      : inquest(std::move(subject), options, folder, report), index(place) {}

  Inquest inquest;
  std::size_t index;  // Among the subjects of its operator.
  ProgramSettings settings;
  std::vector<std::string> seeds;
  WorkCounts counts;
  std::int64_t deaths = 0;
  double seconds = 0;
};

class Shift {
 public:
  Shift(Assignment& assignment, const CampaignFolder& folder, std::int64_t jobs,
        std::chrono::duration<double> timeout);

  // Looks into what the workers have reported, and into those that have died.
  void poll();
  // Stops the workers, looks into what they leave, and adds their counts to the assignment's.
  void finish();
  // The same without looking into anything, for when that has failed or been interrupted.
  void abandon();

  [[nodiscard]] WorkCounts counts() const;
  std::int64_t features() { return fleet_->features(); }

 private:
  void give_orders();
  void hear_report(Seat& seat);
  void bury(Seat& seat, bool died);

  Assignment& assignment_;
  std::int64_t jobs_;
  Board board_;
  std::optional<Fleet> fleet_;
  WorkCounts buried_;
  bool seated_ = false;
};

}  // namespace quantfuzz::harness
