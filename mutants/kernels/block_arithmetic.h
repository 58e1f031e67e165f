// The arithmetic that the block operators share: rounded steps, the full scale, and the step to a code.
#pragma once

#include <cstdint>
#include <optional>

#include "mutants/kernels/block_casts.h"

namespace quantfuzz::mutants {

// Single operations, each rounded to one float dtype.
struct Steps {
  int dtype;
  bool flush_divide;
  bool rounds_operands;

  [[nodiscard]] float round(double v) const { return round_to(v, dtype); }
  [[nodiscard]] double operand(float v) const { return rounds_operands ? round(v) : v; }
  [[nodiscard]] float add(float a, float b) const { return round(operand(a) + operand(b)); }
  [[nodiscard]] float multiply(float a, float b) const { return round(operand(a) * operand(b)); }
  [[nodiscard]] float divide(float a, float b) const {
    return flush_divide ? flush(round(operand(flush(a)) / operand(flush(b))))
                        : round(operand(a) / operand(b));
  }
};

// How one tile's elements are scaled: a product with `value`, or a division by it.
struct Scaling {
  float value;
  bool multiplies;
};

struct Arithmetic {
  // `working_format` is the choice that names the format of the steps on elements.
  Arithmetic(const qf2_call& call, const Choices& recipe, Format working_format, int scale_type);

  // The scale with the global scale applied, if there is one.
  [[nodiscard]] float full_scale(float scale) const;
  [[nodiscard]] Scaling over(float scale) const;
  [[nodiscard]] float apply(float v, Scaling scaling) const {
    return scaling.multiplies ? working.multiply(v, scaling.value) : working.divide(v, scaling.value);
  }
  // The code in y of a scaled element. An integer's is sign-extended.
  [[nodiscard]] std::uint32_t code(float t, std::optional<float> offset) const;

  const Choices& choices;
  int y_dtype;
  int scale_dtype;
  float lowest;
  float highest;
  std::optional<float> global;
  Steps float32;
  Steps scale_steps;  // F in the contract.
  Steps working;      // W in the contract.
};

}  // namespace quantfuzz::mutants
