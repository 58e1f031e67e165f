// The processor that the mutants simulate: its vectors, its cores and its hardware exceptions.
#pragma once

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace quantfuzz::mutants {

using Index = std::int64_t;

constexpr Index kLanes = 16;
using Codes = std::array<std::uint32_t, kLanes>;

struct Range {
  Index begin;
  Index end;

  [[nodiscard]] Index size() const { return end - begin; }
};

inline Index ceil_div(Index a, Index b) { return a / b + (a % b != 0 ? 1 : 0); }
inline Index round_up(Index a, Index unit) { return ceil_div(a, unit) * unit; }

// One core's range of `total` items. The first `total mod cores` cores get one item more.
inline Range share(Index total, Index cores, Index core) {
  const Index begin = total / cores * core + std::min(core, total % cores);
  return {begin, begin + total / cores + (core < total % cores ? 1 : 0)};
}

// Integer division that raises SIGFPE for a zero divisor as x86 does, on any processor and with any
// optimizer.
inline Index machine_divide(Index a, Index b) {
  if (b != 0) return a / b;
  std::raise(SIGFPE);
  return 0;
}

inline bool is_aligned(const void* address, std::uintptr_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

// Raises SIGSEGV for a misaligned address, as an aligned vector load or store does.
inline void require_aligned(const void* address, std::uintptr_t bytes) {
  if (!is_aligned(address, bytes)) std::raise(SIGSEGV);
}

// Reads memory and ignores the result, like a vector load whose lanes are then masked off.
inline void load_and_discard(const void* address, Index bytes) {
  for (Index i = 0; i < bytes; ++i) static_cast<void>(static_cast<const volatile char*>(address)[i]);
}

// Rewrites memory with its own contents, as a load-blend-store sequence does in its masked-off lanes.
inline void store_back(void* address, Index bytes) {
  auto* memory = static_cast<volatile char*>(address);
  for (Index i = 0; i < bytes; ++i) {
    const char kept = memory[i];
    memory[i] = kept;
  }
}

inline void enable_flush_to_zero() {
#if defined(__x86_64__)
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#elif defined(__aarch64__)
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  asm volatile("msr fpcr, %0" : : "r"(control | 1U << 24));
#endif
}

}  // namespace quantfuzz::mutants
