// A fuzz program's side of `quantfuzz fuzz`. A worker writes its counts and failures to the memory that it
// shares with the campaign, and keeps fuzzing after a failure.
#pragma once

#include <chrono>

#include "fuzz/target.h"
#include "harness/campaign/shared_state.h"

namespace quantfuzz::fuzz {

// Kills this process group when the campaign's end of the pipe closes.
void die_with_campaign(int parent_pipe);

class CampaignWorker {
 public:
  CampaignWorker(int shared, std::vector<Subject> subjects, std::uint8_t* counters);

  bool run(std::string_view bytes);
  [[nodiscard]] const Target& target() const { return target_; }

 private:
  void take_slot();
  void note(const Case& input, const Verdict& verdict);
  void publish_reach();

  SharedState shared_;
  bool isolated_;
  Subject subject_;
  Target target_;
  WorkerSlot* slot_ = nullptr;
  Reach reach_;
  std::chrono::steady_clock::time_point next_publication_;
  std::array<std::int64_t, kMaxKinds> next_report_{};
};

}  // namespace quantfuzz::fuzz
