#include <fmt/format.h>

#include <algorithm>

#include "harness/report/escape.h"
#include "harness/report/formats.h"
#include "harness/report/text.h"
#include "harness/report/wording.h"

namespace quantfuzz::harness {
namespace {

struct Test {
  std::string group;
  std::string name;
  std::string_view outcome;  // The element that JUnit has for it: "failure", "error", "skipped", or none.
  std::string message;
  std::string text;
  double seconds = 0;
};

Test operator_test(const Summary& summary) {
  const CaseCounts& cases = summary.cases;
  Test test{
      .group = summary.label(),
      .name = summary.targets.empty() ? "cases" : joined(summary.targets, " "),
      .outcome = cases.passed == 0 ? "skipped" : "",
      .message = fmt::format("{} passed, {} failed, {} skipped", cases.passed, cases.failed, cases.skipped),
      .seconds = summary.seconds};
  test.text = fmt::format("{}; {} checked\n", test.message, counted(summary.elements.checked, "element"));
  for (const std::string& caveat : caveats(summary)) test.text += visible(caveat) + '\n';
  if (const std::string extent = extent_text(summary); !extent.empty()) test.text += extent + '\n';
  return test;
}

std::vector<Test> tests_of(const Report& report) {
  std::vector<Test> tests;
  tests.reserve(report.summaries.size() + report.findings.size() + report.errors.size() + 1);
  for (const Summary& summary : report.summaries) {
    // An operator with failed cases gets no test of its own: each of its findings becomes one.
    if (summary.cases.failed == 0) tests.push_back(operator_test(summary));
  }
  for (const Finding& finding : report.findings) {
    const std::string first_line = finding.lines.empty() ? finding.key : finding.lines.front();
    for (const std::string& owner : finding.owners.empty() ? std::vector<std::string>(1) : finding.owners) {
      tests.push_back({std::string(finding.input.op->name),
                       owner.empty() ? finding.key : finding.key + '@' + owner,
                       finding.known ? "skipped" : "failure", (finding.known ? "known: " : "") + first_line,
                       finding_text(finding, report.seed)});
    }
  }
  for (const Finding& hazard : report.hazards) {
    if (!hazard.known)
      tests.push_back({std::string(hazard.input.op->name), hazard.own_key(), "failure", hazard.lines.front(),
                       finding_text(hazard, report.seed)});
  }
  int number = 0;
  for (const std::string& error : report.errors)
    tests.push_back({report.command, fmt::format("error {}", ++number), "error", error});
  if (report.errors.empty() && report.exit_status() > 1)
    tests.push_back({report.command, "run", "error", verdict_words(report)});
  return tests;
}

std::string test_xml(const Test& test) {
  std::string xml = fmt::format("    <testcase classname=\"quantfuzz.{}\" name=\"{}\" time=\"{:.3f}\">\n",
                                markup_text(test.group), markup_text(test.name), test.seconds);
  const std::string text = markup_text(test.text, Newlines::keep);
  if (test.outcome.empty()) {
    xml += fmt::format("      <system-out>{}</system-out>\n", text);
  } else {
    xml +=
        fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n", test.outcome, markup_text(test.message), text);
  }
  return xml + "    </testcase>\n";
}

}  // namespace

std::string report_junit(const Report& report) {
  const std::vector<Test> tests = tests_of(report);
  const auto with = [&](std::string_view outcome) {
    return std::ranges::count_if(tests, [&](const Test& each) { return each.outcome == outcome; });
  };
  double seconds = 0;
  for (const Test& test : tests) seconds += test.seconds;
  const std::string totals =
      fmt::format(R"(name="quantfuzz {}" tests="{}" failures="{}" errors="{}" time="{:.3f}")",
                  markup_text(report.command), tests.size(), with("failure"), with("error"), seconds);
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} skipped=\"{1}\">\n"
      "    <properties>\n",
      totals, with("skipped"));
  for (const auto& [label, value] : all_facts(report))
    xml +=
        fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", markup_text(label), markup_text(value));
  for (const std::string& warning : report.warnings)
    xml += fmt::format("      <property name=\"warning\" value=\"{}\"/>\n", markup_text(warning));
  xml += "    </properties>\n";
  for (const Test& test : tests) xml += test_xml(test);
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace quantfuzz::harness
