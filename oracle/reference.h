// Everything that a recipe says about the elements of one Map.
#pragma once

#include <vector>

#include "oracle/operator.h"

namespace quantfuzz::oracle {

struct Reference {
  Formula formula;
  // Other readings of the choices left unspecified. Where one gives another code, the element is unspecified.
  std::vector<Formula> alternatives;
  // The formula with its quotient one ULP off. Their codes are accepted too, and counted.
  std::vector<Formula> tolerated;

  // `call` is not invalid_argument, and the stage of `result` is a Map.
  static Reference make(const Call& call, const Recipe& recipe, const TensorSpec& result);

  [[nodiscard]] Trace evaluate_exactly(const Operands& operands) const;
  [[nodiscard]] bool tolerates(const Operands& operands, std::uint32_t code) const;
  bool operator==(const Reference&) const = default;
};

}  // namespace quantfuzz::oracle
