#pragma once

#include "harness/campaign/program_settings.h"
#include "harness/cli/subject_flags.h"

namespace quantfuzz::cli {

inline constexpr const char* kDefaultCampaignFolder = "campaign";

// What a fuzz program needs to come by the same subjects, in whatever folder it runs.
harness::ProgramSettings program_settings(const SubjectFlags& flags);

}  // namespace quantfuzz::cli
