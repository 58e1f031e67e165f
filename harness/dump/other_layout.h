// Checks whether a dump that fails would be right if its bytes were read in another layout.
#pragma once

#include <optional>

#include "harness/files/case_file.h"
#include "harness/finding/report.h"

namespace quantfuzz::harness {

// Such as "the layout awq for x and offset explains every element". `file` has outputs, and is not refused.
std::optional<Cause> find_other_layout(const CaseFile& file, const Recipe& recipe);

}  // namespace quantfuzz::harness
