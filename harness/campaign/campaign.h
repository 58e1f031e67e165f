// `fuzz`: libFuzzer on each subject in turn, for a time, with its state in a folder.
#pragma once

#include "harness/campaign/program_settings.h"
#include "harness/triage/case_loop.h"

namespace quantfuzz::harness {

struct CampaignProgress {
  std::string_view op;
  double share_done;
  std::int64_t cases;  // Of the whole run.
  double cases_per_second;
  std::int64_t features;
  std::int64_t corpus_size;
};

struct CampaignOptions {
  std::filesystem::path folder;
  double seconds = 60;
  std::int64_t jobs = 1;
  std::vector<std::filesystem::path> seed_paths;  // Fuzzer inputs and case files to start from.
  // Tells the fuzz program how to load the same subjects. The campaign fills in `op` and `recipe`.
  ProgramSettings settings;
  RunOptions run;  // `findings_folder` is ignored: findings go under `folder`.
  std::function<void(const CampaignProgress&)> on_progress;
};

// `subjects` are in the order in which a fuzz program finds them. Throws InputError if the campaign cannot
// start; what goes wrong later is an error in the report.
void run_campaign(const std::vector<Subject>& subjects, const CampaignOptions& options, Report& report);

}  // namespace quantfuzz::harness
