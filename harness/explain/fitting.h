// Finds which of the known bugs (known_bugs.h) are the likely cause of a wrong element.
#pragma once

#include <functional>

#include "harness/finding/report.h"
#include "harness/generate/value_picker.h"
#include "harness/judge/reproducer.h"

namespace quantfuzz::harness {

// The outputs of one call of the kernel, valid until the next; nothing if it did not succeed.
using AskKernel = std::function<std::optional<Outputs>(const Case&)>;

// Both failures must have a Mismatch, and a bug matches only if it predicts both. One element agrees with
// many bugs by chance, so the bug must also predict the kernel's results on new values where it differs from
// the oracle or, if `ask` is empty, the other wrong elements of `original`.
std::vector<Cause> matching_bugs(const Reproducer& shrunk, const Reproducer& original,
                                 const ValueDomain& domain, const AskKernel& ask);

// Whether a known bug with the cause's id predicts the failure's wrong element.
bool predicts(const Cause& cause, const Case& input, const Recipe& recipe, const Failure& failure);

// A cause was tried only where it would show. This drops one that misses most of the finding's other
// failures, or more of them than another cause does.
void drop_refuted_causes(Finding& finding, std::span<const Reproducer> others);

}  // namespace quantfuzz::harness
