#include "harness/report/wording.h"

#include <fmt/format.h>

#include <algorithm>

namespace quantfuzz::harness {
namespace {

std::string traps_reached(const Summary& summary) {
  int reached = 0;
  int all = 0;
  for (const Reach::Row& row : summary.reach) {
    all += row.group == "trap" ? 1 : 0;
    reached += row.group == "trap" && row.cases > 0 ? 1 : 0;
  }
  return all == 0 ? "-" : fmt::format("{}/{}", reached, all);
}

}  // namespace

std::string verdict_words(const Report& report) {
  const auto known = std::ranges::count_if(report.findings, &Finding::known);
  const auto open = std::ssize(report.findings) - known;
  std::vector<std::string> words;
  if (report.exit_status() == 0) words.emplace_back("passed");
  if (report.exit_status() == 2)
    words.push_back(report.errors.empty() ? "nothing checked" : counted(std::ssize(report.errors), "error"));
  if (open > 0) words.push_back(counted(open, "finding"));
  if (known > 0) words.push_back(counted(known, "known finding"));
  if (report.interrupted) words.emplace_back("interrupted");
  return joined(words, ", ");
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string with_commas(std::int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::vector<std::pair<std::string, std::string>> all_facts(const Report& report) {
  auto facts = report.facts;
  if (report.seed) facts.emplace(facts.begin(), "seed", std::to_string(*report.seed));
  return facts;
}

Table summary_table(const Report& report) {
  Table rows = {{"operator", "targets", "cases", "skipped", "elements", "traps reached", "findings"}};
  for (const Summary& summary : report.summaries) {
    // Findings are keyed by operator, so a kernel with no failures must not show another kernel's.
    const auto findings = summary.cases.failed == 0 ? 0 : report.findings_of(summary.op);
    rows.push_back({summary.label(), joined(summary.targets, " "), std::to_string(summary.cases.judged()),
                    std::to_string(summary.cases.skipped), std::to_string(summary.elements.checked),
                    traps_reached(summary), std::to_string(findings)});
  }
  return rows;
}

bool is_numeric(const Table& table, std::size_t column) {
  return std::all_of(table.begin() + 1, table.end(), [&](const std::vector<std::string>& row) {
    return column >= row.size() || row[column].find_first_not_of("0123456789./-%") == std::string::npos;
  });
}

std::vector<std::string> caveats(const Summary& summary) {
  std::vector<std::string> sentences;
  if (summary.elements.unspecified > 0) {
    sentences.push_back(fmt::format("{} elements are unspecified in recipe {}, and were not checked",
                                    summary.elements.unspecified, summary.recipe));
  }
  if (summary.elements.tolerated > 0) {
    sentences.push_back(
        fmt::format("{} elements needed the quotient's one ULP of freedom", summary.elements.tolerated));
  }
  if (summary.directed_share.value_or(1) < 1) {
    sentences.push_back(fmt::format("stopped {}% of the way through the directed cases",
                                    static_cast<int>(100 * *summary.directed_share)));
  }
  return sentences;
}

std::vector<std::string> not_reached(const Summary& summary) {
  std::vector<std::string> missed;
  for (const Reach::Row& row : summary.reach) {
    if (row.cases == 0) missed.push_back(row.group + "=" + row.name);
  }
  return missed;
}

}  // namespace quantfuzz::harness
