// From a wrong cast to a finding.
#pragma once

#include "harness/sweep/casts.h"
#include "harness/triage/case_loop.h"

namespace quantfuzz::harness {

// "cast:int8-floor", which stands where a report would name an operator.
std::string cast_label(const SweptCast& swept);

// Looks for a call of one of `witnesses` that brings the wrong input to this cast. If that fails too, it is
// an ordinary finding, shrunk and saved. Otherwise the finding names the cast, and has no file.
void report_cast(const SweptCast& swept, const CastResult& result, std::span<const Subject> witnesses,
                 const RunOptions& options, Report& report);

}  // namespace quantfuzz::harness
