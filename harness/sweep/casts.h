// A cast from float32, compared with the exact oracle on a range of inputs.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/case/case.h"

namespace quantfuzz::harness {

struct SweptCast {
  struct Kernel {
    std::string name;
    std::function<void(std::span<const float> in, void* out)> run;  // From several threads at once.
  };

  std::string name;  // "int8", "int8-floor", "float8_e5m2-plain"
  Cast cast;
  std::vector<Kernel> kernels;
};

// Every narrowing cast of the ports, on these runnable targets.
std::vector<SweptCast> port_casts(std::span<const std::string> targets);

struct CastMismatch {
  std::uint32_t input = 0;  // Bits of the float32.
  std::uint32_t expected = 0;
  std::uint32_t got = 0;
  std::size_t kernel = 0;
};

struct CastResult {
  std::optional<CastMismatch> first;  // The lowest input that is wrong.
  std::int64_t wrong = 0;             // Summed over the kernels.

  CastResult& operator+=(const CastResult& other);
};

inline constexpr std::uint32_t kCastBlock = 4096;  // Inputs in one call: with their results, they stay in L1.

// The oracle's code for each of the float32 bit patterns from `first` on.
void expected_codes(const Cast& cast, std::uint32_t first, std::span<std::uint32_t> codes);

// Runs every kernel on `count` bit patterns from `first` on, against one answer of the oracle. `count` is a
// multiple of kCastBlock.
CastResult sweep_cast(const SweptCast& swept, std::uint32_t first, std::uint32_t count);

}  // namespace quantfuzz::harness
