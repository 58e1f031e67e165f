// Helps to choose the next case, so that every pair and triple of settings is tried early.
#pragma once

#include "harness/generate/space.h"

namespace quantfuzz::harness {

// Counts how often each setting has been tried: alone, in pairs and in threes.
class Coverage {
 public:
  using Settings = std::vector<std::uint64_t>;

  explicit Coverage(const Space& space) {
    for (const FilterKey& key : filter_keys()) {
      if (key.applies_to(space.op()) && space.signatures().front().value_of(key)) keys_.push_back(&key);
    }
  }

  // The caller's own classes of a case, followed by its dtypes and modes.
  [[nodiscard]] Settings settings_of(std::vector<std::int64_t> classes, const Signature& signature) const {
    for (const FilterKey* key : keys_) classes.push_back(*signature.value_of(*key));
    Settings settings;
    for (const std::int64_t value : classes) settings.push_back(Random(settings.size() << 32 ^ value).next());
    return settings;
  }
  [[nodiscard]] double gain(const Settings& settings) const {
    double total = 0;
    for_each_tuple(settings, [&](std::size_t place, double weight) {
      total += weight / ((1 + counts_[place]) * (1 + counts_[place]));
    });
    return total;
  }
  void add(const Settings& settings) {
    for_each_tuple(settings, [&](std::size_t place, double) { ++counts_[place]; });
  }

 private:
  static constexpr int kBits = 18;

  template <class Visit>
  static void for_each_tuple(const Settings& settings, const Visit& visit) {
    const auto place = [](std::uint64_t sum) { return sum >> (64 - kBits); };
    for (std::size_t i = 0; i < settings.size(); ++i) {
      visit(place(settings[i]), 20);
      for (std::size_t j = 0; j < i; ++j) {
        visit(place(settings[i] + settings[j]), 4);
        for (std::size_t k = 0; k < j; ++k) visit(place(settings[i] + settings[j] + settings[k]), 1);
      }
    }
  }

  std::vector<const FilterKey*> keys_;
  std::vector<std::uint16_t> counts_ = std::vector<std::uint16_t>(std::size_t{1} << kBits);
};

}  // namespace quantfuzz::harness
