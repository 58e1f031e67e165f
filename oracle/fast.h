// The oracle's fast tier: evaluates formulas on strips (short arrays) of doubles, rounding after each step.
//
// Rounding twice, to double and then to the step's format, equals rounding once for one add, multiply or
// divide of operands in that format, since a double has more than twice their precision. As a safeguard, the
// exact tier (oracle/exact.h) spot-checks every strip and confirms every reported mismatch.
#pragma once

#include <array>
#include <cfenv>
#include <cstdint>
#include <span>

#include "oracle/formula.h"

namespace quantfuzz::oracle::fast {

inline constexpr int kStripSize = 256;

// A formula's registers for up to kStripSize elements. Not zeroed: it is large, and most calls are small.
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
double decode(DType dtype, std::uint32_t code);
std::uint32_t encode_nearest(double value, DType dtype);  // Same result as cast.h's; not for int64.

void run_step(const Step& step, const double* a, const double* b, const double* c, double* out, int count);
// Evaluates the first `count` elements. Sets `unspecified` where a guard trips, and never clears it.
void evaluate(const Formula& formula, Strip& strip, int count, std::uint32_t* codes, bool* unspecified);

}  // namespace quantfuzz::oracle::fast
