#include "harness/report/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

#include "harness/case/spelling.h"
#include "quantfuzz/kernels.h"

namespace quantfuzz::harness {
namespace {

std::string cpu_name() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    if (line.starts_with("model name") && line.find(": ") != std::string::npos)
      return line.substr(line.find(": ") + 2);
  }
  return "this CPU";
}

// Names and notes come from users' files and kernels, and must not steer the terminal.
std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](char c) { return (c >= 0 && c < ' ' && c != '\n') || c == 0x7F; }, '?');
  return text;
}

std::string traps_reached(const Summary& summary) {
  int reached = 0;
  int all = 0;
  for (const Reach::Row& row : summary.reach) {
    all += row.group == "trap" ? 1 : 0;
    reached += row.group == "trap" && row.cases > 0 ? 1 : 0;
  }
  return all == 0 ? "-" : fmt::format("{}/{}", reached, all);
}

std::string summary_table(const Report& report) {
  std::vector<std::vector<std::string>> rows = {
      {"operator", "targets", "cases", "skipped", "elements", "traps reached", "findings"}};
  for (const Summary& summary : report.summaries) {
    const auto findings =
        std::count_if(report.findings.begin(), report.findings.end(),
                      [&](const Finding& each) { return each.input.op->name == summary.op; });
    rows.push_back({summary.op, fmt::format("{}", fmt::join(summary.targets, " ")),
                    std::to_string(summary.cases.passed + summary.cases.failed),
                    std::to_string(summary.cases.skipped), std::to_string(summary.elements.checked),
                    traps_reached(summary), std::to_string(findings)});
  }
  return rows.size() > 1 ? table_text(rows) : "";
}

std::string caveats(const Summary& summary) {
  std::string text;
  if (summary.elements.unspecified > 0) {
    text += fmt::format("{}: {} elements are unspecified in recipe {}, and were not checked\n", summary.op,
                        summary.elements.unspecified, summary.recipe);
  }
  if (summary.elements.tolerated > 0) {
    text += fmt::format("{}: {} elements needed the quotient's one ULP of freedom\n", summary.op,
                        summary.elements.tolerated);
  }
  if (!summary.directed_share) return text;
  if (*summary.directed_share < 1) {
    text += fmt::format("{}: stopped {}% of the way through the directed cases\n", summary.op,
                        static_cast<int>(100 * *summary.directed_share));
  }
  std::vector<std::string> missed;
  for (const Reach::Row& row : summary.reach) {
    if (row.cases == 0) missed.push_back(row.group + "=" + row.name);
  }
  if (!missed.empty() && summary.cases.passed > 0)
    text += fmt::format("{}: not reached: {}\n", summary.op, fmt::join(missed, " "));
  return text;
}

std::string reach_table(const Summary& summary) {
  std::vector<std::vector<std::string>> rows = {{summary.op, "", "cases"}};
  for (const Reach::Row& row : summary.reach)
    rows.push_back({"  " + row.group, row.name, std::to_string(row.cases)});
  return table_text(rows) + '\n';
}

}  // namespace

std::string machine_text() {
  std::array<std::vector<std::string_view>, 2> names;
  for (const Target& target : targets()) names[target.runnable ? 1 : 0].push_back(target.name);
  return fmt::format("{} runs {}{}{}", cpu_name(), fmt::join(names[1], " "), names[0].empty() ? "" : ", not ",
                     fmt::join(names[0], " "));
}

std::string table_text(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  std::vector<bool> numeric(widths.size(), true);
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], row[i].size());
      if (&row != &rows.front() && row[i].find_first_not_of("0123456789./-%") != std::string::npos)
        numeric[i] = false;
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += numeric[i] ? fmt::format("{:>{}}  ", row[i], widths[i])
                         : fmt::format("{:<{}}  ", row[i], widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string finding_context(const Finding& finding, std::optional<std::uint64_t> seed) {
  return fmt::format("{} to {}, {}, recipe {}{}", name(finding.input.x().dtype()),
                     name(finding.input.attrs.y_dtype), finding.failure.subject, finding.recipe.name,
                     seed ? fmt::format(", seed {}", *seed) : "");
}

std::string finding_text(const Finding& finding, std::optional<std::uint64_t> seed) {
  constexpr std::size_t kMostFiles = 10;
  std::string text = fmt::format("{} {}   {}\n", finding.known ? "KNOWN" : "FAIL", finding.key,
                                 finding_context(finding, seed));
  for (const std::string& line : finding.lines) text += fmt::format("  {}\n", line);
  for (const std::string& fit : finding.fits) text += fmt::format("  fits: {}\n", fit);
  std::vector<std::string> closing;
  if (finding.original_shape != finding.input.x().shape())
    closing.push_back("shrunk from " + shape_text(finding.original_shape));
  if (finding.count > 1) closing.push_back(fmt::format("{} more like it", finding.count - 1));
  if (!finding.replay_command.empty())
    closing.push_back((closing.empty() ? "" : " ") + finding.replay_command);
  if (!closing.empty()) text += fmt::format("  {}\n", fmt::join(closing, "; "));
  for (std::size_t i = 0; i < std::min(finding.other_files.size(), kMostFiles); ++i) {
    text += fmt::format("  also {}\n", finding.other_files[i].string());
  }
  return printable(text);
}

std::string report_text(const Report& report, bool full_reach) {
  std::string text;
  for (const Finding& finding : report.findings) text += finding_text(finding, report.seed) + '\n';
  for (const Summary& summary : report.summaries) text += full_reach ? reach_table(summary) : "";
  text += summary_table(report);
  for (const Summary& summary : report.summaries) text += caveats(summary);
  if (report.interrupted) text += "interrupted\n";
  const CaseCounts totals = report.totals();
  return printable(
      text + fmt::format("{} passed, {} failed, {} skipped\n", totals.passed, totals.failed, totals.skipped));
}

}  // namespace quantfuzz::harness
