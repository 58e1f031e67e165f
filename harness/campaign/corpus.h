// Corpus upkeep: seeding, minimizing, merging, and promoting findings. Failures throw InputError.
#pragma once

#include <span>

#include "harness/campaign/folder.h"
#include "harness/campaign/program_settings.h"

namespace quantfuzz::harness {

struct Seed {
  const Operator* op;
  std::string bytes;
};

// Reads the fuzzer inputs under `paths`, and encodes each call in their case files that is small enough.
std::vector<Seed> read_seeds(std::span<const std::filesystem::path> paths);

// Copies the inputs that the folder lacks, and returns how many.
std::int64_t add_inputs(const CampaignFolder& folder, std::span<const Seed> seeds);
// Copies the case files that the folder's findings lack, and returns how many.
std::int64_t add_findings(const CampaignFolder& folder, std::span<const std::filesystem::path> files);

// Removes the inputs that one of `subjects` takes and libFuzzer's merge finds to add no feature. It only ever
// deletes, and only after the merge has succeeded, so it is safe to kill. Returns false if they take none.
bool minimize_corpus(const CampaignFolder& folder, const Operator& op, std::span<const Subject> subjects,
                     ProgramSettings settings);

// Writes the case file as `regressions`/OP/NAME, and returns that path. Never replaces another case.
std::filesystem::path promote(const std::filesystem::path& file, const std::filesystem::path& regressions);

}  // namespace quantfuzz::harness
