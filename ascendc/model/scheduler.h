// Runs the cores of a launch one at a time, so that every run of a case is the same.
#pragma once

#include "quantfuzz/ascend.h"

namespace quantfuzz::ascend::model {

// Throws the first Stop of any core.
void run_cores(int arch, int cores, bool reversed, detail::Body body);

}  // namespace quantfuzz::ascend::model
