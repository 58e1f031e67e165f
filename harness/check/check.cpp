#include "harness/check/check.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/interrupt.h"
#include "harness/check/schedule.h"
#include "harness/finding/conclusion.h"

namespace quantfuzz::harness {
namespace {

std::string why_nothing_was_proved(const Summary& summary) {
  if (summary.cases.passed + summary.cases.skipped == 0)
    return "no case fits both what the kernel supports and what was asked for";
  if (summary.elements.checked > 0) return "every element was saturated";
  return summary.elements.unspecified > 0 ? "the recipe specifies none of the elements"
                                          : "every case with elements was skipped";
}

// A check's time limit. The first case is free, since the kernel may warm up in it.
class TimeLimit {
 public:
  explicit TimeLimit(double seconds) : seconds_(seconds) {}

  // Call it after each case.
  bool is_up(const CaseCounts& cases) {
    constexpr double kMaxOverrun = 1;
    if (!started_) stopwatch_ = {};
    started_ = cases.compared + cases.failed > 0 || cases.all() >= kMinCasesInPass;
    if (share_used() < 1) return false;
    // A short limit on a busy machine must not leave too few cases for a pass.
    if (!overrun_) overrun_.emplace();
    return cases.judged() >= kMinCasesInPass || overrun_->seconds() > kMaxOverrun;
  }
  [[nodiscard]] double share_used() const { return stopwatch_.seconds() / seconds_; }

 private:
  double seconds_;
  bool started_ = false;
  Stopwatch stopwatch_;
  std::optional<Stopwatch> overrun_;
};

class Checker {
 public:
  Checker(Subject subject, const CheckOptions& options, Report& report)
      : options_(options),
        report_(report),
        loop_(std::move(subject), with_time_limit(options), report),
        schedule_(loop_, options, [this](const Case& input) { return submit(input); }) {
    if (options.seconds) limit_.emplace(*options.seconds);
  }

  Summary run() {
    const std::size_t earlier_findings = report_.findings.size();
    try {
      send_cases();
      loop_.declines().recheck(loop_.judge().runner());
      loop_.triage().fold();
      if (!options_.stop_at_first_finding && loop_.triage().has_time_for(300, loop_.judge())) {
        note_other_recipe(loop_.judge().runner(), std::span(report_.findings).subspan(earlier_findings),
                          options_.seed, [&] { return schedule_.same_cases(); });
      }
    } catch (const Interrupted&) {
      report_.interrupted = true;
    }
    report_.timeline.push_back(loop_.now());
    Summary& summary = loop_.finish();
    summary.directed_share = schedule_.directed_share();
    if (options_.sizes == Sizes::small)
      limit_claims(summary.reach, loop_.judge().subject().narrowed(kSmallCases));
    return summary;
  }

 private:
  struct Stop {};

  static RunOptions with_time_limit(const CheckOptions& options) {
    RunOptions run = options.run;
    run.seconds = options.seconds;
    return run;
  }

  void send_cases() {
    try {
      schedule_.run();
    } catch (const Stop&) {
      return;
    }
  }

  Verdict submit(const Case& input) {
    constexpr std::int64_t kMaxHangsWithoutResult = 8;
    throw_if_interrupted();
    Verdict verdict = loop_.submit(input);
    // Record a point only when coverage or the number of findings changes, to keep the timeline short.
    if (TimelinePoint point = loop_.now();
        point.reached != last_.reached || point.findings != last_.findings) {
      report_.timeline.push_back(point);
      last_ = std::move(point);
    }
    const CaseCounts& cases = loop_.cases();
    if ((limit_ && limit_->is_up(cases)) || (options_.stop_at_first_finding && cases.failed > 0) ||
        (loop_.judge().runner().only_hangs() && cases.failed >= kMaxHangsWithoutResult))
      throw Stop{};
    if (options_.on_progress)
      options_.on_progress(cases, std::min(limit_ ? limit_->share_used() : schedule_.share_done(), 1.0));
    return verdict;
  }

  const CheckOptions& options_;
  Report& report_;
  CaseLoop loop_;
  Schedule schedule_;
  std::optional<TimeLimit> limit_;
  TimelinePoint last_;
};

}  // namespace

void check(Subject subject, const CheckOptions& options, Report& report) {
  const Summary summary = Checker(std::move(subject), options, report).run();
  if (summary.cases.failed == 0 && summary.elements.proves_nothing() && !report.interrupted) {
    report.errors.push_back(
        fmt::format("{}: nothing was checked: {}", summary.label(), why_nothing_was_proved(summary)));
  }
}

}  // namespace quantfuzz::harness
