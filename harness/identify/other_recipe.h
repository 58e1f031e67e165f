// Checks whether a kernel that fails under its declared recipe is correct under another recipe.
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

// `observed` is everything that the kernel did, the calls that pass under `declared` too. Gives nothing
// unless some element fails under it and one recipe explains them all. The search looks at a sample; the
// recipe that it finds costs one more pass over every element, in constant memory.
std::optional<OtherRecipe> find_other_recipe(std::span<const Observed> observed, const Recipe& declared);

// note_other_recipe() does the same for a kernel that can be called, after a run that made `findings`. The
// recipe must explain new cases and the run's own, which `rewind` regenerates from the start. If one does, it
// becomes the first cause of every finding.
using CaseSource = std::function<std::optional<Case>()>;
void note_other_recipe(Runner& runner, std::span<Finding> findings, std::uint64_t seed,
                       const std::function<CaseSource()>& rewind);

}  // namespace quantfuzz::harness
