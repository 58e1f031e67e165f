#include "fuzz/campaign_worker.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

namespace quantfuzz::fuzz {
namespace {

using namespace std::chrono_literals;

}  // namespace

void die_with_campaign(int parent_pipe) {
  // The new thread blocks all signals, so libFuzzer's timeout alarm reaches the thread that runs the kernel.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([parent_pipe] {
    char byte = 0;
    while (::read(parent_pipe, &byte, 1) < 0 && errno == EINTR) {
    }
    ::kill(0, SIGKILL);
  }).detach();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

CampaignWorker::CampaignWorker(int shared, std::vector<Subject> subjects, std::uint8_t* counters)
    : shared_(shared),
      isolated_(shared_.control().isolate),
      subject_(std::move(subjects.at(shared_.control().subject))),
      target_({isolated_ ? silenced(subject_) : subject_},
              {counters,
               {isolated_, std::chrono::duration<double>(shared_.control().timeout)},
               [this](const Subject&, const Case& input, const Verdict& verdict) { note(input, verdict); }}) {
}

void CampaignWorker::take_slot() {
  while (true) {
    for (WorkerSlot& slot : shared_.slots()) {
      if (pid_t free = 0; !slot.pid.compare_exchange_strong(free, ::getpid())) continue;
      slot_ = &slot;
      return;
    }
    std::this_thread::sleep_for(10ms);
  }
}

bool CampaignWorker::run(std::string_view bytes) {
  if (slot_ == nullptr) take_slot();
  if (shared_.control().stop) {
    // Wait here to be killed: libFuzzer writes no file during this callback, so none is left truncated.
    publish_reach();
    slot_->stopped = true;
    while (true) ::pause();
  }
  if (shared_.control().isolate && !isolated_) {
    // Isolation needs a new process, because the kernel may have started threads in this one and a fork would
    // lose them. libFuzzer starts a new worker when this one exits.
    publish_reach();
    ::_exit(0);
  }
  slot_->history.push(bytes);
  slot_->busy = true;
  const bool keep = target_.run(bytes);
  slot_->busy = false;
  if (std::chrono::steady_clock::now() >= next_publication_) publish_reach();
  return keep;
}

void CampaignWorker::note(const Case& input, const Verdict& verdict) {
  WorkCounts& counts = slot_->counts;
  counts.cases.add(verdict);
  counts.elements += verdict.tally;
  if (!verdict.skipped) reach_.add(input, verdict.features);
  if (verdict.split.tiling_key) counts.tiling_keys.add(*verdict.split.tiling_key);
  for (const Failure& failure : verdict.failures) {
    const auto kind = static_cast<std::size_t>(failure.kind);
    KindCount& hits = slot_->failures[kind];
    if (hits.count == 0) name(failure.kind).copy(hits.name.data(), hits.name.size() - 1);
    const bool settled = kind < kFailureKindCount && (shared_.control().settled >> kind & 1) != 0;
    if (++hits.count < next_report_[kind] || settled || slot_->has_report) continue;
    // A kind that reproduces as another kind never gets a finding of its own. Reproducing is slow, so report
    // only the 1st, 8th, 64th... hit: often enough to notice a second bug with the same symptom.
    next_report_[kind] = 8 * hits.count;
    slot_->reported_kind = kind;
    slot_->reported_history = slot_->history;
    slot_->has_report = true;
  }
}

void CampaignWorker::publish_reach() {
  const std::vector<Reach::Row> rows = reach_.rows(subject_);
  for (std::size_t i = 0; i < rows.size(); ++i) slot_->counts.reach.at(i) = rows[i].cases;
  slot_->counts.declines = target_.declines();
  next_publication_ = std::chrono::steady_clock::now() + 250ms;
}

}  // namespace quantfuzz::fuzz
