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
  std::string_view words;
  Predict predict;
  bool takes_other_data = false;
};

// Among bugs that fit equally well, the earlier ones in this list are shown.
const std::vector<KnownBug>& known_bugs();

}  // namespace quantfuzz::harness
