// Makes a failing case as small and plain as it can be while it fails in the same way.
#pragma once

#include <chrono>
#include <functional>

#include "harness/judge/reproducer.h"

namespace quantfuzz::harness {

// The failure, if the case still has the one of interest.
using StillFails = std::function<std::optional<Failure>(const Case&)>;

// Stops with the best so far when the time is up, or on Ctrl-C.
Reproducer shrink(Reproducer start, const StillFails& still_fails,
                  std::chrono::duration<double> time_limit = std::chrono::seconds(5));

}  // namespace quantfuzz::harness
