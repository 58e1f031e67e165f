// Lists the hazards of a run, each with the smallest case that showed it.
#pragma once

#include "harness/finding/report.h"

namespace quantfuzz::harness {

// Counts the hazard in the report. Its case is cut down without calling the kernel, so a kernel that passes
// gets no further calls. `subject` is null for a dump.
void log_hazard(Report& report, const Case& input, const Failure& hazard, const Outputs& outputs,
                const Recipe& recipe, const Subject* subject);

}  // namespace quantfuzz::harness
