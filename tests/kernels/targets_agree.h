// Compares the targets that take shortcuts with the portable one, which has none.
#ifndef QUANTFUZZ_TESTS_KERNELS_TARGETS_AGREE_H
#define QUANTFUZZ_TESTS_KERNELS_TARGETS_AGREE_H

#include <gtest/gtest.h>

#include <algorithm>
#include <tuple>

#include "tests/kernels/call.h"

namespace quantfuzz::test {

// For a Call or a BlockCall.
template <class AnyCall>
void expect_targets_agree(AnyCall& call) {
  call.execution.target = "EMU128";
  const Bytes expected = call.result();
  for (const Target& target : targets()) {
    if (!target.runnable || target.name == "EMU128") continue;
    call.execution.target = target.name;
    const Bytes got = call.result();
    ASSERT_TRUE(got == expected) << target.name << ", dtypes of x, y and scale, and the scale's shape "
                                 << testing::PrintToString(std::tuple(call.x.dtype, call.y.dtype,
                                                                      call.scale.dtype, call.scale.shape))
                                 << ", first at byte "
                                 << std::ranges::mismatch(got, expected).in1 - got.begin();
  }
}

}  // namespace quantfuzz::test

#endif  // QUANTFUZZ_TESTS_KERNELS_TARGETS_AGREE_H
