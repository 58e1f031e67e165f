// Evaluates a formula on ranges of values, for results that a correct kernel may give in several ways: those
// that depend on the order of a sum, on rsqrt or on exp.
//
// Every step is monotonic in each operand, wherever no operand crosses zero, and so is rounding. So the least
// and the greatest result come from the ends of the operands' ranges, and each is rounded as a kernel would.
#pragma once

#include <bitset>
#include <cmath>

#include "oracle/fast.h"
#include "oracle/value_source.h"

namespace quantfuzz::oracle {

// The order of ranges, in which -0 comes before +0. Neither value is NaN.
inline bool precedes(double a, double b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }

// A formula's registers as ranges, for one strip. Both ends are NaN, or neither is.
class RangeStrip {
 public:
  // Marks an operand as a range, and returns where its least and greatest values go.
  std::pair<double*, double*> operand(Register place);

  // `nominal` holds the registers of the same formula. Sets `unspecified` where a guard may trip, or a result
  // may or may not be NaN. Each float32 quotient may be `quotient_ulps` off.
  void evaluate(const Formula& formula, int quotient_ulps, Tier tier, const fast::Strip& nominal, int count,
                bool* unspecified);
  // What goes into the cast of that formula.
  [[nodiscard]] const double* low() const { return result_.first; }
  [[nodiscard]] const double* high() const { return result_.second; }

 private:
  using Values = std::array<double, fast::kStripSize>;
  using Ends = std::pair<const double*, const double*>;

  void run_step(const Step& step, const std::array<Ends, 3>& operands, Tier tier, Register out, int count,
                bool* unspecified);

  std::array<Values, kMaxRegisters> low_;
  std::array<Values, kMaxRegisters> high_;
  std::bitset<kMaxRegisters> operands_;  // Those that are ranges.
  Ends result_;
};

}  // namespace quantfuzz::oracle
