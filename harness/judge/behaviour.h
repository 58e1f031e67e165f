#pragma once

#include "harness/judge/verdict.h"
#include "harness/subject/runner.h"

namespace quantfuzz::harness {

// Judges everything about a call but its values: how it ended, what memory it touched, whether it was right
// to refuse, and what state it left. The failures' `subject` is left empty. A declined call has none,
// unless it did harm.
std::vector<Failure> check_behaviour(const Refusal& expected, Validation validation,
                                     const Observation& observation);

}  // namespace quantfuzz::harness
