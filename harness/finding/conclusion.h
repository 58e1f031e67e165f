// Decides whether a run without a new finding is a pass: it must also have checked enough.
#pragma once

#include <set>

#include "harness/finding/report.h"

namespace quantfuzz::harness {

// A check that runs out of time before it has judged this many cases is no pass.
inline constexpr std::int64_t kMinCasesInPass = 10;

struct PassRules {
  std::set<std::string> known;  // Keys of findings that do not fail the run.
  bool strict = false;  // Hazards, warnings, directed cases that did not run and declined values fail it.
};

// Marks the known findings, lists kernels that share a cause on one finding, and adds an error for each
// reason why the run must not pass. Call it last.
void conclude(Report& report, const PassRules& rules);

// Adds an error to the report if a run over files would otherwise succeed without having checked anything.
// With `empty_cases_count`, a kernel's return from an empty call is something.
void require_a_checked_file(Report& report, bool empty_cases_count);

}  // namespace quantfuzz::harness
