#include "harness/check/replay.h"

#include <fmt/format.h>

#include <list>

#include "harness/case/edit.h"
#include "harness/files/case_file.h"
#include "harness/judge/compare.h"
#include "harness/triage/triage.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

// Case files are few and small, so up to this size every element is checked by the slow, exact oracle.
constexpr std::int64_t kExactElements = 1 << 16;

constexpr std::chrono::seconds kMaxTimeForTries{30};

bool is_from(const FindingOrigin& origin, const Subject& subject) {
  return find_by(subject.variants, origin.subject, &Subject::Variant::name) != nullptr;
}

int tries_for(const CaseFile& file, const Subject& subject) {
  // A fault that shows in most calls may have been saved under the kind of its symptom.
  constexpr int kTriesOfOwnFinding = 8;
  const auto origin = FindingOrigin::of_note(file.note);
  if (!origin) return 1;
  if (origin->key == finding_key(*subject.op, FailureKind::nondeterministic)) return kFlakyTries;
  return is_from(*origin, subject) ? kTriesOfOwnFinding : 1;
}

class Replayer {
 public:
  Replayer(std::vector<Subject> subjects, const ReplayOptions& options, Report& report)
      : options_(options), report_(report), triage_(options.run, report) {
    RunOptions run = options.run;
    run.judge.exact_elements = kExactElements;
    run.judge.finds_hazards = true;
    for (Subject& subject : subjects) loops_.emplace_back(std::move(subject), run, report);
  }

  void replay(const fs::path& path) {
    const CaseFile file = read_case_file(path);
    dumps_ += file.outputs ? 1 : 0;
    note_origin(file);
    // The kernels go first, so that a case too large to run is refused before the oracle spends minutes on
    // it.
    std::vector<std::pair<CaseLoop*, Verdict>> verdicts;
    for (CaseLoop& loop : loops_) {
      CaseFile as_sent = file;
      if (convert_to_version(as_sent.input, *loop.judge().subject().op))
        verdicts.emplace_back(&loop, run(loop, path, as_sent));
    }
    const std::optional<Failure> disagreement = check_expect(file);
    if (disagreement)
      record(file, {file.input, *disagreement, file.recipe.value_or(Recipe{}), nullptr, {}, path});

    // A plug-in may have several kernels for one operator. The file is skipped only if none of them takes it.
    bool taken = false;
    for (auto& [loop, verdict] : verdicts) {
      if (disagreement) verdict.add(*disagreement);
      verdict.skipped &= verdict.failures.empty() && verdict.hazards.empty();
      if (!verdict.skipped) loop->count(file.input, verdict);
      taken |= !verdict.skipped;
    }
    if (taken) return;
    // Only a file that no kernel took counts as declined.
    for (auto& [loop, verdict] : verdicts) loop->declines().note(loop->judge().runner(), file.input, verdict);
    const bool passes_alone = file.expect && options_.expect_alone_passes(file.input);
    if (!verdicts.empty() && !passes_alone)
      return verdicts.front().first->count(file.input, {.skipped = true});
    CaseCounts& counts = without_subject_[file.input.op->name];
    ++(disagreement ? counts.failed : (passes_alone ? counts.passed : counts.skipped));
  }

  void summarize() {
    if (dumps_ > 0) {
      report_.facts.emplace_back(
          "note", fmt::format("the \"outputs\" of {} were not judged: `quantfuzz verify` does that",
                              dumps_ == 1 ? "1 file" : fmt::format("{} files", dumps_)));
    }
    for (const auto& [subject, files] : of_other_kernels_) {
      report_.warnings.push_back(fmt::format(
          "{} found in the kernel '{}', which did not run: the ports did. Give its plug-in with --kernel",
          files == 1 ? "1 case was" : fmt::format("{} cases were", files), subject));
    }
    triage_.fold();
    for (CaseLoop& loop : loops_) {
      if (loop.cases().all() > 0) loop.finish();
    }
    for (const auto& [op, counts] : without_subject_)
      report_.summaries.push_back({.op = std::string(op), .cases = counts});
  }

 private:
  void note_origin(const CaseFile& file) {
    const auto origin = FindingOrigin::of_note(file.note);
    if (!origin || !options_.subjects_are_ports) return;
    if (std::ranges::none_of(loops_,
                             [&](CaseLoop& loop) { return is_from(*origin, loop.judge().subject()); }))
      ++of_other_kernels_[origin->subject];
  }

  Verdict run(CaseLoop& loop, const fs::path& path, const CaseFile& file) {
    Judge& judge = loop.judge();
    const Recipe& recipe =
        options_.subjects_take_file_recipe && file.impose_recipe ? *file.recipe : judge.subject().recipe;
    // A file's verdict must not depend on the files before it.
    Verdict verdict =
        judge_afresh(judge, file.input, recipe, tries_for(file, judge.subject()), kMaxTimeForTries);
    if (!verdict.declined) loop.declines().note(judge.runner(), file.input, verdict);
    for (const Failure& failure : verdict.failures)
      record(file, {file.input, failure, recipe, &judge, {}, path});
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

  void record(const CaseFile& file, const FailingCase& failing) {
    Finding& finding = triage_.add(failing);
    // A saved finding's note only repeats the key and the first line.
    if (finding.count == 1 && !file.note.empty() && !file.note.starts_with(finding.key))
      finding.lines.push_back("note: " + file.note);
  }

  const ReplayOptions& options_;
  Report& report_;
  Triage triage_;
  std::list<CaseLoop> loops_;
  std::map<std::string_view, CaseCounts> without_subject_;
  std::int64_t dumps_ = 0;
  std::map<std::string, std::int64_t> of_other_kernels_;  // Files, by the kernel that failed on them.
};

}  // namespace

void replay(std::span<const fs::path> paths, std::vector<Subject> subjects, const ReplayOptions& options,
            Report& report) {
  const std::vector<fs::path> files = find_case_files(paths);
  Replayer replayer(std::move(subjects), options, report);
  for_each_file(files, report, [&](std::size_t i) {
    if (options.on_progress) options.on_progress(ratio(i, files.size()));
    replayer.replay(files[i]);
  });
  replayer.summarize();
}

}  // namespace quantfuzz::harness
