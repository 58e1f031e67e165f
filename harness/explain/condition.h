// Finds the shapes at which a fault shows, by calling the kernel on other lengths of the shrunk case.
#pragma once

#include "harness/finding/report.h"
#include "harness/judge/judge.h"

namespace quantfuzz::harness {

// Such as "fails when the row is longer than 8,192". Empty unless one rule fits every length that was tried.
std::string shape_condition(const Finding& finding, Judge& judge);

}  // namespace quantfuzz::harness
