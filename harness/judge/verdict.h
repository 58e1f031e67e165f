// What the judge says of one case.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/base/code_address.h"
#include "harness/judge/features.h"

namespace quantfuzz::harness {

// The second half of a finding's key. Users list keys as known, so the names are permanent.
enum class FailureKind : std::uint8_t {
  // A wrong element.
  rounding,    // Next to the right value.
  saturation,  // At or beyond the end of the output's range.
  nan,         // NaN goes in.
  subnormal,   // What another rule for flushing gives.
  value,       // None of those, or wrong even for the plainest operands.
  indexing,    // Right when all elements are equal, so another element's data was used.
  scale,       // A scale that the kernel computes.
  offset,      // Likewise.
  unwritten,
  // Memory.
  strides,  // Right when every tensor is dense.
  padding,  // Bits of an output that belong to no element.
  out_of_bounds_read,
  out_of_bounds_write,
  input_modified,
  // Validation.
  missing_trap,
  wrong_trap,
  false_trap,
  write_before_trap,
  // State.
  float_state,
  registers,
  nondeterministic,
  history,  // Only after an earlier call.
  // No result.
  crash,
  hang,
  error,
  // Hazards, which are no failures: see hazards.h.
  non_finite,
  round_trip,
  // Another variant gives other bits.
  differs,
  // The oracle disagrees with a file's `expect`.
  expect,
  // Later numbers are given out by kind_named().
};

inline constexpr std::size_t kFailureKindCount = static_cast<std::size_t>(FailureKind::expect) + 1;
// Every new kind is shrunk, which is slow, so cap them in case a kernel builds kind names from its data.
inline constexpr std::size_t kMaxKinds = 64;

// A case with more elements takes seconds for each call, so its failure is reported as it is.
inline constexpr std::int64_t kMaxElementsCalledAgain = std::int64_t{1} << 28;

std::string_view name(FailureKind kind);

// The kind with that name, added if it is new. A new name is an output's, or kKernelKind plus a kernel's own
// word, and its number holds only in this process. Once there are kMaxKinds, new names give `error`.
FailureKind kind_named(std::string_view kind_name);
inline constexpr std::string_view kKernelKind = "kernel.";
inline constexpr std::string_view kKindCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

// Where in an output the wrong elements lie. Its rows are all dimensions but the last.
struct ErrorMap {
  Shape shape;
  int rows = 0;
  int columns = 0;
  std::vector<std::int64_t> cells;  // Counts, row-major.
  std::int64_t total = 0;

  void add(std::int64_t index);
};

struct Mismatch {
  const TensorSpec* output = nullptr;
  std::int64_t index = 0;
  std::uint32_t expected = 0;
  std::uint32_t got = 0;
  Operands operands{};
  FailureKind kind = FailureKind::value;  // From this element alone, before diagnose().
  bool has_known_cause = false;           // `kind` is then the name of that cause, and needs no diagnosis.
  // The least and the greatest code that is right, if a bounded step makes them differ.
  std::optional<std::pair<std::uint32_t, std::uint32_t>> range;
};

struct Failure {
  FailureKind kind;
  std::string subject;  // The variant's name.
  std::string detail;   // In words, for a failure that is not a Mismatch.
  std::optional<Mismatch> mismatch;
  ErrorMap map;
  Outputs outputs;  // What the kernel returned, unless that is large.
  bool from_sanitizer = false;
  std::optional<CodeAddress> fault_at;  // Where the kernel was when it crashed or touched a guard page.
  std::string against;                  // The variant that gave `mismatch->expected`, if the oracle did not.

  // Whether arithmetic or indexing made an element wrong, and not memory, an earlier call or chance.
  [[nodiscard]] bool is_wrong_value() const {
    return mismatch && against.empty() && (kind < FailureKind::unwritten || kind > FailureKind::expect);
  }
};

// Counts of elements, taken once however many variants ran.
struct Tally {
  std::int64_t checked = 0;
  std::int64_t saturated = 0;    // Of those checked.
  std::int64_t tolerated = 0;    // Of those checked: right only by the recipe's tolerance for quotients.
  std::int64_t open = 0;         // Of those checked: the recipe's unspecified choices allow several codes.
  std::int64_t wrong = 0;        // Of those checked.
  std::int64_t differing = 0;    // Of those checked: two kernels gave different codes.
  std::int64_t unspecified = 0;  // Not checked.
  std::int64_t unjudged = 0;     // Of x, in calls that set qf2_details::outputs_unjudged.

  Tally& operator+=(const Tally& other);
  [[nodiscard]] bool proves_nothing() const { return checked == saturated && unjudged == 0; }
};

// How a kernel says that it split a call. See qf2_details.
struct WorkSplit {
  std::optional<std::uint64_t> tiling_key;
  std::int64_t tile_rows = 0;
  std::int64_t tile_columns = 0;
};

struct Verdict {
  bool skipped = false;  // Unsupported, invalid for a kernel that does not validate, or wholly unspecified.
  bool taken = false;    // The kernel was called, and did not decline.
  std::optional<std::string> declined;  // The kernel's message, if it was called and declined.
  bool declined_a_repeat = false;       // It took the call, and then declined the same call.
  std::vector<Failure> failures;        // At most one of each kind.
  std::vector<Failure> hazards;         // Likewise, if the judge looks for them.
  Tally tally;
  Features features;
  WorkSplit split;

  [[nodiscard]] bool passed() const { return !skipped && failures.empty(); }
  [[nodiscard]] const Failure* find(FailureKind kind) const;
  void add(Failure failure);
};

}  // namespace quantfuzz::harness
