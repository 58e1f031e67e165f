#include "fuzz/kernel_constants.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace quantfuzz::fuzz {
namespace {

// Ordinary mutations reach the lengths below this range, and no input holds one above it.
constexpr std::uint64_t kLeast = 130;
constexpr std::uint64_t kMost = 1 << 21;
constexpr int kPlaceBits = 10;
constexpr std::size_t kPlaces = std::size_t{1} << kPlaceBits;
constexpr std::uint32_t kMinStreak = 4;
constexpr std::uint32_t kReportEvery = 64;
// Marks a number that counts at once, since long inputs are too rare for a streak.
constexpr std::uint32_t kFromRemainder = 1U << 31;

// The kernel's threads write these, so they are atomic.
std::array<std::atomic<std::uint32_t>, kPlaces> noted_operands;
std::atomic<bool> has_operand;
std::atomic<std::uint64_t> least_noted = kLeast;
std::atomic<std::uint64_t> long_length = 0;

struct Streak {
  std::uint32_t value = 0;
  std::uint32_t length = 0;
};
std::array<Streak, kPlaces> streaks;

void store(std::uint64_t value, const void* caller, int side) {
  const std::uint64_t place =
      (reinterpret_cast<std::uintptr_t>(caller) + side) * 0x9E3779B97F4A7C15 >> (64 - kPlaceBits);
  noted_operands[place].store(value, std::memory_order_relaxed);
  has_operand.store(true, std::memory_order_relaxed);
}

void note(std::uint64_t value, const void* caller, int side) {
  if (value >= least_noted.load(std::memory_order_relaxed) && value <= kMost) store(value, caller, side);
}

// No hook sees the divisor of a remainder. But if `value` is a long length's remainder, the rest is a
// multiple of it.
void note_constant(std::uint64_t constant, std::uint64_t value, const void* caller) {
  note(constant, caller, 0);
  note(value, caller, 1);
  if (const std::uint64_t length = long_length.load(std::memory_order_relaxed);
      value >= kLeast && value < length && length - value >= kLeast)
    store((length - value) | kFromRemainder, caller, 2);
}

}  // namespace

void watch_constants(const oracle::Tensor& x) {
  constexpr std::int64_t kLong = 2048;
  least_noted = std::max<std::uint64_t>(x.count() + 1, kLeast);
  const std::int64_t longest = x.rank() > 0 ? std::ranges::max(x.shape()) : 0;
  long_length = longest >= kLong ? longest : 0;
}

std::vector<std::int64_t> take_constants() {
  std::vector<std::int64_t> constants;
  if (!has_operand.exchange(false)) return constants;
  for (std::size_t place = 0; place < kPlaces; ++place) {
    const std::uint32_t value = noted_operands[place].load(std::memory_order_relaxed);
    if (value == 0) continue;
    noted_operands[place].store(0, std::memory_order_relaxed);
    Streak& streak = streaks[place];
    streak = {value, value == streak.value ? streak.length + 1 : 1};
    if (value >= kFromRemainder || streak.length % kReportEvery == kMinStreak)
      constants.push_back(value & ~kFromRemainder);
  }
  return constants;
}

extern "C" {

void quantfuzz_trace_cmp8(std::uint64_t a, std::uint64_t b) {
  note(a, __builtin_return_address(0), 0);
  note(b, __builtin_return_address(0), 1);
}

void quantfuzz_trace_cmp4(std::uint32_t a, std::uint32_t b) {
  note(a, __builtin_return_address(0), 0);
  note(b, __builtin_return_address(0), 1);
}

void quantfuzz_trace_const_cmp8(std::uint64_t a, std::uint64_t b) {
  note_constant(a, b, __builtin_return_address(0));
}
void quantfuzz_trace_const_cmp4(std::uint32_t a, std::uint32_t b) {
  note_constant(a, b, __builtin_return_address(0));
}
void quantfuzz_trace_div8(std::uint64_t divisor) { note(divisor, __builtin_return_address(0), 0); }
void quantfuzz_trace_div4(std::uint32_t divisor) { note(divisor, __builtin_return_address(0), 0); }

}  // extern "C"

}  // namespace quantfuzz::fuzz
