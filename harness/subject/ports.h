// The ports as subjects. An operator need not have a port.
#pragma once

#include "harness/subject/subject.h"

namespace quantfuzz::harness {

// Each port on every SIMD target that this CPU runs, or on those named. Throws InputError for any other name.
// Only the ports in that version of the contract are included.
std::vector<Subject> port_subjects(const std::vector<std::string>& target_names = {},
                                   int version = latest_version());

// The operator's first port. Throws InputError if it has none.
Subject port_subject(const Operator& op);

}  // namespace quantfuzz::harness
