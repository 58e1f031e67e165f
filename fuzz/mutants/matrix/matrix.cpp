#include "fuzz/mutants/matrix/matrix.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "fuzz/mutants/matrix/statistics.h"
#include "harness/case/case_file.h"
#include "harness/case/file_io.h"
#include "harness/session/triage.h"

namespace quantfuzz::mutants {
namespace {

using namespace harness;

std::string class_line(std::string_view row, const std::vector<MutantResult>& results) {
  int total = 0;
  int directed = 0;
  std::vector<double> seconds;
  std::vector<std::int64_t> cases;
  std::vector<std::int64_t> elements;
  for (const MutantResult& result : results) {
    if (!is_in_row(result, row)) continue;
    ++total;
    if (!result.finding) continue;
    directed += result.directed ? 1 : 0;
    seconds.push_back(result.seconds);
    cases.push_back(result.cases);
    elements.push_back(result.finding->input.x().count());
  }
  const double slowest = seconds.empty() ? 0 : *std::max_element(seconds.begin(), seconds.end());
  return fmt::format("{:<16}{:>8}{:>8}{:>10}{:>8}{:>10.3f}{:>11.3f}{:>10}\n", row, total, seconds.size(),
                     directed, median(cases), median(seconds), slowest, median(elements));
}

std::string mutant_line(const MutantResult& result) {
  if (!result.finding)
    return fmt::format("SURVIVED {}: {}\n", result.mutant->name(), result.mutant->description);
  return fmt::format("{:<32}{:<38}{:>6} cases{:>8.3f} s{:>9} elements\n", result.mutant->name(),
                     result.finding->key, result.cases, result.seconds, result.finding->input.x().count());
}

}  // namespace

MutantResult hunt(const Mutant& mutant, CheckOptions options) {
  const Subject subject = subject_from_kernel(mutant.kernel);
  options.stop_at_first_finding = true;
  options.session.shrink = false;
  if (mutant.huge()) options.sizes = Sizes::huge;
  Report report;
  const auto start = std::chrono::steady_clock::now();
  check(subject, options, report);
  const Summary& summary = report.summaries.front();
  MutantResult result{
      .mutant = &mutant,
      .cases = summary.cases.passed + summary.cases.failed,
      .directed = summary.directed_share < 1,
      .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
  if (report.findings.empty()) return result;

  const Finding& found = report.findings.front();
  // A new judge has not learnt how long this kernel's calls take, and would wait out every hang in full.
  if (found.failure.kind == FailureKind::hang)
    options.session.judge.runner.timeout = std::chrono::milliseconds(40);
  Judge judge(subject, options.session.judge);
  result.finding =
      mutant.huge() ? found : shrunk_finding(judge, {found.input, found.failure}, subject.recipe);
  return result;
}

ControlResult watch(const Control& control, const CheckOptions& options) {
  Report report;
  check(subject_from_kernel(control.kernel), options, report);
  ControlResult result{&control, report.totals().passed + report.totals().failed, report.errors};
  for (const Finding& finding : report.findings)
    result.alarms.push_back(finding.key + ": " + finding.lines.front());
  return result;
}

void save_case(const MutantResult& result, const std::filesystem::path& folder) {
  const Finding& finding = *result.finding;
  const std::string note = fmt::format("{} in a kernel where {}", finding.key, result.mutant->description);
  write_file_atomically(folder / fmt::format("{}.json", result.mutant->name()),
                        case_file_text(with_expectation(finding.input, finding.recipe, note)));
}

bool Matrix::perfect() const {
  return std::all_of(mutants.begin(), mutants.end(),
                     [](const auto& each) { return each.finding.has_value(); }) &&
         std::all_of(controls.begin(), controls.end(), [](const auto& each) { return each.alarms.empty(); });
}

std::string Matrix::text(bool each_mutant) const {
  std::string out;
  for (const MutantResult& result : mutants) {
    if (each_mutant || !result.finding) out += mutant_line(result);
  }
  if (!mutants.empty()) {
    out += fmt::format("{:<16}{:>8}{:>8}{:>10}{:>8}{:>10}{:>11}{:>10}\n", "class", "mutants", "killed",
                       "directed", "cases", "seconds", "slowest", "shrunk x");
    for (const std::string_view row : table_rows(mutants)) out += class_line(row, mutants);
    out += "cases, seconds and shrunk x (elements) are medians\n";
  }
  std::int64_t cases = 0;
  std::size_t alarms = 0;
  for (const ControlResult& result : controls) {
    cases += result.cases;
    alarms += result.alarms.size();
    for (const std::string& alarm : result.alarms)
      out += fmt::format("FALSE ALARM on {}: {}\n", result.control->kernel.name, alarm);
  }
  if (!controls.empty())
    out += fmt::format("{} controls, {} cases, {} alarms\n", controls.size(), cases, alarms);
  return out;
}

nlohmann::ordered_json Matrix::json() const {
  using Json = nlohmann::ordered_json;
  Json out = {{"mutants", Json::array()}, {"controls", Json::array()}};
  for (const MutantResult& result : mutants) {
    Json entry = {{"name", result.mutant->name()},  {"killed", result.finding.has_value()},
                  {"op", result.mutant->kernel.op}, {"class", result.mutant->fault_class},
                  {"cases", result.cases},          {"seconds", result.seconds}};
    if (result.finding) {
      entry["key"] = result.finding->key;
      entry["directed"] = result.directed;
      entry["shrunk_elements"] = result.finding->input.x().count();
    }
    out["mutants"].push_back(std::move(entry));
  }
  for (const ControlResult& result : controls) {
    out["controls"].push_back({{"name", result.control->kernel.name},
                               {"alarms", result.alarms.size()},
                               {"op", result.control->kernel.op},
                               {"cases", result.cases},
                               {"messages", result.alarms}});
  }
  return out;
}

}  // namespace quantfuzz::mutants
