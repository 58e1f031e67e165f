// Edits that break one rule of a valid call. Fully random input would nearly always fail the first check, and
// never reach the later rules.
#pragma once

#include <functional>

#include "harness/case/filter.h"
#include "harness/generate/random.h"

namespace quantfuzz::harness {

enum class GroupFault : std::uint8_t {
  negative,
  exceeds_rows,
  decreasing,
  wraps_to_valid,  // Valid if truncated to its low 32 or 16 bits.
  last_too_small,
  no_groups,
};
inline constexpr int kGroupFaultCount = static_cast<int>(GroupFault::no_groups) + 1;

// Breaks the entry at `position`, modulo their number. Does nothing to a call without group_index entries.
void inject_group_fault(Call& call, GroupFault fault, std::int64_t position, Random& random);

enum class ArgumentFault : std::uint8_t {
  input_dtype,
  y_dtype,
  mode,
  axis,
  group_size,
  rank,
  odd_row,
  empty_row,
  parameter_shape
};
inline constexpr int kArgumentFaultCount = static_cast<int>(ArgumentFault::parameter_shape) + 1;

// Tries to make the call invalid_argument in this way, and says whether it is. If not, the call is unchanged.
bool inject_argument_fault(Call& call, ArgumentFault fault, Random& random);

// Every way to change one dtype, one attribute or one shape. Which of them break a call depends on the call.
using ArgumentEdit = std::function<void(Call&)>;
std::vector<ArgumentEdit> argument_edits(const Operator& op);
// Gives a dtype, a mode or a flag this value, adding or removing the input if the key is one.
ArgumentEdit setting(const FilterKey& key, std::int64_t value);
// Says whether the edit makes the call invalid_argument. If not, the call is unchanged.
bool apply_if_invalid(Call& call, const ArgumentEdit& edit);

}  // namespace quantfuzz::harness
