#include "harness/check/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/base/interrupt.h"
#include "harness/case/halves.h"
#include "harness/case/spelling.h"
#include "harness/check/schedule.h"
#include "harness/finding/conclusion.h"
#include "harness/identify/sides.h"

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

// Thrown in a run with several jobs when a result depends on which calls its process has made.
struct NeedsOneJob {};

class Checker {
 public:
  Checker(Subject subject, const CheckOptions& options, Report& report)
      : options_(options),
        report_(report),
        loop_(std::move(subject), run_options(options), report),
        schedule_(loop_, options, std::bind_front(&Checker::submit, this)) {
    if (options.seconds) limit_.emplace(*options.seconds);
  }

  Summary run() {
    const std::size_t earlier_findings = report_.findings.size();
    try {
      send_cases();
      loop_.declines().recheck(loop_.judge().runner());
      loop_.triage().fold();
      if (!options_.stop_at_first_finding && loop_.triage().has_time_for(300, loop_.judge())) {
        const std::span findings = std::span(report_.findings).subspan(earlier_findings);
        Runner& runner = loop_.judge().runner();
        note_other_recipe(runner, findings, options_.seed, [&] { return schedule_.same_cases(); });
        note_explained_sides(runner, findings, options_.seed, runner.subject().recipe);
      }
      warn_of_shapes_left_out();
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

  static RunOptions run_options(const CheckOptions& options) {
    RunOptions run = options.run;
    run.seconds = options.seconds;
    run.judge.finds_hazards = true;
    return run;
  }

  void send_cases() {
    try {
      schedule_.run();
    } catch (const Stop&) {
      return;
    }
  }

  [[nodiscard]] bool is_out_of_calls() {
    // A declined case takes this many more calls to understand, the last check of the run included.
    constexpr std::int64_t kCallsAfterDecline = 4;
    return options_.max_calls &&
           calls_ + (loop_.declines().cases() > 0 ? kCallsAfterDecline : 0) >= *options_.max_calls;
  }

  [[nodiscard]] double share_done() const {
    if (!limit_ && !options_.max_calls) return schedule_.share_done();
    return std::max(limit_ ? limit_->share_used() : 0, ratio(calls_, options_.max_calls.value_or(INT64_MAX)));
  }

  void warn_of_shapes_left_out() {
    const Operator& op = *loop_.judge().subject().op;
    for (const Shape& shape : shapes_left_)
      report_.warnings.push_back(
          fmt::format("{}: no case of shape {} was checked", op.name, shape_text(joined_shape(op, shape))));
  }

  // A run with several jobs has the findings of one job if each kind of failure shows in a new process too.
  Verdict confirmed(const Case& input, std::optional<Verdict> verdict) {
    Judge& judge = loop_.judge();
    if (!verdict) verdict = judge.judge(input);
    if (verdict->declined_a_repeat) throw NeedsOneJob{};
    for (const Failure& failure : verdict->failures) {
      if (input.x().count() > kMaxElementsCalledAgain || !confirmed_kinds_.insert(failure.kind).second)
        continue;
      if (failure.kind == FailureKind::nondeterministic ||
          !fails_fresh(judge, input, judge.subject().recipe, failure.kind, 2))
        throw NeedsOneJob{};
    }
    return std::move(*verdict);
  }

  Verdict submit(const Case& input, std::optional<Verdict> from_job) {
    constexpr std::int64_t kMaxHangsWithoutResult = 8;
    throw_if_interrupted();
    const std::int64_t earlier_calls = loop_.judge().runner().calls();
    Verdict verdict = options_.jobs > 1 ? loop_.submit(input, confirmed(input, std::move(from_job)))
                                        : loop_.submit(input, /*once=*/options_.max_calls.has_value());
    const auto variants = std::ssize(loop_.judge().subject().variants);
    calls_ += verdict.failures.empty()
                  ? (loop_.judge().runner().calls() - earlier_calls + variants - 1) / variants
                  : 1;
    if (!verdict.skipped) std::erase(shapes_left_, input.x().shape());
    // Record a point only when coverage or the number of findings changes, to keep the timeline short.
    if (TimelinePoint point = loop_.now();
        point.reached != last_.reached || point.findings != last_.findings) {
      report_.timeline.push_back(point);
      last_ = std::move(point);
    }
    const CaseCounts& cases = loop_.cases();
    if ((limit_ && limit_->is_up(cases)) || is_out_of_calls() ||
        (options_.stop_at_first_finding && cases.failed > 0) ||
        (loop_.judge().runner().only_hangs() && cases.failed >= kMaxHangsWithoutResult))
      throw Stop{};
    if (options_.on_progress) options_.on_progress(cases, std::min(share_done(), 1.0));
    return verdict;
  }

  const CheckOptions& options_;
  Report& report_;
  CaseLoop loop_;
  Schedule schedule_;
  std::optional<TimeLimit> limit_;
  TimelinePoint last_;
  std::int64_t calls_ = 0;
  std::set<FailureKind> confirmed_kinds_;
  std::vector<Shape> shapes_left_ =
      listed_shapes(*loop_.judge().subject().op, loop_.judge().subject().supports);
};

Summary run_jobs(Subject subject, CheckOptions options, Report& report) {
  if (options.max_calls || !options.run.judge.runner.isolated) options.jobs = 1;
  if (options.jobs == 1) return Checker(std::move(subject), options, report).run();
  const Report before = report;
  try {
    return Checker(subject, options, report).run();
  } catch (const NeedsOneJob&) {
    report = before;
    report.warnings.push_back(fmt::format(
        "{}: a case failed in one process and not in another, so the check was run again with one job",
        subject.op->name));
    options.jobs = 1;
    return Checker(std::move(subject), options, report).run();
  }
}

}  // namespace

void check(Subject subject, const CheckOptions& options, Report& report) {
  const Summary summary = run_jobs(std::move(subject), options, report);
  if (summary.cases.failed == 0 && summary.elements.proves_nothing() && !report.interrupted) {
    report.errors.push_back(
        fmt::format("{}: nothing was checked: {}", summary.label(), why_nothing_was_proved(summary)));
  }
}

}  // namespace quantfuzz::harness
