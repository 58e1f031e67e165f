#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/report/escape.h"
#include "harness/report/formats.h"
#include "harness/report/text.h"
#include "harness/report/wording.h"

namespace quantfuzz::harness {
namespace {

// GitHub drops a job summary of over 1 MiB.
constexpr std::size_t kMaxItems = 50;
constexpr std::size_t kMaxItemBytes = 3000;

std::string clipped(const std::string& text) {
  return text.size() <= kMaxItemBytes ? text : text.substr(0, kMaxItemBytes) + " [...]";
}

// `show` gives an item's Markdown.
template <class Item, class Show>
std::string section(std::string_view title, const std::vector<Item>& items, const Show& show) {
  if (items.empty()) return "";
  std::string text = fmt::format("\n### {}\n\n", title);
  for (std::size_t i = 0; i < items.size() && i < kMaxItems; ++i) text += show(items[i]);
  if (items.size() > kMaxItems) text += fmt::format("\nAnd {} more.\n", items.size() - kMaxItems);
  return text;
}

// A '|' ends a table cell even inside a code span, and renderers differ on "\|", so it is spelt as \x7c.
std::string cell(std::string_view text) {
  std::string spelt;
  for (const char c : text) spelt += c == '|' ? std::string("\\x7c") : std::string(1, c);
  return markdown_code(spelt);
}

std::string table_markdown(Table table) {
  if (table.size() == 1) return "";
  std::vector<std::string> rule;
  for (std::size_t column = 0; column < table.front().size(); ++column) {
    const bool numeric = is_numeric(table, column);
    rule.emplace_back(numeric ? "--:" : "---");
    for (std::size_t row = 1; row < table.size() && !numeric; ++row)
      table[row][column] = cell(table[row][column]);
  }
  table.insert(table.begin() + 1, rule);
  std::string text = "\n";
  for (const auto& row : table) text += fmt::format("| {} |\n", fmt::join(row, " | "));
  return text;
}

std::vector<std::string> gaps(const Report& report) {
  std::vector<std::string> items;
  for (const Summary& summary : report.summaries) {
    for (const std::string& caveat : caveats(summary))
      items.push_back(fmt::format("- {}\n", markdown_code(summary.label() + ": " + caveat)));
    if (const std::string extent = extent_text(summary); !extent.empty())
      items.push_back(fmt::format("- {}\n", markdown_code(summary.label() + ": " + extent)));
  }
  return items;
}

}  // namespace

std::string report_markdown(const Report& report) {
  const CaseCounts totals = report.totals();
  std::string text = fmt::format(
      "## {} {}: {}\n\nCases: {} passed, {} failed, {} skipped", report.exit_status() == 0 ? "✅" : "❌",
      markdown_code("quantfuzz " + report.command), verdict_words(report), with_commas(totals.passed),
      with_commas(totals.failed), with_commas(totals.skipped));
  for (const auto& [label, value] : all_facts(report))
    text += fmt::format("; {} {}", label, markdown_code(value));
  text += '\n' + table_markdown(summary_table(report));
  const auto block = [](const std::string& message) { return markdown_block(clipped(message)) + '\n'; };
  text += section("Errors", report.errors, block) + section("Warnings", report.warnings, block);
  const auto as_block = [&](const Finding& finding) { return block(finding_text(finding, report.seed)); };
  text += section("Findings", report.findings, as_block) + section("Hazards", report.hazards, as_block);
  return text + section("Not checked", gaps(report), [](const std::string& item) { return item; });
}

}  // namespace quantfuzz::harness
