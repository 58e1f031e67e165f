// Reports for a terminal.
#pragma once

#include "harness/finding/report.h"

namespace quantfuzz::harness {

// The CPU, and the SIMD targets that it can and cannot run.
std::string machine_text();

// "float32 to int4, AVX2, recipe ascend, seed 41"
std::string finding_context(const Finding& finding, std::optional<std::uint64_t> seed);
std::string finding_text(const Finding& finding, std::optional<std::uint64_t> seed);

// Findings, the table of operators, what was not reached, and a closing line of counts. With `full_reach`,
// also how many cases reached each coverage feature.
std::string report_text(const Report& report, bool full_reach = false);

// Columns padded to line up; numbers to the right.
std::string table_text(const std::vector<std::vector<std::string>>& rows);

}  // namespace quantfuzz::harness
