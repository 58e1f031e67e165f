#include "harness/check/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "harness/base/interrupt.h"
#include "harness/files/case_file.h"
#include "harness/judge/compare.h"
#include "harness/triage/triage.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

// Stored cases are few and small, so they can have the exact tier throughout.
constexpr std::int64_t kExactElements = 1 << 16;

class Replayer {
 public:
  Replayer(std::vector<Subject> subjects, const ReplayOptions& options, Report& report)
      : options_(options), report_(report) {
    RunOptions loop = options.run;
    loop.judge.exact_elements = kExactElements;
    for (Subject& subject : subjects) loops_.emplace_back(std::move(subject), loop, report);
  }

  void replay(const fs::path& path) {
    const CaseFile file = read_case_file(path);
    dumps_ += file.outputs ? 1 : 0;
    // The kernels go first, so that a case too large to run is refused before the oracle spends minutes on
    // it.
    std::vector<std::pair<CaseLoop*, Verdict>> verdicts;
    for (CaseLoop& loop : loops_) {
      if (loop.judge().subject().op == file.input.op) verdicts.emplace_back(&loop, run(loop, path, file));
    }
    const std::optional<Failure> disagreement = check_expect(file);
    if (disagreement) record(path, file, *disagreement, file.recipe.value_or(Recipe{}));

    // A plug-in may have several kernels for one operator. The file is skipped only if none of them takes it.
    bool taken = false;
    for (auto& [loop, verdict] : verdicts) {
      if (disagreement) verdict.add(*disagreement);
      verdict.skipped &= verdict.failures.empty();
      if (!verdict.skipped) loop->count(file.input, verdict);
      taken |= !verdict.skipped;
    }
    if (taken) return;
    if (!verdicts.empty()) return verdicts.front().first->count(file.input, {.skipped = true});
    CaseCounts& counts = without_subject_[file.input.op->name];
    ++(disagreement ? counts.failed : counts.skipped);
  }

  void summarize() {
    if (dumps_ > 0) {
      report_.facts.emplace_back(
          "note", fmt::format("the \"outputs\" of {} were not judged: `quantfuzz verify` does that",
                              dumps_ == 1 ? "1 file" : fmt::format("{} files", dumps_)));
    }
    for (const CaseLoop& loop : loops_) {
      const CaseCounts& cases = loop.cases();
      if (cases.passed + cases.failed + cases.skipped > 0) report_.summaries.push_back(loop.summary());
    }
    for (const auto& [op, counts] : without_subject_)
      report_.summaries.push_back({.op = std::string(op), .cases = counts});
  }

 private:
  Verdict run(CaseLoop& loop, const fs::path& path, const CaseFile& file) {
    Judge& judge = loop.judge();
    const Recipe& recipe =
        options_.subjects_take_file_recipe && file.impose_recipe ? *file.recipe : judge.subject().recipe;
    // A file's verdict must not depend on the files before it.
    judge.runner().restart();
    judge.runner().wait_in_full();
    Verdict verdict = judge.judge(file.input, recipe);
    for (const Failure& failure : verdict.failures) record(path, file, failure, recipe);
    return verdict;
  }

  static std::optional<Failure> check_expect(const CaseFile& file) {
    if (!file.expect) return std::nullopt;
    const Tier tier = file.input.x().count() <= kExactElements ? Tier::exact : Tier::fast;
    Verdict verdict =
        judge_outcome(file.input, file.recipe.value_or(Recipe{}), *file.expect, "the file's expect", {tier});
    if (verdict.failures.empty()) return std::nullopt;
    verdict.failures.front().kind = FailureKind::expect;
    return std::move(verdict.failures.front());
  }

  void record(const fs::path& path, const CaseFile& file, const Failure& failure, const Recipe& recipe) {
    if (Finding* known = report_.find(finding_key(*file.input.op, failure.kind))) {
      ++known->count;
      known->other_files.push_back(path);
      return;
    }
    Finding& finding = report_.findings.emplace_back(plain_finding(file.input, failure, recipe));
    // A saved finding's note only repeats the key and the first line.
    if (!file.note.empty() && !file.note.starts_with(finding.key))
      finding.lines.push_back("note: " + file.note);
    finding.file = path;
    finding.replay_command = replay_command(path, options_.run.replay.flags);
  }

  const ReplayOptions& options_;
  Report& report_;
  std::list<CaseLoop> loops_;
  std::map<std::string_view, CaseCounts> without_subject_;
  std::int64_t dumps_ = 0;
};

}  // namespace

void replay(std::span<const fs::path> paths, std::vector<Subject> subjects, const ReplayOptions& options,
            Report& report) {
  const std::vector<fs::path> files = find_case_files(paths);
  Replayer replayer(std::move(subjects), options, report);
  for (std::size_t i = 0; i < files.size() && !report.interrupted; ++i) {
    try {
      throw_if_interrupted();
      replayer.replay(files[i]);
    } catch (const InputError& error) {
      const std::string_view what = error.what();
      const bool names_file = what.find(files[i].string()) != std::string_view::npos;
      report.errors.push_back(names_file ? std::string(what)
                                         : fmt::format("{}: {}", files[i].string(), what));
    } catch (const Interrupted&) {
      report.interrupted = true;
    }
    if (options.on_progress)
      options.on_progress(static_cast<double>(i + 1) / static_cast<double>(files.size()));
  }
  replayer.summarize();
  require_a_checked_file(report);
}

}  // namespace quantfuzz::harness
