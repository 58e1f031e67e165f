// The deterministic pass that `check` opens with. It is made of families, each aimed at one way that kernels
// break.
#pragma once

#include <functional>

#include "harness/generate/space.h"

namespace quantfuzz::harness {

struct DirectedCase {
  Blueprint blueprint;
  std::function<void(Case&, Random&)> finish;  // Optional: places chosen values, or a fault.
  // Built this many times in a row, with new values each time: a kernel that remembers anything by address or
  // by shape then meets it again.
  int times = 1;
};
using Family = std::vector<DirectedCase>;

enum class Sizes : std::uint8_t {
  small,  // Up to about 100,000 elements.
  large,  // Also more than 65,536 rows, and rows longer than 2^20.
  huge,   // Also more than 2^31 elements.
};

// The families, dealt together so that any first part of the pass has its share of each. They refer to
// `space`.
std::vector<DirectedCase> directed_cases(const Space& space, Sizes sizes);

// directed_values.cpp
Family every_signature(const Space& space, Random& random);
Family every_boundary(const Space& space, Random& random);
Family critical_values_everywhere(const Space& space, Random& random);

// directed_shapes.cpp
Family lengths(const Space& space, Random& random);
Family odd_shapes(const Space& space, Random& random);
Family executions(const Space& space, Random& random);
Family groups(const Space& space, Random& random);
Family large_shapes(const Space& space, Random& random);
Family huge_shapes(const Space& space, Random& random);

// directed_traps.cpp
Family traps(const Space& space, Random& random);

}  // namespace quantfuzz::harness
