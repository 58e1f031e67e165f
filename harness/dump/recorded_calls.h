#pragma once

#include <filesystem>
#include <span>

#include "harness/files/dump_file.h"
#include "harness/identify/other_recipe.h"

namespace quantfuzz::harness {

// The dumps that were held to one recipe, kept to ask whether another explains them all. Past a budget only
// their paths are kept, so that memory does not grow with a folder.
class RecordedCalls {
 public:
  // A call that was not refused, and its outputs. `path` is empty if they cannot be read again.
  void add(const CaseFile& file, const std::filesystem::path& path, bool failed);
  [[nodiscard]] std::optional<OtherRecipe> other_recipe(const Recipe& held) const;

 private:
  std::vector<Observed> kept_;
  std::array<std::int64_t, 2> kept_bytes_{};  // Of those that passed, and of those that failed.
  std::vector<std::filesystem::path> others_;
};

}  // namespace quantfuzz::harness
