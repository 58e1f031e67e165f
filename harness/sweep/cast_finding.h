// Turns a mismatch from a cast sweep into a finding.
#pragma once

#include "harness/sweep/casts.h"
#include "harness/triage/case_loop.h"

namespace quantfuzz::harness {

// "cast:int8-floor", which stands where a report would name an operator.
std::string cast_label(const SweptCast& swept);

// Looks for a call of one of `users` that feeds the failing input to this cast. If that call fails too,
// it becomes an ordinary finding, shrunk and saved. Otherwise the finding names the cast, and has no file.
void report_cast(const SweptCast& swept, const CastResult& result, std::span<const Subject> users,
                 const RunOptions& options, Report& report);

}  // namespace quantfuzz::harness
