#pragma once

#include "harness/cli/command.h"
#include "harness/finding/conclusion.h"

namespace quantfuzz::cli {

// The flags that say where a command's report goes.
struct ReportFlags {
  bool json = false;
  bool reach = false;
  harness::PassRules rules;

  // A report file that cannot be written is refused as soon as its flag is parsed.
  void declare(Flags& flags);
  void declare_strict(Flags& flags);
  // Concludes the run, writes the report files, prints the report, and its errors on standard error. Returns
  // the exit status.
  int deliver(harness::Report& report) const;
};

// Writes the report files that the command line asked for. A failed write adds an error to the report.
void write_report_files(harness::Report& report);
// Removes the reports of an earlier run. Throws InputError, and drops the request, if another of the command
// line's `arguments` names a report's file.
void discard_old_reports(const std::vector<std::string_view>& arguments);
// Prints the report's warnings and errors.
void print_errors(const harness::Report& report);

}  // namespace quantfuzz::cli
