#include "harness/cli/report_flags.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "harness/cli/progress.h"
#include "harness/report/escape.h"
#include "harness/report/formats.h"
#include "harness/report/report_file.h"
#include "harness/report/text.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;

struct Request {
  ReportFile file;
  std::string (*format)(const Report&);
};

// The requested report files. They are global so that they can still be written after a command throws.
std::vector<Request> requests;

void declare_file(Flags& flags, const std::string& name, std::string (*format)(const Report&),
                  const std::string& help) {
  const auto take = [format, name](const std::string& path) {
    if (path.starts_with("--")) throw InputError("{} needs a file, and '{}' is a flag", name, path);
    const ReportFile file(path);
    for (const Request& earlier : requests) {
      if (earlier.file.replaces(path)) throw InputError("two reports would both go to '{}'", path);
    }
    requests.push_back({file, format});
  };
  flags.add_action(name, "FILE", take, help);
}

}  // namespace

void ReportFlags::declare(Flags& flags) {
  flags.add_switch("--json", json, "Print one JSON object in place of the text");
  flags.add_switch("--reach", reach, "Also print how often each dtype, shape, value and trap was reached");
  declare_file(flags, "--json-file", report_json, "Also write the JSON object to a file");
  declare_file(flags, "--junit", report_junit, "Also write JUnit XML");
  declare_file(flags, "--markdown", report_markdown, "Also write a summary for a CI job's page");
  declare_file(flags, "--html", report_html, "Also write one self-contained HTML page");
}

void ReportFlags::declare_strict(Flags& flags) {
  flags.add_switch("--strict", rules.strict,
                   "Also fail on a hazard, a warning, directed cases that did not run, or declined values");
}

int ReportFlags::deliver(Report& report) const {
  conclude(report, rules);
  report.facts.emplace_back("machine", machine_text());
  write_report_files(report);
  fmt::print("{}", json ? report_json(report) : report_text(report, reach));
  std::fflush(stdout);
  print_errors(report);
  return report.exit_status();
}

void write_report_files(Report& report) {
  for (const Request& request : std::exchange(requests, {})) {
    try {
      request.file.write(request.format(report));
    } catch (const InputError& error) {
      report.errors.emplace_back(error.what());
    }
  }
}

void discard_old_reports(const std::vector<std::string_view>& arguments) {
  const auto is_named_twice = [&](const Request& request) {
    return std::ranges::count_if(arguments | std::views::drop(1), [&](std::string_view word) {
             return request.file.replaces(word.starts_with("--") ? word.substr(word.find('=') + 1) : word);
           }) > 1;
  };
  const bool refused = std::erase_if(requests, is_named_twice) > 0;
  for (const Request& request : requests) request.file.discard_old();
  if (refused) throw InputError("a report would replace a file that another argument names");
}

void print_errors(const Report& report) {
  for (const std::string& warning : report.warnings)
    write_log(fmt::format("quantfuzz: warning: {}\n", visible(warning)));
  for (const std::string& error : report.errors) write_log(fmt::format("quantfuzz: {}\n", visible(error)));
}

}  // namespace quantfuzz::cli
