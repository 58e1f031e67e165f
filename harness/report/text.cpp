#include "harness/report/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/file_io.h"
#include "harness/case/spelling.h"
#include "harness/report/escape.h"
#include "harness/report/wording.h"
#include "quantfuzz/kernels.h"

namespace quantfuzz::harness {
namespace {

// A kernel's message may have several lines.
std::string indented(std::string_view lines) {
  std::string text = "  ";
  for (const char c : visible(lines, Newlines::keep))
    text += c == '\n' ? std::string("\n  ") : std::string(1, c);
  return text + '\n';
}

std::string caveats_text(const Summary& summary, bool chose_its_cases) {
  const std::string label = visible(
      summary.owner.empty() ? summary.label() : fmt::format("{} ({})", summary.label(), summary.owner));
  std::string text;
  for (const std::string& caveat : caveats(summary)) text += fmt::format("{}: {}\n", label, visible(caveat));
  std::vector<std::string> keys;
  for (const Reach::Row& row : summary.reach) {
    if (row.group == TilingKeys::kGroup) keys.push_back(fmt::format("{} ({})", row.name, row.cases));
  }
  if (!keys.empty())
    text += fmt::format("{}: tiling keys reached (cases): {}\n", label, fmt::join(keys, ", "));
  // A few files miss nearly every feature, and were not meant to reach them.
  if (const std::string extent = extent_text(summary); chose_its_cases && !extent.empty())
    text += fmt::format("{}: {}\n", label, extent);
  return text;
}

std::string_view finding_label(const Finding& finding) {
  const FailureKind kind = finding.failure.kind;
  if (kind == FailureKind::non_finite || kind == FailureKind::round_trip) return "HAZARD";
  return finding.known ? "KNOWN" : "FAIL";
}

std::string reach_table(const Summary& summary) {
  std::vector<std::vector<std::string>> rows = {{summary.label(), "", "cases"}};
  for (const Reach::Row& row : summary.reach)
    rows.push_back({"  " + row.group, row.name, std::to_string(row.cases)});
  return table_text(rows) + '\n';
}

}  // namespace

std::string machine_text() {
  std::array<std::vector<std::string_view>, 2> names;
  for (const Target& target : targets()) names[target.runnable ? 1 : 0].push_back(target.name);
  const std::string cpu = cpu_info("model name");
  return fmt::format("{} runs {}{}{}", cpu.empty() ? "this CPU" : cpu, fmt::join(names[1], " "),
                     names[0].empty() ? "" : ", not ", fmt::join(names[0], " "));
}

std::string table_text(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], visible(row[i]).size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += is_numeric(rows, i) ? fmt::format("{:>{}}  ", row[i], widths[i])
                                  : fmt::format("{:<{}}  ", visible(row[i]), widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string finding_context(const Finding& finding, std::optional<std::uint64_t> seed) {
  const Failure& failure = finding.failure;
  return fmt::format("{} to {}, {}, {}{}", name(finding.input.x().dtype()), name(finding.input.attrs.y_dtype),
                     finding.owners.empty() ? failure.subject : joined(finding.owners, " "),
                     failure.against.empty() ? "recipe " + finding.recipe.name : "against " + failure.against,
                     seed ? fmt::format(", seed {}", *seed) : "");
}

std::string finding_text(const Finding& finding, std::optional<std::uint64_t> seed) {
  constexpr std::size_t kMaxFiles = 10;
  std::string text = fmt::format("{} {}   {}\n", finding_label(finding), finding.key,
                                 visible(finding_context(finding, seed)));
  for (const std::string& line : finding.lines) text += indented(line);
  for (const Cause& cause : finding.causes) text += indented("fits: " + cause.text);
  std::vector<std::string> closing;
  if (finding.original_shape != finding.input.x().shape())
    closing.push_back("shrunk from " + shape_text(finding.original_shape));
  if (finding.count > 1) closing.push_back(fmt::format("{} more like it", finding.count - 1));
  if (!finding.replay_command.empty())
    closing.push_back((closing.empty() ? "" : " ") + visible(finding.replay_command));
  if (!closing.empty()) text += fmt::format("  {}\n", fmt::join(closing, "; "));
  for (std::size_t i = 0; i < std::min(finding.other_files.size(), kMaxFiles); ++i) {
    text += fmt::format("  also {}\n", visible(finding.other_files[i].string()));
  }
  return text;
}

std::string report_text(const Report& report, bool full_reach) {
  std::string text;
  for (const Finding& finding : report.findings) text += finding_text(finding, report.seed) + '\n';
  for (const Finding& hazard : report.hazards) text += finding_text(hazard, report.seed) + '\n';
  for (const Summary& summary : report.summaries) text += full_reach ? reach_table(summary) : "";
  if (!report.summaries.empty()) text += table_text(summary_table(report));
  for (const Summary& summary : report.summaries)
    text += caveats_text(summary, summary.directed_share || report.command == "fuzz");
  if (report.interrupted) text += "interrupted\n";
  const CaseCounts totals = report.totals();
  return text +
         fmt::format("{} passed, {} failed, {} skipped\n", totals.passed, totals.failed, totals.skipped);
}

}  // namespace quantfuzz::harness
