#pragma once

#include <set>

#include "harness/cli/command.h"
#include "harness/finding/report.h"

namespace quantfuzz::cli {

// --known: findings that are reported and do not fail the run.
class KnownFlag {
 public:
  void declare(Flags& flags);
  // Call read() before the run, so that a mistyped key fails at once. Throws InputError.
  void read();
  void mark(harness::Report& report) const;

 private:
  std::vector<std::string> words_;
  std::set<std::string> keys_;
};

}  // namespace quantfuzz::cli
