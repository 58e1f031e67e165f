// The formulas that decide which codes a recipe accepts for the elements of one Map stage.
#pragma once

#include <vector>

#include "oracle/operator.h"

namespace quantfuzz::oracle {

struct Reference {
  Formula formula;
  // Formulas for the other values of unspecified choices. An element may have the code of any of them.
  std::vector<Formula> alternatives;
  // How far off each float32 quotient of `formula` may be. The codes that result pass too.
  int quotient_ulps = 0;

  // `call` is not invalid_argument, and the stage of `result` is a Map.
  static Reference make(const Call& call, const Recipe& recipe, const TensorSpec& result);

  [[nodiscard]] Trace evaluate_exactly(const Operands& operands) const;
  // Whether a code that no formula gives is right too: the other zero, or one within `quotient_ulps`.
  [[nodiscard]] bool tolerates(const Operands& operands, std::uint32_t code) const;
  bool operator==(const Reference&) const = default;
};

}  // namespace quantfuzz::oracle
