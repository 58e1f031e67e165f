// The fast tier: formulas on strips of hardware doubles, rounded after each step.
//
// That is right for one add, multiply or divide of operands that have the step's format, since a double has
// more than twice their precision. It still never has the last word: the exact tier samples it and confirms
// every mismatch.
#pragma once

#include <array>
#include <cfenv>
#include <cstdint>
#include <span>

#include "oracle/formula.h"

namespace quantfuzz::oracle::fast {

inline constexpr int kStripSize = 256;

// Left uninitialized on purpose: it is large, and most calls are small.
struct Strip {
  std::array<std::array<double, kStripSize>, kMaxRegisters> registers;
  int operand_count;  // The operand registers after these are not initialized.

  [[nodiscard]] Operands operands(int index) const;
};

// The functions below need the default floating-point environment. This sets it for a scope.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment();
  ~DefaultFloatEnvironment();
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  bool changed_;
  std::fenv_t saved_{};
};

void decode(DType dtype, std::span<const std::uint32_t> codes, double* values);
void encode(std::span<const double> values, const Cast& cast, std::uint32_t* codes);
std::uint32_t encode_nearest(double value, DType dtype);  // As the exact one; not for int64.

// The strip holds `count` operands. Sets `unspecified` where a guard trips, and clears it nowhere.
void evaluate(const Formula& formula, Strip& strip, int count, std::uint32_t* codes, bool* unspecified);

}  // namespace quantfuzz::oracle::fast
