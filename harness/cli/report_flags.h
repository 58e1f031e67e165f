#pragma once

#include "harness/cli/command.h"
#include "harness/finding/report.h"

namespace quantfuzz::cli {

// The flags that say where a command's report goes.
struct ReportFlags {
  bool json = false;
  bool reach = false;

  // A report file that cannot be written is refused as soon as its flag is parsed.
  void declare(Flags& flags);
  // Writes the report files, prints the report, and its errors on standard error. Returns the exit status.
  int deliver(harness::Report& report) const;
};

// Writes the report files that the command line asked for. A failed write adds an error to the report.
void write_report_files(harness::Report& report);
void print_errors(const harness::Report& report);

}  // namespace quantfuzz::cli
