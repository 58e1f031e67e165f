#include "harness/campaign/fuzz_round.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include "harness/base/file_io.h"
#include "harness/campaign/programs.h"

namespace quantfuzz::harness {
namespace {

// After this many worker deaths, restarting is too costly, and workers call the kernel in a child process.
constexpr std::int64_t kMaxDeaths = 3;

bool is_alive(const WorkerSlot& slot) { return slot.pid != 0 && ::kill(slot.pid, 0) == 0; }

// A kernel may rightly hold gigabytes. The limit only replaces a worker that would use up the machine's
// memory.
std::int64_t megabytes_for_each(std::int64_t workers) {
  const std::int64_t all = std::int64_t{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE) >> 20;
  return std::max<std::int64_t>(all * 3 / 4 / workers, 2048);
}

}  // namespace

FuzzRound::FuzzRound(FuzzJob& job, const CampaignFolder& folder, std::int64_t workers,
                     std::chrono::duration<double> timeout)
    : job_(job), workers_(workers), shared_(SharedState::create(workers + kMaxDeaths)) {
  const Operator& op = *job.failures.subject().op;
  shared_.control().subject = job.index;
  shared_.control().timeout = timeout.count();
  update_control();

  scratch_ = folder.new_scratch();
  folder.require_writable_corpus(op);
  make_folders(scratch_ / "seeds");
  for (std::size_t i = 0; i < job.seeds.size(); ++i)
    write_new_file(scratch_ / "seeds" / std::to_string(i), job.seeds[i]);
  // An isolated worker detects hangs itself, so libFuzzer's timeout must leave it time to report one.
  const double fuzzer_timeout = std::ceil(timeout.count()) * (shared_.control().isolate ? 4 : 1);
  // libFuzzer starts a new job whenever one ends, which is how a campaign goes on past a crash.
  arguments_ = [=, &op](const std::string& here) -> std::vector<std::string> {
    return {fmt::format("-workers={}", workers),
            "-jobs=1000000",
            fmt::format("-max_len={}", kMaxInputBytes),
            fmt::format("-timeout={:.0f}", fuzzer_timeout),
            fmt::format("-rss_limit_mb={}", megabytes_for_each(workers)),
            "-detect_leaks=0",
            "-close_fd_mask=1",
            "-print_funcs=0",
            "-report_slow_units=1000000",
            here + CampaignFolder::corpus_from_scratch(op),
            here + "seeds"};
  };
  start_workers();
}

void FuzzRound::start_workers() {
  fuzzers_.emplace(fuzz_program(), arguments_, job_.settings, scratch_, shared_.descriptor());
  workers_run_ = true;
}

void FuzzRound::update_control() {
  WorkerControl& control = shared_.control();
  for (std::size_t kind = 0; kind < kFailureKindCount; ++kind) {
    if (job_.failures.finding_of(static_cast<FailureKind>(kind)) != nullptr) control.settled |= 1U << kind;
  }
  control.isolate = job_.deaths >= kMaxDeaths || job_.failures.finding_of(FailureKind::hang) != nullptr;
}

void FuzzRound::take_counts(WorkerSlot& slot) {
  reaped_ += std::exchange(slot.counts, {});
  for (const KindCount& hits : std::exchange(slot.failures, {})) {
    if (hits.count > 0) failures_[kind_named(hits.name.data())] += hits.count;
  }
}

void FuzzRound::take_report(WorkerSlot& slot) {
  if (!slot.has_report) return;
  const FailureKind kind = kind_named(slot.failures[slot.reported_kind].name.data());
  if (job_.failures.finding_of(kind) == nullptr)
    job_.failures.examine(slot.reported_history.inputs(), kind, workers_run_);
  slot.has_report = false;
}

void FuzzRound::reap(WorkerSlot& slot, bool died) {
  take_report(slot);
  if (slot.busy) {
    job_.deaths += died ? 1 : 0;
    update_control();
    // A worker may have been killed from outside, or starved of CPU until it timed out. So unless libFuzzer
    // saved the input as a crash, the death is a finding only if it reproduces.
    const std::vector<std::string> history = slot.history.inputs();
    const bool crashed = died && !history.empty() && fuzzers_->saved_as_crash(history.back());
    if (const auto kind = job_.failures.examine(
            history, crashed ? std::optional(FailureKind::crash) : std::nullopt, workers_run_)) {
      ++reaped_.cases.failed;
      ++failures_[*kind];
    }
  }
  take_counts(slot);
  slot.history = {};
  slot.busy = slot.stopped = false;
  slot.pid = 0;
}

void FuzzRound::poll() {
  try {
    poll_workers();
  } catch (const DeviceMayBeBusy&) {
    stop_workers();
    shared_.control().stop = false;
    update_control();
    start_workers();
  }
}

void FuzzRound::poll_workers() {
  for (WorkerSlot& slot : shared_.slots()) {
    if (slot.pid == 0) continue;
    worker_started_ = true;
    take_report(slot);
    if (!is_alive(slot)) reap(slot, true);
    update_control();
  }
  if (fuzzers_->ended() || (!worker_started_ && fuzzers_->has_started_job(workers_ + kMaxDeaths + 1)))
    throw InputError("{} does not run: {}", fuzz_program().string(), fuzzers_->log_tail());
}

void FuzzRound::stop_workers() {
  using namespace std::chrono_literals;
  shared_.control().stop = true;
  const auto slots = shared_.slots();
  const auto working = [](const WorkerSlot& slot) { return is_alive(slot) && !slot.stopped; };
  for (int waits = 0; waits < 100 && std::ranges::any_of(slots, working); ++waits)
    std::this_thread::sleep_for(5ms);
  std::vector<bool> died(slots.size());
  std::transform(slots.begin(), slots.end(), died.begin(),
                 [](const WorkerSlot& slot) { return !is_alive(slot); });
  fuzzers_->stop();
  workers_run_ = false;
  // A worker that is still busy may be hung or halfway through a crash, so its input is examined too.
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].pid != 0) reap(slots[i], died[i]);
  }
}

void FuzzRound::finish() {
  stop_workers();
  abandon();
}

void FuzzRound::abandon() {
  fuzzers_->stop();
  for (WorkerSlot& slot : shared_.slots()) take_counts(slot);
  job_.counts += reaped_;
  for (const auto& [kind, count] : failures_) job_.failures.add_count(kind, count);
}

WorkCounts FuzzRound::counts() const {
  WorkCounts all = reaped_;
  for (const WorkerSlot& slot : shared_.slots()) all += slot.counts;
  return all;
}

}  // namespace quantfuzz::harness
