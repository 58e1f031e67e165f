#include "harness/sweep/casts.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "oracle/fast.h"

namespace quantfuzz::harness {
namespace {

using Codes = std::array<std::uint32_t, kCastBlock>;

std::uint32_t exact_code(const Cast& cast, std::uint32_t input) {
  return encode(std::bit_cast<float>(input), cast);
}

// Whether bisecting for runs of equal codes pays. Hybrid rounding is not monotonic; int32's runs are short.
bool has_few_steps(const Cast& cast) {
  return cast.rounding != Rounding::hybrid && info(cast.dtype).bits < 32;
}

// Within one stretch (the finite values, Inf or the NaNs of one sign) a rounding is monotonic in the bits.
std::uint32_t float_class_of(std::uint32_t input) {
  constexpr std::uint32_t kInfinity = 0x7F800000;
  const std::uint32_t magnitude = input & 0x7FFFFFFF;
  return (input >> 31) * 3 + (magnitude >= kInfinity ? 1 : 0) + (magnitude > kInfinity ? 1 : 0);
}

// If the oracle gives both ends of a monotonic range one code, it gives that to all between.
bool is_one_step(const Cast& cast, std::uint32_t first, std::uint32_t last) {
  return float_class_of(first) == float_class_of(last) && exact_code(cast, first) == exact_code(cast, last);
}

void fill_steps(const Cast& cast, std::uint32_t first, std::span<std::uint32_t> codes) {
  const auto count = static_cast<std::uint32_t>(codes.size());
  if (is_one_step(cast, first, first + count - 1))
    return std::fill(codes.begin(), codes.end(), exact_code(cast, first));
  fill_steps(cast, first, codes.first(count / 2));
  fill_steps(cast, first + count / 2, codes.subspan(count / 2));
}

// A block's results, laid out as the kernels write them.
class Packed {
 public:
  explicit Packed(DType dtype) : bits_(info(dtype).bits) {}

  void assign(const Codes& codes) {
    if (bits_ == 4) {
      for (std::size_t i = 0; i < kCastBlock / 2; ++i) bytes_[i] = codes[2 * i] | codes[2 * i + 1] << 4;
    } else if (bits_ == 8) {
      std::ranges::copy(codes, bytes_.begin());
    } else if (bits_ == 16) {
      for (std::size_t i = 0; i < kCastBlock; ++i) std::memcpy(&bytes_[2 * i], &codes[i], 2);
    } else {
      std::memcpy(bytes_.data(), codes.data(), sizeof codes);
    }
  }
  // Makes every element differ from `other`, so that an element that the kernel leaves unwritten shows.
  void assign_unlike(const Packed& other) {
    for (std::size_t i = 0; i < size(); i += 64) {
      for (std::size_t j = i; j < i + 64; ++j) bytes_[j] = other.bytes_[j] ^ 0x55;
    }
  }
  void copy(const Packed& other) { std::memcpy(data(), other.bytes_.data(), size()); }

  [[nodiscard]] std::uint32_t code(std::size_t index) const {
    std::uint32_t word = 0;
    std::memcpy(&word, &bytes_[index * bits_ / 8], sizeof word);
    return (word >> (index * bits_ % 8)) & (~std::uint32_t{0} >> (32 - bits_));
  }
  bool operator==(const Packed& other) const {
    return std::memcmp(bytes_.data(), other.bytes_.data(), size()) == 0;
  }
  void* data() { return bytes_.data(); }

 private:
  [[nodiscard]] std::size_t size() const { return kCastBlock * bits_ / 8; }

  alignas(64) std::array<std::uint8_t, sizeof(Codes)> bytes_{};
  std::size_t bits_;
};

class BlockSweeper {
 public:
  explicit BlockSweeper(const SweptCast& swept)
      : swept_(swept),
        expected_(swept.cast.dtype),
        unwritten_(swept.cast.dtype),
        got_(swept.cast.dtype),
        other_nans_(swept.cast.dtype) {}

  void sweep(std::uint32_t first, CastResult& result) {
    expect(first);
    for (std::uint32_t i = 0; i < kCastBlock; ++i) inputs_[i] = std::bit_cast<float>(first + i);
    for (std::size_t kernel = 0; kernel < swept_.kernels.size(); ++kernel) {
      got_.copy(unwritten_);
      swept_.kernels[kernel].run(inputs_, got_.data());
      if (got_ == expected_ || (has_other_nans_ && got_ == other_nans_)) continue;
      const CastResult block = examine(first, kernel);
      result += block;
      if (block.wrong > 0) continue;
      other_nans_.copy(got_);
      has_other_nans_ = true;
    }
  }

 private:
  void expect(std::uint32_t first) {
    const Cast& cast = swept_.cast;
    const bool level = has_few_steps(cast) && is_one_step(cast, first, first + kCastBlock - 1);
    if (level && was_level_ && exact_code(cast, first) == codes_.front()) return;
    expected_codes(cast, first, codes_);
    expected_.assign(codes_);
    unwritten_.assign_unlike(expected_);
    was_level_ = level;
    has_other_nans_ = false;
  }

  [[nodiscard]] CastResult examine(std::uint32_t first, std::size_t kernel) const {
    CastResult result;
    for (std::uint32_t i = 0; i < kCastBlock; ++i) {
      const std::uint32_t got = got_.code(i);
      if (got == codes_[i] || same_value(swept_.cast.dtype, got, codes_[i])) continue;
      if (result.wrong++ == 0) result.first = {first + i, codes_[i], got, kernel};
    }
    return result;
  }

  const SweptCast& swept_;
  alignas(64) std::array<float, kCastBlock> inputs_{};
  Codes codes_{};
  Packed expected_;
  Packed unwritten_;
  Packed got_;
  Packed other_nans_;  // Results that passed for the present `expected_`, though their NaNs have other bits.
  bool has_other_nans_ = false;
  bool was_level_ = false;
};

}  // namespace

CastResult& CastResult::operator+=(const CastResult& other) {
  wrong += other.wrong;
  if (other.first && (!first || other.first->input < first->input)) first = other.first;
  return *this;
}

void expected_codes(const Cast& cast, std::uint32_t first, std::span<std::uint32_t> codes) {
  if (has_few_steps(cast) && !codes.empty()) return fill_steps(cast, first, codes);
  for (std::uint32_t& code : codes) code = exact_code(cast, first++);
}

CastResult sweep_cast(const SweptCast& swept, std::uint32_t first, std::uint32_t count) {
  const fast::DefaultFloatEnvironment environment;  // Widening to double must keep subnormals.
  const auto sweeper = std::make_unique<BlockSweeper>(swept);
  CastResult result;
  for (std::uint32_t done = 0; done < count; done += kCastBlock) sweeper->sweep(first + done, result);
  return result;
}

}  // namespace quantfuzz::harness
