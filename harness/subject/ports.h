// The ports as subjects. An operator need not have a port.
#pragma once

#include "harness/subject/subject.h"

namespace quantfuzz::harness {

// Each port on every SIMD target that this CPU runs, or on those named. Throws InputError for any other name.
std::vector<Subject> port_subjects(const std::vector<std::string>& target_names = {});

// Throws InputError if the operator has no port.
Subject port_subject(const Operator& op);

}  // namespace quantfuzz::harness
