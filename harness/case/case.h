// The one Case: what generators, fuzzers and files produce, and what the judge and the shrinker consume.
#pragma once

#include <array>
#include <cstdint>

#include <vector>

#include "harness/base/input_error.h"
#include "oracle/operator.h"

namespace quantfuzz::harness {

// The harness speaks the oracle's vocabulary throughout.
using namespace oracle;
using oracle::name;  // NOLINT(misc-unused-using-decls): keeps overloads declared here from hiding these.

inline constexpr int kMaxRank = 16;  // Of a case, which may be invalid; the operators stop at 8.
inline constexpr int kMaxCores = 1024;

// Every tensor of a call has a slot: the inputs, then the outputs.
inline constexpr std::size_t kSlotCount = kInputs.size() + kOutputs.size();
constexpr std::size_t slot_of(Input input) { return static_cast<std::size_t>(input); }
constexpr std::size_t slot_of(Output output) { return kInputs.size() + static_cast<std::size_t>(output); }
constexpr bool is_input_slot(std::size_t slot) { return slot < kInputs.size(); }
inline constexpr std::array<std::string_view, kSlotCount> kSlotNames = {"x",           "scale", "offset",
                                                                        "group_index", "y",     "y_scale"};

// Where the tensors lie in memory. Each has a guard page on either side, and is pushed against one of them.
struct Placement {
  bool at_start = false;                        // Against the guard before it, not the one after.
  std::array<std::uint8_t, kSlotCount> gaps{};  // Elements left between it and that guard, which misalign it.

  bool operator==(const Placement&) const = default;
};

struct Case : Call {
  Placement placement;
  std::int32_t cores = 1;
  std::int64_t tile_columns = 0;
  std::vector<Case> earlier;  // Calls to make first, in a fresh process, for a fault that needs them.

  bool operator==(const Case&) const = default;
};

}  // namespace quantfuzz::harness
