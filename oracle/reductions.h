// The values of a Reduce stage.
#pragma once

#include "oracle/value_source.h"

namespace quantfuzz::oracle {

// The arguments are as for value_source(). Each load reads its tiles again.
std::unique_ptr<ValueSource> reduction_source(const Call& call, const Recipe& recipe, const TensorSpec& spec,
                                              const Outputs& returned, Tier tier);

}  // namespace quantfuzz::oracle
