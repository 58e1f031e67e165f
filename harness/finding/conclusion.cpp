#include "harness/finding/conclusion.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace quantfuzz::harness {
namespace {

// Known findings may stop all but one case in this many before its values are compared.
constexpr std::int64_t kMaxCasesPerCompared = 20;

bool judged_an_element_or_refusal(const Summary& summary) {
  return summary.elements.checked > 0 || std::ranges::any_of(summary.reach, [](const Reach::Row& row) {
           return row.cases > 0 && (row.group == "refusal" || row.group == "trap");
         });
}

// A known finding must not hide all that the kernel does.
bool is_hidden_by_known_findings(const Summary& summary) {
  const CaseCounts& cases = summary.cases;
  const bool mostly_right = 2 * summary.elements.wrong < summary.elements.checked;
  return cases.failed > 0 && ((cases.compared_passed == 0 && !mostly_right) ||
                              cases.compared * kMaxCasesPerCompared < cases.failed);
}

// Findings of two kernels have one cause if that is confirmed for both, or if they shrank to the same
// failure.
bool have_one_cause(const Finding& a, const Finding& b) {
  if (a.owners.empty() || b.owners.empty() || a.key != b.key || a.known != b.known || a.recipe != b.recipe)
    return false;
  const Cause* first = find_by(a.causes, true, &Cause::confirmed);
  const Cause* second = find_by(b.causes, true, &Cause::confirmed);
  if (first != nullptr || second != nullptr)
    return first != nullptr && second != nullptr && first->is(*second);
  if (a.input != b.input || a.failure.mismatch.has_value() != b.failure.mismatch.has_value()) return false;
  return a.failure.mismatch ? a.failure.mismatch->got == b.failure.mismatch->got : a.lines == b.lines;
}

void join_kernels_with_one_cause(std::vector<Finding>& findings) {
  std::vector<Finding> kept;
  for (Finding& finding : findings) {
    const auto same =
        std::ranges::find_if(kept, [&](const Finding& each) { return have_one_cause(each, finding); });
    if (same == kept.end()) {
      kept.push_back(std::move(finding));
      continue;
    }
    same->absorb(finding);
    same->owners.push_back(finding.owners.front());
  }
  findings = std::move(kept);
}

std::vector<std::string> gaps_in(const Summary& summary) {
  std::vector<std::string> gaps;
  if (summary.directed_share.value_or(1) < 1)
    gaps.push_back(
        fmt::format("only {}% of the directed cases ran", static_cast<int>(100 * *summary.directed_share)));
  if (summary.declines.by_value > 0) {
    gaps.emplace_back("the kernel declined cases for their values");
  } else if (summary.declines.has_exceptions) {
    gaps.emplace_back("the kernel declined cases that no filter sets apart from those that it took");
  }
  return gaps;
}

}  // namespace

void conclude(Report& report, const PassRules& rules) {
  const auto is_listed = [&](const Finding& finding) {
    const auto is_known = [&](const std::string& key) {
      return rules.known.contains(key) ||
             (!finding.owners.empty() && rules.known.contains(key + '@' + finding.owners.front()));
    };
    return is_known(finding.key) && std::ranges::all_of(finding.other_keys, is_known);
  };
  for (Finding& finding : report.findings) finding.known = is_listed(finding);
  for (Finding& hazard : report.hazards) hazard.known = !rules.strict || is_listed(hazard);
  join_kernels_with_one_cause(report.hazards);
  join_kernels_with_one_cause(report.findings);
  // An error here would replace the exit status of a run that fails anyway.
  if (report.interrupted || !std::ranges::all_of(report.findings, &Finding::known)) return;

  for (const Summary& summary : report.summaries) {
    const auto fail = [&](std::string_view why) {
      report.errors.push_back(fmt::format("{}: {}", summary.label(), why));
    };
    const CaseCounts& cases = summary.cases;
    if (summary.declines.inconsistent)
      fail("the kernel declined a call that it took at another time, so what it skipped is unknown");
    if (is_hidden_by_known_findings(summary)) {
      fail(fmt::format(
          "next to nothing was checked: known findings failed {} cases, and {} passed with values",
          cases.failed, cases.compared_passed));
    }
    if (summary.directed_share.value_or(1) < 1 && cases.judged() > 0 && cases.judged() < kMinCasesInPass)
      fail(fmt::format("next to nothing was checked: the limit allowed for only {} of its cases",
                       cases.judged()));
    for (const std::string& gap : rules.strict ? gaps_in(summary) : std::vector<std::string>())
      fail("strict: " + gap);
  }
  if (!rules.strict) return;
  for (const std::string& warning : std::exchange(report.warnings, {}))
    report.errors.push_back("strict: " + warning);
}

void require_a_checked_file(Report& report, bool empty_cases_count) {
  if (!report.errors.empty() || !report.findings.empty() || report.interrupted) return;
  const CaseCounts cases = report.totals();
  if (cases.passed == 0) {
    report.errors.emplace_back(cases.skipped == 0 ? "nothing was checked: found no case files"
                                                  : "nothing was checked: every case was skipped");
  } else if (std::ranges::none_of(report.summaries, judged_an_element_or_refusal)) {
    if (cases.skipped > 0) {
      report.errors.emplace_back("nothing was checked: every case with elements was skipped");
    } else if (!empty_cases_count) {
      report.errors.emplace_back("nothing was checked: every tensor is empty");
    }
  }
}

}  // namespace quantfuzz::harness
