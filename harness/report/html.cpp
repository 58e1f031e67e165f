#include <fmt/format.h>

#include <algorithm>

#include "harness/case/spelling.h"
#include "harness/files/case_file.h"
#include "harness/report/charts.h"
#include "harness/report/escape.h"
#include "harness/report/formats.h"
#include "harness/report/html_style.h"
#include "harness/report/text.h"
#include "harness/report/wording.h"

namespace quantfuzz::harness {
namespace {

// Every string that is not a literal of this file goes through markup_text().

std::string section(std::string_view title, const std::string& body) {
  return body.empty() ? "" : fmt::format("<section><h2>{}</h2>\n{}</section>\n", title, body);
}

std::string card(const std::string& body, std::string_view kind = "") {
  return body.empty() ? "" : fmt::format("<div class=\"card {}\">{}</div>\n", kind, body);
}

std::string preformatted(std::string_view text) {
  return fmt::format("<pre>{}</pre>", markup_text(text, Newlines::keep));
}

std::string folded(std::string_view title, std::string_view text) {
  return fmt::format("<details><summary>{}</summary>{}</details>", markup_text(title), preformatted(text));
}

std::string header(const Report& report) {
  const int status = report.exit_status();
  std::string html =
      fmt::format(R"(<header><h1>quantfuzz {}: <span class="{}">{}</span></h1><ul class="facts">)",
                  markup_text(report.command), status == 0 ? "good" : (status > 2 ? "warn" : "bad"),
                  verdict_words(report));
  for (const auto& [label, value] : all_facts(report))
    html +=
        fmt::format(R"(<li><span class="soft">{}</span> {}</li>)", markup_text(label), markup_text(value));
  html += R"(</ul><div class="tiles">)";
  const CaseCounts totals = report.totals();
  std::int64_t elements = 0;
  for (const Summary& summary : report.summaries) elements += summary.elements.checked;
  const auto tile = [&](std::int64_t value, std::string_view label, std::string_view tone = "") {
    html += card(fmt::format(R"(<b class="{}">{}</b><small>{}</small>)", tone, with_commas(value), label));
  };
  tile(totals.passed, "cases passed");
  tile(totals.failed, "cases failed", totals.failed > 0 ? "bad" : "");
  tile(totals.skipped, "cases skipped");
  tile(elements, "elements checked");
  return html + "</div></header>\n";
}

// Embeds a short case in the page, because the page may be all that a reader has of a CI job.
std::string case_html(const Finding& finding) {
  constexpr std::int64_t kMaxStored = 512;
  const auto is_short = [](const Case& input) {
    return std::ranges::all_of(input.inputs.slots,
                               [](const auto& tensor) { return !tensor || tensor->period() <= kMaxStored; });
  };
  const Case& input = finding.input;
  if (finding.file.empty() || !is_short(input) || !std::ranges::all_of(input.earlier, is_short)) return "";
  return folded("the case, as a file", case_file_text({.input = input, .recipe = finding.recipe}));
}

std::string finding_html(const Finding& finding, std::optional<std::uint64_t> seed) {
  std::string words = preformatted(joined(finding.lines, "\n"));
  for (const Cause& cause : finding.causes)
    words += fmt::format(R"(<p><span class="soft">fits</span> <b>{}</b></p>)", markup_text(cause.text));
  std::string history = counted(finding.count, "case") + " failed in this way";
  if (const Shape& shape = finding.input.x().shape(); shape != finding.original_shape)
    history += fmt::format("; shrunk from {} to {}", shape_text(finding.original_shape), shape_text(shape));
  words += fmt::format(R"(<p class="soft">{}</p>)", history);

  std::string html = fmt::format(
      R"(<header><h3>{}</h3>{}<span class="soft">{}</span></header><div class="beside"><div>{}</div>{}</div>)",
      markup_text(finding.key), finding.known ? R"(<b class="warn">known</b>)" : "",
      markup_text(finding_context(finding, seed)), words, error_map_chart(finding.original_map));
  const std::string command = finding.replay_command.empty() ? finding.file.string() : finding.replay_command;
  if (!command.empty()) html += fmt::format(R"(<pre class="command">{}</pre>)", markup_text(command));
  html += case_html(finding);
  std::string others;
  for (const auto& file : finding.other_files) others += visible(file.string()) + '\n';
  if (!others.empty()) html += folded(counted(std::ssize(finding.other_files), "other file"), others);
  return card(html, finding.known ? "finding known" : "finding");
}

std::string table_html(const Report& report) {
  const Table table = summary_table(report);
  if (table.size() == 1) return "";
  std::string html = "<table>";
  for (const auto& row : table) {
    html += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      const bool numeric = is_numeric(table, i);
      const bool count = numeric && !row[i].empty() && row[i].size() < 19 &&
                         row[i].find_first_not_of("0123456789") == std::string::npos;
      html += fmt::format("<{0}{1}>{2}</{0}>", &row == &table.front() ? "th" : "td",
                          numeric ? R"( class="number")" : "",
                          count ? with_commas(std::stoll(row[i])) : markup_text(row[i]));
    }
    html += "</tr>\n";
  }
  html += "</table>";
  for (const Summary& summary : report.summaries) {
    for (const std::string& caveat : caveats(summary))
      html += fmt::format(R"(<p class="warn">{}: {}</p>)", markup_text(summary.label()), markup_text(caveat));
    if (summary.directed_share)
      html += fmt::format(R"(<p class="{}">{}: {}</p>)", summary.directed_share < 1 ? "warn" : "soft",
                          markup_text(summary.label()), markup_text(extent_text(summary)));
  }
  return card(html, "scroll");
}

std::string reach_html(const Summary& summary) {
  if (summary.reach.empty()) return "";
  std::string groups;
  for (auto row = summary.reach.begin(); row != summary.reach.end();) {
    const std::string& group = row->group;
    groups += fmt::format(R"(<dt>{}</dt><dd><ul class="chips">)", markup_text(group));
    for (; row != summary.reach.end() && row->group == group; ++row) {
      if (!row->claimed && row->cases == 0) continue;
      groups += fmt::format("<li{}>{} <small>×{}</small></li>", row->cases == 0 ? R"( class="missed")" : "",
                            markup_text(row->name), with_commas(row->cases));
    }
    groups += "</ul></dd>\n";
  }
  const std::int64_t missed = std::ssize(not_reached(summary));
  const auto reached =
      std::ranges::count_if(summary.reach, [](const Reach::Row& row) { return row.cases > 0; });
  return card(
      fmt::format(
          R"(<details{0}><summary><b>{1}</b><meter value="{2}" max="{3}"></meter>{2} of {3} reached{4})"
          "</summary><dl>{5}</dl></details>",
          missed > 0 ? " open" : "", markup_text(summary.label()), reached, reached + missed,
          missed > 0 ? fmt::format(R"(, <span class="warn">{} not</span>)", missed) : "", groups),
      "reach");
}

}  // namespace

std::string report_html(const Report& report) {
  std::string errors;
  for (const std::string& error : report.errors) errors += card(preformatted(error), "error");
  std::string warnings;
  for (const std::string& warning : report.warnings) warnings += card(preformatted(warning));
  std::string findings;
  for (const bool known : {false, true}) {
    for (const Finding& finding : report.findings)
      findings += finding.known == known ? finding_html(finding, report.seed) : "";
  }
  std::string hazards;
  for (const Finding& hazard : report.hazards)
    hazards += card(preformatted(finding_text(hazard, report.seed)));
  std::string reach;
  for (const Summary& summary : report.summaries) reach += reach_html(summary);
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>quantfuzz {}: {}</title>
<style>{}</style></head>
<body>
{}{}{}{}{}{}</body></html>
)",
                     markup_text(report.command), verdict_words(report), kHtmlStyle, header(report),
                     section("Errors", errors) + section("Warnings", warnings),
                     section("Findings", findings) + section("Hazards", hazards),
                     section("Operators", table_html(report)),
                     section("Coverage over time", card(timeline_chart(report))),
                     section("What was reached, and by how many cases", reach));
}

}  // namespace quantfuzz::harness
