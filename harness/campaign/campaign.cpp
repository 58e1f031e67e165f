#include "harness/campaign/campaign.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <list>
#include <thread>

#include "harness/base/interrupt.h"
#include "harness/base/stopwatch.h"
#include "harness/campaign/corpus.h"
#include "harness/campaign/fuzz_round.h"
#include "harness/campaign/programs.h"
#include "harness/case/edit.h"
#include "harness/files/case_file.h"
#include "harness/files/recipe_file.h"
#include "harness/finding/conclusion.h"
#include "harness/report/wording.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Subjects take turns at least this often, so an interrupted run has given them about equal time.
constexpr double kMaxRoundSeconds = 120;
constexpr double kSecondsBetweenSaves = 10;
// On a busy machine, a subject's first round may run out of time before its workers have started. The round
// is then extended by up to kMaxStartupSeconds, until they have judged kMinCases.
constexpr double kMaxStartupSeconds = 20;
constexpr std::int64_t kMinCases = 50;
constexpr std::int64_t kMaxCasesAtStart = 20000;  // The kernel may decline them all, or the log may be full.

class Campaign {
 public:
  Campaign(const std::vector<Subject>& subjects, const CampaignOptions& options, Report& report)
      : options_(options), report_(report), folder_(options.folder) {
    const std::vector<Seed> seeds = read_seeds(options.seed_paths);
    fuzz_program();  // Fail early if the fuzz program is missing.
    RunOptions run = options.run;
    run.findings_folder = folder_.findings();
    run.seconds = options.seconds;
    std::map<std::size_t, std::size_t> seen;
    for (const Subject& subject : subjects) {
      const Operator* op = subject.op;
      const std::size_t index = seen[op->number]++;

      folder_.remove_truncated_inputs(*op);
      FuzzJob& job = jobs_.emplace_back(subject, index, run, report);
      job.settings = options.settings;
      job.settings.op = op->name;
      job.settings.recipe = recipe_file_text(subject.recipe, kRecipeFormat);
      for (const Seed& seed : seeds) {
        if (seed.op->number == op->number) job.seeds.push_back(seed.bytes);
      }
    }
  }

  void run() {
    guarded([&] {
      reopen_findings();
      ++folder_.state().runs;
      const auto subjects = static_cast<double>(jobs_.size());
      const double rounds = std::ceil(options_.seconds / subjects / kMaxRoundSeconds);
      auto rounds_left = static_cast<std::int64_t>(rounds * subjects);
      for (auto next = jobs_.begin(); rounds_left > 0; --rounds_left) {
        work(*next, (options_.seconds - elapsed()) / static_cast<double>(rounds_left));
        if (++next == jobs_.end()) next = jobs_.begin();
      }
    });
    if (report_.errors.empty()) guarded([&] { save(); });
    summarize();
  }

 private:
  template <class Action>
  void guarded(const Action& action) {
    try {
      action();
    } catch (const Interrupted&) {
      report_.interrupted = true;
    } catch (const std::runtime_error& error) {
      report_.errors.emplace_back(error.what());
    }
  }

  [[nodiscard]] double elapsed() const { return stopwatch_.seconds(); }

  void reopen_findings() {
    const fs::path folder = folder_.findings();
    for (const fs::path& file : find_case_files({&folder, 1})) {
      CaseFile saved = read_case_file(file);
      Case& input = saved.input;
      const std::optional<FindingOrigin> origin = FindingOrigin::of_note(saved.note);
      const std::string key = origin ? origin->key : "";
      bool ours = false;
      bool open = false;
      for (FuzzJob& job : jobs_) {
        const Subject& subject = job.failures.subject();
        if (!convert_to_version(input, *subject.op) || !subject.supports.admits(input)) continue;
        ours = true;
        if (!job.failures.reopen(file, input, key)) continue;
        open = true;
        ++job.counts.cases.failed;
      }
      if (ours && !open) passing_keys_.push_back(key);
    }
    for (Finding& finding : report_.findings) {
      const auto facts =
          folder_.state().findings.try_emplace(finding.own_key(), 1, finding.original_shape).first->second;
      finding.count = facts.count;
      finding.original_shape = facts.original_shape;
    }
  }

  void work(FuzzJob& job, double seconds) {
    throw_if_interrupted();
    const Operator& op = *job.failures.subject().op;
    std::vector<TimelinePoint>& timeline = folder_.state().timelines[std::string(op.name)];
    if (timeline.empty()) timeline.push_back({.op = std::string(op.name)});
    const TimelinePoint before = timeline.back();
    const double began = elapsed();
    FuzzRound round(job, folder_, options_.jobs, options_.run.judge.runner.timeout);
    const auto note_point = [&] {
      timeline.push_back({before.seconds + elapsed() - began, before.op,
                          before.cases + round.counts().cases.judged(),
                          std::max(before.reached, round.features()), report_.findings_of(op.name)});
    };
    const auto close = [&] {
      note_point();
      job.seconds += elapsed() - began;
      folder_.remove_truncated_inputs(op);
    };
    try {
      for (double next_point = 0, next_save = kSecondsBetweenSaves; !interrupted();) {
        std::this_thread::sleep_for(20ms);
        round.poll();
        const double spent = elapsed() - began;
        const CaseCounts cases = round.counts().cases;
        // libFuzzer first logs a feature count once it has run the seeds and begins to fuzz.
        const bool fuzzing = (cases.judged() >= kMinCases && timeline.back().reached > 0) ||
                             (cases.judged() >= kMinCasesInPass && spent > seconds + kMaxStartupSeconds / 4);
        const bool started =
            job.seconds > 0 || fuzzing || cases.failed > 0 || cases.all() >= kMaxCasesAtStart;
        if (spent >= seconds + (started ? 0 : kMaxStartupSeconds)) break;
        if (spent < next_point) continue;
        next_point = spent + std::min(seconds / 8, 0.5);
        note_point();
        show_progress(op, cases.judged(), timeline.back().reached);
        if (spent < next_save) continue;
        next_save = spent + kSecondsBetweenSaves;
        save();
      }
      round.finish();
    } catch (...) {
      round.abandon();
      close();
      throw;
    }
    close();
    save();
    folder_.require_writable_corpus(op);  // The disk may have filled up.
    throw_if_interrupted();
  }

  void show_progress(const Operator& op, std::int64_t cases, std::int64_t features) const {
    if (!options_.on_progress) return;
    for (const FuzzJob& job : jobs_) cases += job.counts.cases.judged();
    options_.on_progress({op.name, std::min(elapsed() / options_.seconds, 1.0), cases,
                          static_cast<double>(cases) / elapsed(), features, folder_.corpus_size(op)});
  }

  void save() {
    for (const Finding& finding : report_.findings)
      folder_.state().findings[finding.own_key()] = {finding.count, finding.original_shape};
    folder_.save_state();
  }

  void summarize_subject(const FuzzJob& job) {
    const Subject& subject = job.failures.subject();
    const WorkCounts& counts = job.counts;
    Summary summary = empty_summary(subject);
    summary.cases = counts.cases;
    summary.elements = counts.elements;
    summary.declines = counts.declines;
    summary.reach = Reach().rows(subject);
    limit_claims(summary.reach, subject.narrowed(kSmallCases).narrowed(counts.declines.takes_only.view()));
    summary.seconds = job.seconds;
    for (std::size_t i = 0; i < summary.reach.size(); ++i) summary.reach[i].cases = counts.reach.at(i);
    counts.tiling_keys.append_to(summary.reach);
    if (counts.cases.failed == 0 && counts.elements.proves_nothing() && !report_.interrupted &&
        !stopped_early_) {
      report_.errors.push_back(fmt::format("{}: nothing was checked: {}", summary.label(),
                                           counts.cases.all() == 0
                                               ? "the fuzzer ran no case"
                                               : "every case was skipped, saturated or unspecified"));
    }
    report_.summaries.push_back(std::move(summary));
  }

  void summarize() {
    stopped_early_ = !report_.errors.empty();
    // Reproducing a failure may reveal a kind that no worker counted. Its finding still has one case.
    for (Finding& finding : report_.findings) finding.count = std::max<std::int64_t>(finding.count, 1);
    jobs_.front().failures.triage().fold();
    for (const FuzzJob& job : jobs_) summarize_subject(job);
    TimelinePoint total;
    std::int64_t inputs = 0;
    for (const Operator& op : operators()) {
      const auto is_of_op = [&](const Summary& summary) { return summary.op == op.name; };
      const auto timeline = folder_.state().timelines.find(std::string(op.name));
      if (timeline == folder_.state().timelines.end() || std::ranges::none_of(report_.summaries, is_of_op))
        continue;
      report_.timeline.insert(report_.timeline.end(), timeline->second.begin(), timeline->second.end());
      total.seconds += timeline->second.back().seconds;
      total.cases += timeline->second.back().cases;
      total.reached += timeline->second.back().reached;
      inputs += folder_.corpus_size(op);
    }
    report_.timeline_unit = "features";
    report_.facts.emplace_back(
        "speed",
        fmt::format("{:.0f} cases/s with {}", static_cast<double>(report_.totals().judged()) / elapsed(),
                    counted(options_.jobs, "job")));
    report_.facts.emplace_back(
        "corpus", fmt::format("{}, {}", counted(inputs, "input"), counted(total.reached, "feature")));
    report_.facts.emplace_back(
        "campaign",
        fmt::format("{} in {:.0f} s over {}, kept in {}", counted(total.cases, "case"), total.seconds,
                    counted(folder_.state().runs, "run"), options_.folder.string()));
    // A saved case may pass while the fuzzer finds another that fails in the same way.
    const auto fixed = std::ranges::count_if(passing_keys_, [&](const std::string& key) {
      return std::ranges::none_of(report_.findings, [&](const Finding& each) {
        return each.key == key || contains(each.other_keys, key);
      });
    });
    if (fixed > 0) report_.facts.emplace_back("no longer failing", counted(fixed, "earlier finding"));
  }

  const CampaignOptions& options_;
  Report& report_;
  Stopwatch stopwatch_;
  CampaignFolder folder_;
  std::list<FuzzJob> jobs_;
  std::vector<std::string> passing_keys_;  // Of the earlier findings whose cases now pass.
  bool stopped_early_ = false;
};

}  // namespace

void run_campaign(const std::vector<Subject>& subjects, const CampaignOptions& options, Report& report) {
  Campaign(subjects, options, report).run();
}

}  // namespace quantfuzz::harness
