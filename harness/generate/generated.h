// Random cases: what follows the directed pass, and where the fuzzer starts.
#pragma once

#include "harness/generate/space.h"

namespace quantfuzz::harness {

// A length up to `most`, leaning towards the short ones and those next to a multiple of a vector.
std::int64_t random_length(std::int64_t most, Random& random);
Shape random_shape(const Space& space, std::int64_t max_elements, Random& random);

// Half the time each: several cores, small tiles, misaligned tensors.
void vary_execution(CaseSpec& spec, Random& random);

// One case of about `max_elements` at most; now and then an invalid one, if the subject takes those. The case
// may fall outside the space: check it with Space::admits().
Case generated_case(const Space& space, std::int64_t max_elements, Random& random);

}  // namespace quantfuzz::harness
