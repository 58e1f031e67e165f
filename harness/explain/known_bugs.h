// Known ways to get an element wrong, each as a prediction of the code that it would give.
#pragma once

#include <functional>

#include "harness/case/case.h"
#include "oracle/evaluator.h"

namespace quantfuzz::harness {

// One element of a failing case.
struct Element {
  const Call& call;
  const Recipe& recipe;
  const TensorSpec& output;
  Evaluator& evaluator;
  std::int64_t index;
  Operands operands;

  [[nodiscard]] const Formula& formula() const { return evaluator.reference().formula; }
  [[nodiscard]] DType dtype() const { return formula().cast.dtype; }
  [[nodiscard]] Trace trace() const { return evaluate_exactly(formula(), operands); }
  [[nodiscard]] std::uint32_t cast(double value) const { return encode(value, formula().cast); }
};

using Prediction = std::optional<std::uint32_t>;
using Predict = std::function<Prediction(const Element&)>;

struct KnownBug {
  std::string_view id;  // Shared by rows that are forms of one mistake.
  std::string words;
  Predict predict;
  bool takes_other_data = false;
  bool has_key = true;  // As Cause::has_key.
};

// Among bugs that fit equally well, the earlier ones in this list are shown.
const std::vector<KnownBug>& known_bugs();
// Those of known_bugs() that take a tile's maximum over the wrong elements.
std::vector<KnownBug> maximum_bugs();
// Bugs with a constant, such as the end of a clamp, that is read from the wrong result.
std::vector<KnownBug> bugs_with_constant(const Element& element, std::uint32_t got);

}  // namespace quantfuzz::harness
