// Cases that together give a plug-in's kernel every bit pattern of x, float32 included.
#pragma once

#include "harness/judge/judge.h"
#include "harness/sweep/narrow_inputs.h"

namespace quantfuzz::harness {

// Every x under one signature, scale and offset, cut into slices of consecutive bit patterns.
class SlicedCall {
 public:
  // Nothing if the subject takes no case like this one.
  static std::optional<SlicedCall> make(const Space& space, const NarrowInputsCase& setting);

  [[nodiscard]] std::int64_t slices() const;
  [[nodiscard]] Case slice(std::int64_t number) const;
  // Equal for slices whose values have one sign and exponent, and so are likely to fail alike.
  [[nodiscard]] std::uint64_t binade_of(std::int64_t slice) const;

 private:
  SlicedCall() = default;

  Case pattern_;                      // All but the values of x.
  std::vector<std::int32_t> places_;  // Of the swept values in x; empty if that is all of x.
  DataRange data_ = DataRange::any;
};

// For x of up to 16 bits, the settings of narrow_inputs_cases(). For float32, each combination of y's dtype
// and modes, with the scale 1 and with each of `scales`.
std::vector<SlicedCall> sliced_calls(const Subject& subject, std::span<const double> scales);

// The verdict on a slice whose results rise or fall with x, from one call and without a finding's details:
// the oracle is asked only where the code changes. Nothing if the slice needs the whole judge.
std::optional<Tally> tally_of_steps(Runner& runner, const Case& slice);

}  // namespace quantfuzz::harness
