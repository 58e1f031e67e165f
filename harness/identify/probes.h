// Probes: small cases that tell recipes apart, and a way to run them without judging the kernel's values.
#pragma once

#include "harness/generate/space.h"
#include "harness/identify/evidence.h"
#include "harness/subject/runner.h"

namespace quantfuzz::harness {

// ask() calls each variant of the subject once, and passes each result to `see`. The outputs are valid only
// until `see` returns.
enum class Answer : std::uint8_t { returned, unsupported, failed };
Answer ask(Runner& runner, const Case& input, const std::function<void(const Observed&)>& see);

Observed owned(const Observed& observed);

// Draws probes. A kernel may skip most cases without declaring so, so this learns which ones it supports.
class Probes {
 public:
  // With `domain`, every ValueClass but `ordinary` uses the scales and offsets which that recipe covers.
  Probes(const Subject& subject, std::uint64_t seed, const std::optional<Recipe>& domain = std::nullopt);

  // Aims later values at the rounding boundaries that this recipe's own scales give.
  void aim_at(const Recipe& recipe);

  // New values for a spec that the kernel supported, or any spec if `explore`. Nothing if filtered out.
  std::optional<Case> draw(ValueClass value_class, bool explore);

  // Ordinary values for a spec that the kernel supported, but with this largest magnitude in every row.
  std::optional<Case> draw_with_peak(double peak);

  // Draws about `count` probes, and runs each through `put`.
  void run(ValueClass value_class, int count, const std::function<Answer(const Case&)>& put);

 private:
  Shape draw_shape(const Space& space);
  Style draw_style(ValueClass value_class);

  Subject subject_;
  std::vector<Space> spaces_;  // One for each ValueClass.
  Random random_;
  std::vector<Signature> plainest_first_;
  std::size_t next_signature_ = 0;
  std::vector<CaseSpec> supported_;
  CaseSpec last_;
  bool last_explored_ = false;
  std::int64_t size_ = 1;  // Row length multiplier. Grows until the filter's minimum size is met.
  int rejected_in_a_row_ = 0;
};

}  // namespace quantfuzz::harness
