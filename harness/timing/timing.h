// `bench`: times a kernel beside a copy of the same bytes and beside our port, on Google Benchmark.
#pragma once

#include "harness/subject/subject.h"

namespace quantfuzz::harness {

struct Timing {
  std::string op;
  std::string target;  // The kernel's name, "copy", or "port".
  std::string work;    // "float32 to int8"
  Shape shape;
  double seconds = 0;      // Of one call, on the wall clock.
  std::int64_t bytes = 0;  // Of all its inputs and outputs.
  double of_copy = 0;      // Its speed, divided by the copy's.
};

// For each shape and each kind of work among the subjects: the copy, the port if there is one, and each
// subject that does that work. Kernels run in child processes. Throws InputError if one breaks down.
std::vector<Timing> time_subjects(std::span<const Subject> subjects, double seconds_each);

}  // namespace quantfuzz::harness
