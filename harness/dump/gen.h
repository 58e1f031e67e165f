// `gen`: cases as files, for a kernel that runs where the harness cannot.
#pragma once

#include <filesystem>
#include <span>

#include "harness/generate/directed.h"

namespace quantfuzz::harness {

struct GenOptions {
  std::filesystem::path folder;
  bool npy = false;            // Otherwise raw .bin.
  std::int64_t count = 500;    // For each subject: directed cases, and generated ones once those run out.
  std::optional<Sizes> sizes;  // If absent, small but for a few matrices of more than 65,536 rows.
  std::uint64_t seed = 1;
  bool names_recipe = false;  // Whether each case file carries its subject's recipe.
  std::function<void(double share_done)> on_progress;
};

struct Generated {
  std::string op;
  std::int64_t cases = 0;
  std::int64_t invalid = 0;  // How many of `cases` the kernel must refuse.
  std::int64_t bytes = 0;
  double directed_share = 0;
};

// The subjects only describe which cases are wanted, and need no variants. Files appear once all are
// complete. No existing file is changed, except that a .tsv list may grow. Throws InputError.
std::vector<Generated> gen(std::span<const Subject> subjects, const GenOptions& options);

}  // namespace quantfuzz::harness
