// The values that the evidence suggests for a recipe's numbers: its floors, and the scale of a row of zeros.
#pragma once

#include "harness/identify/evidence.h"

namespace quantfuzz::harness {

// The values to try for one field.
struct Candidates {
  const RecipeField* field;
  std::vector<float> values;
};

std::vector<Candidates> floor_candidates(const Evidence& evidence);

}  // namespace quantfuzz::harness
