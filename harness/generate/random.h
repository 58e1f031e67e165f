#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>

namespace quantfuzz::harness {

// SplitMix64. The standard distributions differ between libraries, and a seed must mean the same cases
// everywhere. For the same reason, never draw in two arguments of one call: g++ evaluates them backwards.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  std::int64_t below(std::int64_t limit) {
    return static_cast<std::int64_t>(next() % static_cast<std::uint64_t>(limit));
  }
  std::int64_t between(std::int64_t lowest, std::int64_t highest) {
    return lowest + below(highest - lowest + 1);
  }
  bool one_in(std::int64_t odds) { return below(odds) == 0; }
  double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  double sign() { return one_in(2) ? -1 : 1; }

  template <class Range>
  const auto& pick(const Range& range) {
    return std::begin(range)[below(static_cast<std::int64_t>(std::size(range)))];
  }
  template <class Value>
  Value pick(std::initializer_list<Value> values) {
    return values.begin()[below(static_cast<std::int64_t>(values.size()))];
  }
  template <class Range>
  void shuffle(Range& range) {
    for (auto left = static_cast<std::int64_t>(range.size()); left > 1; --left)
      std::swap(range[left - 1], range[below(left)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace quantfuzz::harness
