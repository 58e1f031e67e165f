#include "harness/dump/recorded_calls.h"

#include "harness/base/interrupt.h"
#include "harness/judge/compare.h"

namespace quantfuzz::harness {

void RecordedCalls::add(const CaseFile& file, const std::filesystem::path& path, bool failed) {
  constexpr std::int64_t kBudgetBytes = 16 << 20;
  constexpr std::int64_t kOverheadBytes = 2048;
  std::int64_t& bytes = kept_bytes_[failed ? 1 : 0];
  if (bytes >= kBudgetBytes && !path.empty()) return others_.push_back(path);
  bytes += file.input.x().byte_size() + file.outputs->outputs.y().byte_size() + kOverheadBytes;
  kept_.push_back({file.input, file.outputs->outputs});
}

std::optional<OtherRecipe> RecordedCalls::other_recipe(const Recipe& held) const {
  std::optional<OtherRecipe> other = find_other_recipe(kept_, held);
  if (!other) return std::nullopt;
  for (const std::filesystem::path& path : others_) {
    throw_if_interrupted();
    const CaseFile file = read_dump(path, {.recipe = held}).file;
    if (!file.outputs || !judge_outcome(file.input, other->recipe, *file.outputs, "").failures.empty())
      return std::nullopt;
  }
  return other;
}

}  // namespace quantfuzz::harness
