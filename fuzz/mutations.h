// The single steps that the mutator picks from.
#pragma once

#include "harness/generate/space.h"

namespace quantfuzz::fuzz {

using namespace harness;

struct Mutation {
  Case& input;  // Not invalid_argument, though it may trap.
  const Space& space;
  std::int64_t budget;  // About how many elements the result may have.
  Random& random;
};

// Each mutation returns false if it does not apply to the case.

// mutate_structure.cpp
bool change_signature(const Mutation& mutation);
bool change_tiling(const Mutation& mutation);
bool change_length(const Mutation& mutation);
// Spends the whole budget on one dimension.
bool stretch(const Mutation& mutation);
bool drop_slices(const Mutation& mutation);
bool regroup(const Mutation& mutation);
bool move_group_end(const Mutation& mutation);
bool break_groups(const Mutation& mutation);
bool break_arguments(const Mutation& mutation);
// Changes the cores, work tile and memory placement. Applies to any case.
bool change_execution(const Mutation& mutation);

// The spec that gives a case of this structure, with a new style of values.
CaseSpec spec_of(const Case& input, Random& random);

// mutate_values.cpp
bool refill(const Mutation& mutation);
bool aim_elements(const Mutation& mutation);
bool change_parameter(const Mutation& mutation);
bool nudge_element(const Mutation& mutation);
// Copies one element of x, or zero, over a stretch of the others.
bool spread_element(const Mutation& mutation);

// Copies the values of the input `spec` from `donor`, unless it is the index or is empty in either case.
void take_values(Case& input, const Case& donor, const TensorSpec& spec);

}  // namespace quantfuzz::fuzz
