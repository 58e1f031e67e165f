#include "harness/sweep/sweep.h"

#include <atomic>
#include <future>
#include <map>
#include <mutex>

#include "harness/base/interrupt.h"
#include "harness/sweep/cast_finding.h"
#include "harness/sweep/slices.h"

namespace quantfuzz::harness {
namespace {

constexpr std::int64_t kSlices = (std::int64_t{1} << 32) / kSliceSize;

// Hands the pieces of one part to threads.
class Queue {
 public:
  explicit Queue(std::vector<std::int64_t> pieces) : pieces_(std::move(pieces)) {}

  std::optional<std::int64_t> take() {
    const std::size_t place = next_++;
    if (place >= pieces_.size()) return std::nullopt;
    throw_if_interrupted();
    return pieces_[place];
  }
  void abandon() { next_ = pieces_.size(); }

  [[nodiscard]] std::int64_t size() const { return std::ssize(pieces_); }

 private:
  std::vector<std::int64_t> pieces_;
  std::atomic<std::size_t> next_ = 0;
};

class Sweeper {
 public:
  Sweeper(const SweepPlan& plan, const SweepOptions& options, Report& report)
      : plan_(plan), options_(options), report_(report) {}

  void sweep(const Subject& subject) {
    const std::vector<NarrowInputsCase> cases = narrow_inputs_cases(subject);
    Queue queue(own_pieces(std::ssize(cases)));
    if (queue.size() == 0) return;
    CaseLoop loop(subject, options_.run, report_);
    in_threads(queue, [&] {
      Judge judge(subject, options_.run.judge);
      while (const auto piece = queue.take()) {
        const Case input = cases[*piece].build();
        const Verdict verdict = judge.judge(input);
        const std::scoped_lock lock(mutex_);
        loop.count(input, verdict);
        for (const Failure& failure : verdict.failures)
          loop.triage().add({input, failure, subject.recipe, &loop.judge()});
        show_progress(subject.op->name, loop.cases(), queue);
      }
    });
    loop.finish().reach.clear();  // A sweep varies only values, so do not report unreached shapes.
  }

  void sweep_kernel(const Subject& subject) {
    const std::vector<SlicedCall> calls = sliced_calls(subject, plan_.scales);
    if (calls.empty())
      report_.errors.push_back(
          fmt::format("{}: nothing was checked: '{}' takes no case that a sweep can make", subject.op->name,
                      subject.variants.front().name));
    std::optional<CaseLoop> loop;
    for (const SlicedCall& call : calls) {
      Queue queue(own_pieces(call.slices()));
      if (queue.size() == 0) continue;
      if (!loop) loop.emplace(subject, options_.run, report_);
      sweep_slices(call, queue, *loop);
    }
    if (loop) loop->finish().reach.clear();
  }

  void sweep(const SweptCast& swept) {
    Queue queue(own_pieces(kSlices));
    if (queue.size() == 0) return;
    const Stopwatch stopwatch;
    Summary summary{.op = cast_label(swept), .recipe = Recipe{}.name};
    for (const SweptCast::Kernel& kernel : swept.kernels) summary.targets.push_back(kernel.name);
    CastResult result;
    in_threads(queue, [&] {
      while (const auto slice = queue.take()) {
        const CastResult own = sweep_cast(swept, static_cast<std::uint32_t>(*slice) * kSliceSize, kSliceSize);
        const std::scoped_lock lock(mutex_);
        result += own;
        ++(own.wrong == 0 ? summary.cases.passed : summary.cases.failed);
        summary.elements.checked += kSliceSize;
        show_progress(summary.op, summary.cases, queue);
      }
    });
    summary.seconds = stopwatch.seconds();
    report_.summaries.push_back(std::move(summary));
    if (result.first) report_cast(swept, result, plan_.users, options_.run, report_);
  }

 private:
  void sweep_slices(const SlicedCall& call, Queue& queue, CaseLoop& loop) {
    const Subject& subject = loop.judge().subject();
    const std::int64_t earlier = loop.cases().all();
    // The whole judge is slow on a slice that fails, so it sees one from each binade, and the rest share its
    // verdict.
    std::map<std::uint64_t, std::vector<Failure>> failures;
    in_threads(queue, [&] {
      JudgeOptions once = options_.run.judge;
      once.second_pass = false;
      Judge judge(subject, once);
      while (const auto number = queue.take()) {
        const Case input = call.slice(*number);
        const std::optional<Tally> tally = tally_of_steps(judge.runner(), input);
        std::unique_lock lock(mutex_);
        Verdict verdict{.skipped = tally && tally->checked + tally->wrong == 0,
                        .tally = tally.value_or(Tally{})};
        if (verdict.tally.wrong > 0) verdict.failures = failures[call.binade_of(*number)];
        if (!tally || (tally->wrong > 0 && verdict.failures.empty())) {
          lock.unlock();
          verdict = judge.judge(input);
          lock.lock();
          failures[call.binade_of(*number)] = verdict.failures;
          if (tally && verdict.failures.empty())
            verdict.add({FailureKind::nondeterministic, subject.variants.front().name,
                         "failed once, and passed when it was tried again"});
        }
        loop.count(input, verdict);
        for (const Failure& failure : verdict.failures)
          loop.triage().add({input, failure, subject.recipe, &loop.judge()});
        // A worker dies with the thread that started it.
        if (!verdict.failures.empty()) loop.judge().runner().executor().restart();
        if (options_.on_progress)
          options_.on_progress(subject.variants.front().name,
                               ratio(loop.cases().all() - earlier, queue.size()));
      }
    });
  }

  // Of the next `count` pieces of the whole sweep, those in the shard, numbered from 0.
  std::vector<std::int64_t> own_pieces(std::int64_t count) {
    std::vector<std::int64_t> pieces;
    for (std::int64_t i = 0; i < count; ++i) {
      if (options_.shard.has(next_piece_++) && !report_.interrupted) pieces.push_back(i);
    }
    return pieces;
  }

  void in_threads(Queue& queue, const std::function<void()>& work) {
    const auto guarded = [&] {
      try {
        work();
      } catch (...) {
        queue.abandon();
        throw;
      }
    };
    std::vector<std::future<void>> threads(std::min<std::int64_t>(options_.threads, queue.size()));
    for (auto& thread : threads) thread = std::async(std::launch::async, guarded);
    for (auto& thread : threads) thread.wait();
    for (auto& thread : threads) {
      try {
        thread.get();
      } catch (const Interrupted&) {
        report_.interrupted = true;
      }
    }
  }

  void show_progress(std::string_view part, const CaseCounts& done, const Queue& queue) const {
    if (!options_.on_progress) return;
    options_.on_progress(part, ratio(done.all(), queue.size()));
  }

  const SweepPlan& plan_;
  const SweepOptions& options_;
  Report& report_;
  std::int64_t next_piece_ = 0;
  std::mutex mutex_;  // Guards the report and the running totals.
};

}  // namespace

void sweep(const SweepPlan& plan, const SweepOptions& options, Report& report) {
  Sweeper sweeper(plan, options, report);
  for (const Subject& subject : plan.subjects) sweeper.sweep(subject);
  for (const Subject& kernel : plan.kernels) sweeper.sweep_kernel(kernel);
  for (const SweptCast& swept : plan.casts) sweeper.sweep(swept);
  if (report.totals().all() == 0 && report.errors.empty() && !report.interrupted)
    report.errors.emplace_back("nothing was checked: the shard holds no work");
}

}  // namespace quantfuzz::harness
