// The oracle's answer for one output as bits in the kernel's own buffer, for a judge that knows no dtypes.
#pragma once

#include "harness/case/views.h"

namespace quantfuzz::harness {

struct RightBits {
  // The element at that bit is right if its code lies in the range of any of its choices.
  struct Choice {
    std::int64_t first_bit;
    int bits;
    std::uint32_t low;
    std::uint32_t high;
  };

  std::vector<std::byte> expected;
  std::vector<std::byte> judged;     // The bits of the elements that have one right code.
  std::vector<std::byte> untouched;  // The bytes that hold no element, and that the kernel must not write.
  std::vector<Choice> choices;       // For the first few hundred elements that have several, in order.
};

// Includes any other output that lies in the same buffer. The call must not be refused.
RightBits right_bits(const Call& call, const Recipe& recipe, const Storage& storage, const TensorSpec& output,
                     View view);

}  // namespace quantfuzz::harness
