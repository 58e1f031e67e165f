#pragma once

#include "harness/cli/command.h"
#include "harness/session/report.h"

namespace quantfuzz::cli {

// The flags that say where a command's report goes.
struct ReportFlags {
  bool json = false;
  bool reach = false;

  void declare(Flags& flags);
  // Prints the report, and its errors on standard error. Returns the exit status.
  int deliver(harness::Report& report) const;
};

}  // namespace quantfuzz::cli
