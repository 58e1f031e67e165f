#include "mutants/matrix/matrix.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "harness/base/file_io.h"
#include "harness/check/check.h"
#include "harness/files/case_file.h"
#include "harness/shrink/shrinker.h"
#include "mutants/matrix/processes.h"

namespace quantfuzz::mutants {
namespace {

using namespace harness;

// A case for a fault that needs this many elements takes seconds to shrink, so it is shrunk only to be saved.
// Shrunk or not, its size is far above the median that the table reports.
constexpr std::int64_t kSlowToShrink = 4096;

void save_case(const Mutant& mutant, const Finding& finding, const std::filesystem::path& folder) {
  const std::string note = fmt::format("{}, from a mutant: {}", finding.key, mutant.description);
  write_file_atomically(folder / fmt::format("{}.json", mutant.name()),
                        case_file_text(with_expectation(finding.input, finding.recipe, note)));
}

MutantResult run_mutant(const Mutant& mutant, const MatrixOptions& options) {
  const Subject subject = subject_of(mutant.kernel);
  CheckOptions settings{.seed = options.seed,
                        .sizes = mutant.huge() ? Sizes::huge : Sizes::large,
                        .stop_at_first_finding = true};
  settings.run.shrink = false;
  settings.run.judge.runner.timeout = std::chrono::seconds(1);
  Report report;
  const double start = cpu_seconds();
  check(subject, settings, report);
  const Summary& summary = report.summaries.front();
  MutantResult result{.mutant = &mutant,
                      .killed = !report.findings.empty(),
                      .directed = summary.directed_share < 1,
                      .cases = summary.cases.passed + summary.cases.failed,
                      .seconds = cpu_seconds() - start};
  if (!result.killed) return result;

  Finding finding = report.findings.front();
  const bool saves = !options.save.empty() && !mutant.huge();
  if (saves || mutant.min_elements < kSlowToShrink) {
    // A new Judge has no timings of this kernel to shorten its timeout with, so every hang during shrinking
    // would take the full timeout.
    if (finding.failure.kind == FailureKind::hang)
      settings.run.judge.runner.timeout = std::chrono::milliseconds(40);
    Judge judge(subject, settings.run.judge);
    finding.input = shrink(judge, {finding.input, finding.failure}, subject.recipe).input;
  }
  if (saves) save_case(mutant, finding, options.save);
  result.kind = finding.failure.kind;
  result.elements = finding.input.x().count();
  return result;
}

ControlResult watch(const Control& control, const MatrixOptions& options) {
  Report report;
  Subject subject = subject_of(control.kernel);
  // A whole check of each block control would take many minutes in all.
  if (subject.op->version > 1 && !options.whole_controls)
    subject.supports = subject.supports.narrowed(Filter("max_elements=1024"));
  check(subject, {.seed = options.seed, .sizes = control.large ? Sizes::large : Sizes::small}, report);
  ControlResult result{&control, report.totals().passed + report.totals().failed,
                       report.findings.size() + report.errors.size()};
  if (result.alarms == 0) return result;
  const std::string alarm = report.findings.empty()
                                ? report.errors.front()
                                : report.findings.front().key + ": " + report.findings.front().lines.front();
  std::snprintf(result.first_alarm.data(), result.first_alarm.size(), "%s", alarm.c_str());
  return result;
}

}  // namespace

Subject subject_of(const Kernel& kernel) {
  return std::visit([](const auto& declaration) { return subject_from_kernel(declaration); },
                    kernel.declaration);
}

bool Matrix::perfect() const {
  return std::ranges::all_of(mutants, [](const auto& each) { return each.killed; }) &&
         std::ranges::all_of(controls, [](const auto& each) { return each.alarms == 0; });
}

Matrix run_matrix(const Selection& selection, const MatrixOptions& options) {
  // Two huge cases at once may not fit in memory.
  const bool huge = std::ranges::any_of(selection.mutants, [](const Mutant* each) { return each->huge(); });
  return {parallel_map(selection.mutants.size(), huge ? 1 : options.jobs,
                       [&](std::size_t i) { return run_mutant(*selection.mutants[i], options); }),
          parallel_map(selection.controls.size(), options.jobs,
                       [&](std::size_t i) { return watch(*selection.controls[i], options); })};
}

}  // namespace quantfuzz::mutants
