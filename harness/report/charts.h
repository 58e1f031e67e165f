// The HTML report's pictures, as inline SVG. html_style.h has their classes.
#pragma once

#include "harness/finding/report.h"

namespace quantfuzz::harness {

// Coverage over time: a line for each operator, with a mark at each new finding. Empty without a timeline.
std::string timeline_chart(const Report& report);

// The tensor as a grid, darker where more elements are wrong. Empty if none is.
std::string error_map_chart(const ErrorMap& map);

}  // namespace quantfuzz::harness
