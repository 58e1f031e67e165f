#pragma once

#include "harness/finding/report.h"
#include "harness/judge/judge.h"
#include "harness/judge/reproducer.h"

namespace quantfuzz::harness {

// Fills in a finding's `lines` and `causes`. `original` is the failure before shrinking, whose many wrong
// elements help to tell causes apart. If `judge` is not null, the kernel is called again for more evidence.
void explain(Finding& finding, const Reproducer& original, Judge* judge);

}  // namespace quantfuzz::harness
