#include "fuzz/campaign_worker.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

namespace quantfuzz::fuzz {
namespace {

using namespace std::chrono_literals;

// An isolated kernel may crash a thousand times a second, and its reports must not fill the disk.
Subject silenced(Subject subject) {
  subject.prepare = [] {
    const int null = ::open("/dev/null", O_WRONLY | O_CLOEXEC);
    ::dup2(null, STDOUT_FILENO);
    ::dup2(null, STDERR_FILENO);
  };
  return subject;
}

}  // namespace

void die_with_campaign(int lifeline) {
  // libFuzzer's alarm is for the thread that runs the kernel.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([lifeline] {
    char byte = 0;
    while (::read(lifeline, &byte, 1) < 0 && errno == EINTR) {
    }
    ::kill(0, SIGKILL);
  }).detach();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

CampaignWorker::CampaignWorker(int board, std::vector<Subject> subjects, std::uint8_t* counters)
    : board_(board),
      isolated_(board_.orders().isolate),
      subject_(std::move(subjects.at(board_.orders().subject))),
      target_({isolated_ ? silenced(subject_) : subject_},
              {counters,
               {isolated_, std::chrono::duration<double>(board_.orders().timeout)},
               [this](const Subject&, const Case& input, const Verdict& verdict) { note(input, verdict); }}) {
}

void CampaignWorker::take_seat() {
  while (true) {
    for (Seat& seat : board_.seats()) {
      if (pid_t free = 0; !seat.pid.compare_exchange_strong(free, ::getpid())) continue;
      seat_ = &seat;
      return;
    }
    std::this_thread::sleep_for(10ms);
  }
}

bool CampaignWorker::run(std::string_view bytes) {
  if (seat_ == nullptr) take_seat();
  if (board_.orders().stop) {
    // Here libFuzzer is writing no file, so it is a good place to be killed.
    publish_reach();
    seat_->parked = true;
    while (true) ::pause();
  }
  if (board_.orders().isolate && !isolated_) {
    // The kernel may have started threads here, which no fork would keep. libFuzzer starts a new worker.
    publish_reach();
    ::_exit(0);
  }
  seat_->trail.push(bytes);
  seat_->busy = true;
  const bool keep = target_.run(bytes);
  seat_->busy = false;
  if (std::chrono::steady_clock::now() >= next_publication_) publish_reach();
  return keep;
}

void CampaignWorker::note(const Case& input, const Verdict& verdict) {
  WorkCounts& counts = seat_->counts;
  counts.cases.add(verdict);
  counts.elements += verdict.tally;
  if (!verdict.skipped) reach_.add(input, verdict.meaning);
  for (const Failure& failure : verdict.failures) {
    const auto kind = static_cast<std::size_t>(failure.kind);
    const bool settled = (board_.orders().settled >> kind & 1) != 0;
    if (++counts.failures[kind] < next_report_[kind] || settled || seat_->has_report) continue;
    // A kind that triage files under another is reported ever more rarely, in case a second fault hides
    // behind it.
    next_report_[kind] = 8 * counts.failures[kind];
    seat_->reported_kind = failure.kind;
    seat_->reported_trail = seat_->trail;
    seat_->has_report = true;
  }
}

void CampaignWorker::publish_reach() {
  const std::vector<Reach::Row> rows = reach_.rows(subject_);
  for (std::size_t i = 0; i < rows.size(); ++i) seat_->counts.reach.at(i) = rows[i].cases;
  next_publication_ = std::chrono::steady_clock::now() + 250ms;
}

}  // namespace quantfuzz::fuzz
