#pragma once

#include "harness/judge/judge.h"
#include "harness/session/report.h"

namespace quantfuzz::harness {

// Fills in a finding's `lines` and `fits`. With a judge, it may ask the kernel more.
void explain(Finding& finding, Judge* judge);

}  // namespace quantfuzz::harness
