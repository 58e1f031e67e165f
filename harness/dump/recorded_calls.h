#pragma once

#include <filesystem>

#include "harness/files/dump_file.h"
#include "harness/identify/other_recipe.h"

namespace quantfuzz::harness {

// The dumps that were judged under one recipe, kept to check whether another recipe explains them all. Past a
// memory budget only their paths are kept, so memory does not grow with the size of a folder.
class RecordedCalls {
 public:
  // Records a call that was not refused, with its outputs. `path` is empty if there is no file to reread.
  void add(const CaseFile& file, const std::filesystem::path& path, bool failed);
  [[nodiscard]] std::optional<OtherRecipe> other_recipe(const Recipe& held) const;

 private:
  std::vector<Observed> kept_;
  std::array<std::int64_t, 2> kept_bytes_{};  // Of the dumps that passed, and of those that failed.
  std::vector<std::filesystem::path> others_;
};

}  // namespace quantfuzz::harness
