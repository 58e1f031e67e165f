#pragma once

#include "harness/finding/report.h"
#include "harness/judge/judge.h"
#include "harness/judge/reproducer.h"

namespace quantfuzz::harness {

// Fills in a finding's `lines` and `causes`. `original` is the failure before it was shrunk, whose many wrong
// elements tell likely causes apart. With a judge, the kernel may be asked more.
void explain(Finding& finding, const Reproducer& original, Judge* judge);

}  // namespace quantfuzz::harness
