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
constexpr std::int64_t kMostDeaths = 3;

bool is_alive(const Seat& seat) { return seat.pid != 0 && ::kill(seat.pid, 0) == 0; }

}  // namespace

Shift::Shift(Assignment& assignment, const CampaignFolder& folder, std::int64_t jobs,
             std::chrono::duration<double> timeout)
    : assignment_(assignment), jobs_(jobs), board_(Board::create(jobs + kMostDeaths)) {
  const Operator& op = *assignment.inquest.subject().op;
  board_.orders().subject = assignment.index;
  board_.orders().timeout = timeout.count();
  give_orders();

  const fs::path scratch = folder.new_scratch();
  make_folders(folder.corpus(op));
  make_folders(scratch / "seeds");
  for (std::size_t i = 0; i < assignment.seeds.size(); ++i) {
    if (!(std::ofstream(scratch / "seeds" / std::to_string(i)) << assignment.seeds[i] << std::flush))
      throw InputError(fmt::format("cannot write in {}: {}", scratch.string(), std::strerror(errno)));
  }
  // An isolated worker keeps the time itself, and needs longer than that to say so.
  const double patience = std::ceil(timeout.count()) * (board_.orders().isolate ? 4 : 1);
  // libFuzzer starts a new job whenever one ends, which is how a campaign goes on past a crash.
  fleet_.emplace(fuzz_program(op),
                 std::vector<std::string>{fmt::format("-workers={}", jobs), "-jobs=1000000",
                                          fmt::format("-max_len={}", kMostInputBytes),
                                          fmt::format("-timeout={:.0f}", patience), "-detect_leaks=0",
                                          "-close_fd_mask=1", "-print_funcs=0", "-report_slow_units=1000000",
                                          CampaignFolder::corpus_from_scratch(op), "seeds"},
                 assignment.settings, scratch, board_.descriptor());
}

void Shift::give_orders() {
  Orders& orders = board_.orders();
  orders.settled = assignment_.inquest.settled_kinds();
  orders.isolate =
      assignment_.deaths >= kMostDeaths || (orders.settled >> static_cast<int>(FailureKind::hang) & 1) != 0;
}

void Shift::hear_report(Seat& seat) {
  if (!seat.has_report) return;
  if ((assignment_.inquest.settled_kinds() >> static_cast<int>(seat.reported_kind) & 1) == 0)
    assignment_.inquest.examine(seat.reported_trail.inputs(), seat.reported_kind);
  seat.has_report = false;
}

void Shift::bury(Seat& seat, bool died) {
  hear_report(seat);
  if (seat.busy) {
    assignment_.deaths += died ? 1 : 0;
    give_orders();
    // A worker that was killed from outside, or starved until it timed out, is no finding unless it happens
    // again.
    const std::vector<std::string> trail = seat.trail.inputs();
    const bool crashed = died && !trail.empty() && fleet_->blames(trail.back());
    if (const auto kind =
            assignment_.inquest.examine(trail, crashed ? std::optional(FailureKind::crash) : std::nullopt)) {
      ++buried_.cases.failed;
      ++buried_.failures[static_cast<std::size_t>(*kind)];
    }
  }
  buried_ += seat.counts;
  seat.counts = {};
  seat.trail = {};
  seat.busy = seat.parked = false;
  seat.pid = 0;
}

void Shift::poll() {
  for (Seat& seat : board_.seats()) {
    if (seat.pid == 0) continue;
    seated_ = true;
    hear_report(seat);
    if (!is_alive(seat)) bury(seat, true);
    give_orders();
  }
  if (fleet_->ended() || (!seated_ && fleet_->has_started_job(jobs_ + kMostDeaths + 1))) {
    throw InputError(fmt::format("{} does not run: {}",
                                 fuzz_program(*assignment_.inquest.subject().op).string(),
                                 fleet_->last_words()));
  }
}

void Shift::finish() {
  using namespace std::chrono_literals;
  board_.orders().stop = true;
  const auto seats = board_.seats();
  const auto working = [](const Seat& seat) { return is_alive(seat) && !seat.parked; };
  for (int waits = 0; waits < 100 && std::any_of(seats.begin(), seats.end(), working); ++waits)
    std::this_thread::sleep_for(5ms);
  std::vector<bool> died(seats.size());
  std::transform(seats.begin(), seats.end(), died.begin(), [](const Seat& seat) { return !is_alive(seat); });
  fleet_->stop();
  // One that is still busy may be hung, or halfway through a crash.
  for (std::size_t i = 0; i < seats.size(); ++i) {
    if (seats[i].pid != 0) bury(seats[i], died[i]);
  }
  abandon();
}

void Shift::abandon() {
  fleet_->stop();
  const WorkCounts all = counts();
  assignment_.counts += all;
  assignment_.inquest.add_counts(all.failures);
}

WorkCounts Shift::counts() const {
  WorkCounts all = buried_;
  for (const Seat& seat : board_.seats()) all += seat.counts;
  return all;
}

}  // namespace quantfuzz::harness
