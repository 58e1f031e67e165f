#include "harness/cli/report_flags.h"

#include <fmt/format.h>

#include "harness/report/json.h"
#include "harness/report/text.h"

namespace quantfuzz::cli {

void ReportFlags::declare(Flags& flags) {
  flags.add_switch("--json", json, "Print one JSON object in place of the text");
  flags.add_switch("--reach", reach, "Also print how often each dtype, shape, value and trap was reached");
}

int ReportFlags::deliver(harness::Report& report) const {
  fmt::print("{}", json ? harness::report_json(report) : harness::report_text(report, reach));
  std::fflush(stdout);
  for (const std::string& error : report.errors) fmt::print(stderr, "quantfuzz: {}\n", error);
  return report.exit_status();
}

}  // namespace quantfuzz::cli
