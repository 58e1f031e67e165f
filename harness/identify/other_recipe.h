// When a kernel fails under one recipe: is it simply a correct kernel of another?
#pragma once

#include <functional>
#include <span>

#include "harness/finding/report.h"
#include "harness/identify/evidence.h"
#include "harness/subject/runner.h"

namespace quantfuzz::harness {

struct OtherRecipe {
  Recipe recipe;
  // Such as "recipe onnx explains every element: the kernel adds the offset after rounding".
  Cause cause;
};

// `observed` is everything that the kernel did, the calls that pass under `held` too. Gives nothing unless
// some element fails under `held` and one recipe explains them all. The search looks at a sample; the recipe
// that it finds costs one more pass over every element, in constant memory.
std::optional<OtherRecipe> find_other_recipe(std::span<const Observed> observed, const Recipe& held);

// The same for a kernel that can be asked, after a run that made `findings`. A recipe must explain fresh
// cases, and then the run's own, which each call of `rewind` starts to give again. Adds the sentence to every
// finding.
using CaseSource = std::function<std::optional<Case>()>;
void note_other_recipe(Runner& runner, std::span<Finding> findings, std::uint64_t seed,
                       const std::function<CaseSource()>& rewind);

}  // namespace quantfuzz::harness
