#pragma once

#include "harness/judge/verdict.h"

namespace quantfuzz::harness {

// A case with its failure.
struct Reproducer {
  Case input;
  Failure failure;
};

}  // namespace quantfuzz::harness
