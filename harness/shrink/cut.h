#pragma once

#include "harness/files/case_file.h"
#include "harness/judge/verdict.h"

namespace quantfuzz::harness {

// One element with the operands that decide it, and with what the kernel returned for them.
std::optional<CaseFile> cut_out(const Case& input, const Outputs& outputs, const Recipe& recipe,
                                const Mismatch& mismatch);

// Shrinks a dump, whose kernel cannot be called again, to the wrong element with its operands and the
// kernel's result. Nothing if the smaller dump does not fail in the same way.
std::optional<CaseFile> cut_down(const Case& input, const Outputs& outputs, const Recipe& recipe,
                                 const Mismatch& mismatch);

}  // namespace quantfuzz::harness
