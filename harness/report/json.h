#pragma once

#include "harness/finding/report.h"

namespace quantfuzz::harness {

// One JSON object. docs/reports.md has its keys.
std::string report_json(const Report& report);

}  // namespace quantfuzz::harness
