// Case: the call that generators, fuzzers and files produce, and that the judge and the shrinker consume.
#pragma once

#include <array>
#include <cstdint>

#include <vector>

#include "harness/base/input_error.h"
#include "oracle/basics.h"
#include "oracle/presets.h"
#include "oracle/registry.h"

namespace quantfuzz::harness {

// Nearly every declaration in the harness names a type of the oracle's.
using namespace oracle;
using oracle::name;  // NOLINT(misc-unused-using-decls): keeps overloads declared here from hiding these.

inline constexpr int kMaxCores = 1024;

// How the rows of a tensor lie in memory, for a kernel that takes strides. The default is dense.
struct View {
  std::uint8_t row_gap = 0;  // Elements between one row and the next.
  bool transposed = false;   // The last dimension varies slowest. There is then no gap.

  bool operator==(const View&) const = default;
};

// Where the tensors lie in memory. Each has a guard page on either side, and is pushed against one of them.
struct Placement {
  bool at_start = false;                        // Against the leading guard page, not the trailing one.
  std::array<std::uint8_t, kSlotCount> gaps{};  // Elements between tensor and guard, to misalign it.
  std::array<View, kSlotCount> views{};

  bool operator==(const Placement&) const = default;
};

struct Case : Call {
  Placement placement;
  std::int32_t cores = 1;
  std::int64_t tile_columns = 0;
  std::vector<Case> earlier;  // Calls to make first, in a fresh process, for a fault that needs them.

  bool operator==(const Case&) const = default;
};

inline bool has_views(const Case& input) { return input.placement.views != Placement{}.views; }

}  // namespace quantfuzz::harness
