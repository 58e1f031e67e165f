// A kernel's recorded inputs and outputs, stored so that many recipes can be scored against them quickly.
#pragma once

#include <array>
#include <map>
#include <string>
#include <unordered_map>

#include "harness/case/case.h"

namespace quantfuzz::harness {

// A call that was not refused, and what it returned, in the right dtypes and shapes.
struct Observed {
  Case input;
  Outputs outputs;
};

// The kind of values in a case. Scored separately, so that bugs on extreme values cannot outweigh the rest.
enum class ValueClass : std::uint8_t {
  ordinary,
  extreme,     // Any x and any positive scale.
  any_scale,   // Outside the domain of a recipe for positive scales.
  any_offset,  // Outside the domain of a recipe whose offsets are codes.
};
inline constexpr std::array kValueClasses = {ValueClass::ordinary, ValueClass::extreme, ValueClass::any_scale,
                                             ValueClass::any_offset};

bool covers(const Recipe& recipe, ValueClass value_class);

struct Score {
  // For each ValueClass. A case adds the square root of its wrong elements, so fully explained cases win.
  std::array<std::int64_t, kValueClasses.size()> cost{};
  std::int64_t wrong_ordinary_cases = 0;
  std::int64_t unspecified_ordinary_scales = 0;  // Counts only scales that the kernel computes.
  std::int64_t checked = 0;
  std::int64_t unspecified = 0;  // Also counts elements that have several right codes.

  [[nodiscard]] bool clean() const { return cost == decltype(cost){}; }
  Score& operator+=(const Score& other);
};

// Up to Evaluator::kStripSize elements of an output.
struct OutputStrip {
  const TensorSpec* output;
  std::int64_t begin;
};
// The first `most` strips that hold an element which the recipe rejects.
std::vector<OutputStrip> wrong_strips(const Observed& observed, const Recipe& recipe, std::size_t most);

// A key that is equal for two recipes only if they agree on every call with this call's dtypes and modes.
std::string fingerprint(const Call& call, const Recipe& recipe);

class Evidence {
 public:
  struct Sample {
    Observed observed;
    ValueClass value_class;
    std::vector<OutputStrip> strips;
  };

  // Recipes are searched for among those of this version of the contract.
  Evidence(const Operator& op, int version);
  [[nodiscard]] int version() const { return version_; }
  // Those of that version, but for the ones of other operators.
  [[nodiscard]] std::span<const Preset> presets() const { return presets_; }

  // Of a large output, only the first strips and those in `failing_strips` count.
  void add(Observed observed, ValueClass value_class, std::vector<OutputStrip> failing_strips = {});
  // Records a call that crashed or otherwise gave no result. It counts against recipes that cover its class.
  void add_breakdown(ValueClass value_class);

  // Stops early, with a partial score, once the cost of the ordinary cases exceeds `limit`.
  Score score(const Recipe& recipe, std::int64_t limit = INT64_MAX);
  // The values of a choice among which the recipe's own was picked.
  [[nodiscard]] std::vector<float> rivals_of(const RecipeField& field, const Recipe& recipe) const;
  [[nodiscard]] bool equivalent(const Recipe& a, const Recipe& b) const;
  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }

 private:
  // Samples with the same dtypes and modes. Recipes with equal fingerprints for them share one cached score.
  struct Group {
    struct Tally {
      Score score;
      std::size_t samples_done = 0;
    };
    std::vector<std::size_t> samples;
    std::unordered_map<std::string, Tally> by_fingerprint;
  };

  int version_;
  std::vector<Preset> presets_;
  std::vector<Sample> samples_;
  std::map<std::string, Group> groups_;
  std::array<std::int64_t, kValueClasses.size()> breakdowns_{};
};

}  // namespace quantfuzz::harness
