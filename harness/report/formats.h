// Reports for programs, CI servers and browsers. docs/reports.md describes each.
#pragma once

#include "harness/finding/report.h"

namespace quantfuzz::harness {

std::string report_json(const Report& report);
// The JUnit report has a failure or an error exactly when the exit status is not 0.
std::string report_junit(const Report& report);
std::string report_markdown(const Report& report);
// One page that loads nothing and runs nothing.
std::string report_html(const Report& report);

}  // namespace quantfuzz::harness
