#include "harness/campaign/fuzz_round.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "harness/campaign/programs.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

// After this many, a subject's crashes are too common to restart a worker for each.
constexpr std::int64_t kMaxDeaths = 3;

bool is_alive(const WorkerSlot& slot) { return slot.pid != 0 && ::kill(slot.pid, 0) == 0; }

}  // namespace

FuzzRound::FuzzRound(FuzzJob& job, const CampaignFolder& folder, std::int64_t workers,
                     std::chrono::duration<double> timeout)
    : job_(job), workers_(workers), shared_(SharedState::create(workers + kMaxDeaths)) {
  const Operator& op = *job.failures.subject().op;
  shared_.control().subject = job.index;
  shared_.control().timeout = timeout.count();
  update_control();

  const fs::path scratch = folder.new_scratch();
  make_folders(folder.corpus(op));
  make_folders(scratch / "seeds");
  for (std::size_t i = 0; i < job.seeds.size(); ++i) {
    if (!(std::ofstream(scratch / "seeds" / std::to_string(i)) << job.seeds[i] << std::flush))
      throw InputError(fmt::format("cannot write in {}: {}", scratch.string(), std::strerror(errno)));
  }
  // An isolated worker keeps the time itself, and needs longer than that to say so.
  const double fuzzer_timeout = std::ceil(timeout.count()) * (shared_.control().isolate ? 4 : 1);
  // libFuzzer starts a new job whenever one ends, which is how a campaign goes on past a crash.
  fuzzers_.emplace(
      fuzz_program(op),
      std::vector<std::string>{
          fmt::format("-workers={}", workers), "-jobs=1000000", fmt::format("-max_len={}", kMaxInputBytes),
          fmt::format("-timeout={:.0f}", fuzzer_timeout), "-detect_leaks=0", "-close_fd_mask=1",
          "-print_funcs=0", "-report_slow_units=1000000", CampaignFolder::corpus_from_scratch(op), "seeds"},
      job.settings, scratch, shared_.descriptor());
}

void FuzzRound::update_control() {
  WorkerControl& control = shared_.control();
  control.settled = job_.failures.settled_kinds();
  control.isolate =
      job_.deaths >= kMaxDeaths || (control.settled >> static_cast<int>(FailureKind::hang) & 1) != 0;
}

void FuzzRound::take_report(WorkerSlot& slot) {
  if (!slot.has_report) return;
  if ((job_.failures.settled_kinds() >> static_cast<int>(slot.reported_kind) & 1) == 0)
    job_.failures.examine(slot.reported_history.inputs(), slot.reported_kind);
  slot.has_report = false;
}

void FuzzRound::reap(WorkerSlot& slot, bool died) {
  take_report(slot);
  if (slot.busy) {
    job_.deaths += died ? 1 : 0;
    update_control();
    // A worker that was killed from outside, or starved until it timed out, is no finding unless it happens
    // again.
    const std::vector<std::string> history = slot.history.inputs();
    const bool crashed = died && !history.empty() && fuzzers_->blames(history.back());
    if (const auto kind =
            job_.failures.examine(history, crashed ? std::optional(FailureKind::crash) : std::nullopt)) {
      ++reaped_.cases.failed;
      ++reaped_.failures[static_cast<std::size_t>(*kind)];
    }
  }
  reaped_ += slot.counts;
  slot.counts = {};
  slot.history = {};
  slot.busy = slot.parked = false;
  slot.pid = 0;
}

void FuzzRound::poll() {
  for (WorkerSlot& slot : shared_.slots()) {
    if (slot.pid == 0) continue;
    worker_started_ = true;
    take_report(slot);
    if (!is_alive(slot)) reap(slot, true);
    update_control();
  }
  if (fuzzers_->ended() || (!worker_started_ && fuzzers_->has_started_job(workers_ + kMaxDeaths + 1))) {
    throw InputError(fmt::format("{} does not run: {}", fuzz_program(*job_.failures.subject().op).string(),
                                 fuzzers_->log_tail()));
  }
}

void FuzzRound::finish() {
  using namespace std::chrono_literals;
  shared_.control().stop = true;
  const auto slots = shared_.slots();
  const auto working = [](const WorkerSlot& slot) { return is_alive(slot) && !slot.parked; };
  for (int waits = 0; waits < 100 && std::any_of(slots.begin(), slots.end(), working); ++waits)
    std::this_thread::sleep_for(5ms);
  std::vector<bool> died(slots.size());
  std::transform(slots.begin(), slots.end(), died.begin(),
                 [](const WorkerSlot& slot) { return !is_alive(slot); });
  fuzzers_->stop();
  // One that is still busy may be hung, or halfway through a crash.
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].pid != 0) reap(slots[i], died[i]);
  }
  abandon();
}

void FuzzRound::abandon() {
  fuzzers_->stop();
  const WorkCounts all = counts();
  job_.counts += all;
  job_.failures.add_counts(all.failures);
}

WorkCounts FuzzRound::counts() const {
  WorkCounts all = reaped_;
  for (const WorkerSlot& slot : shared_.slots()) all += slot.counts;
  return all;
}

}  // namespace quantfuzz::harness
