// Merges the findings that one fault has caused.
#pragma once

#include "harness/finding/report.h"
#include "harness/judge/judge.h"

namespace quantfuzz::harness {

// The other kinds of failure that a finding's shrunk case shows, as it is or with x at an ordinary size. The
// case holds little but what its own fault needs, so they have that fault too.
std::vector<FailureKind> accompanying_kinds(const Finding& finding, Judge& judge);

// Merges each of the findings from `first` on into the most frequent one that shares its cause.
void fold_findings(std::vector<Finding>& findings, std::size_t first);

}  // namespace quantfuzz::harness
