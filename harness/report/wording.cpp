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

std::string declined_text(std::int64_t cases, std::string_view how, std::string_view lead,
                          const PlainText& what, const PlainText& message) {
  std::string text = fmt::format("the kernel declined {}{}", counted(cases, "case"), how);
  if (!what.view().empty()) text += fmt::format("{}{}", lead, what.view());
  return message.view().empty() ? text + ", and gave no reason"
                                : fmt::format("{}: \"{}\"", text, message.view());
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
  if (!report.hazards.empty()) words.push_back(counted(std::ssize(report.hazards), "hazard"));
  if (!report.warnings.empty()) words.push_back(counted(std::ssize(report.warnings), "warning"));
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
    rows.push_back({summary.label(), joined(summary.targets, " "), std::to_string(summary.cases.judged()),
                    std::to_string(summary.cases.skipped), std::to_string(summary.elements.checked),
                    traps_reached(summary), std::to_string(report.findings_of(summary))});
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
  if (!summary.not_run.empty()) sentences.push_back(fmt::format("not run: {}", summary.not_run));
  if (summary.elements.unspecified > 0) {
    sentences.push_back(fmt::format("{} elements are unspecified in recipe {}, and were not checked",
                                    summary.elements.unspecified, summary.recipe));
  }
  if (summary.elements.open > 0) {
    sentences.push_back(fmt::format("{} elements had more than one allowed code in recipe {}",
                                    summary.elements.open, summary.recipe));
  }
  if (summary.elements.differing > 0) {
    sentences.push_back(fmt::format("the kernels differ in {} of {} elements ({:.2g}%)",
                                    summary.elements.differing, summary.elements.checked,
                                    100 * ratio(summary.elements.differing, summary.elements.checked)));
  }
  if (summary.elements.unjudged > 0) {
    sentences.push_back(fmt::format("the kernel took {} elements as test data only: no output was compared",
                                    summary.elements.unjudged));
  }
  if (summary.elements.tolerated > 0) {
    sentences.push_back(
        fmt::format("{} elements needed the quotient's one ULP of freedom", summary.elements.tolerated));
  }
  const Declines& declines = summary.declines;
  if (declines.cases > declines.by_value) {
    const bool described = !declines.has_exceptions;
    sentences.push_back(declined_text(declines.cases - declines.by_value,
                                      described ? "" : " that no filter describes", ", and took only ",
                                      described ? declines.takes_only : PlainText(), declines.message));
  }
  if (declines.by_value > 0)
    sentences.push_back(
        declined_text(declines.by_value, " by value", ", for ", declines.values, declines.value_message));
  return sentences;
}

std::vector<std::string> not_reached(const Summary& summary) {
  std::vector<std::string> missed;
  for (const Reach::Row& row : summary.reach) {
    if (row.cases == 0 && row.claimed) missed.push_back(row.group + "=" + row.name);
  }
  return missed;
}

std::string extent_text(const Summary& summary) {
  constexpr std::size_t kMaxListed = 8;
  std::vector<std::string> parts;
  if (const auto share = summary.directed_share) {
    parts.push_back(share < 1 ? fmt::format("stopped {}% of the way through the directed cases",
                                            static_cast<int>(100 * *share))
                              : "ran 100% of the directed cases");
  }
  if (const auto missed = not_reached(summary); !missed.empty() && summary.cases.passed > 0) {
    const std::size_t listed = std::min(missed.size(), kMaxListed);
    parts.push_back(fmt::format(
        "not reached: {}{}", joined(std::span(missed).first(listed), " "),
        listed < missed.size() ? fmt::format(" and {} more (see --reach)", missed.size() - listed) : ""));
  }
  return joined(parts, "; ");
}

}  // namespace quantfuzz::harness
