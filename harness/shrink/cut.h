#pragma once

#include "harness/files/case_file.h"
#include "harness/judge/verdict.h"

namespace quantfuzz::harness {

// Shrinking without a kernel to ask: the wrong element alone, with its operands and what the kernel gave for
// it, as a dump that fails in the same way. Nothing if there is no such dump.
std::optional<CaseFile> cut_down(const Case& input, const Outputs& outputs, const Recipe& recipe,
                                 const Mismatch& mismatch);

}  // namespace quantfuzz::harness
