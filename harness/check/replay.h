// `replay`: case files against subjects, and the oracle against each file's `expect`.
#pragma once

#include <span>

#include "harness/triage/case_loop.h"

namespace quantfuzz::harness {

struct ReplayOptions {
  RunOptions run;
  // Whether a file may impose its recipe. The ports have only their own.
  bool subjects_take_file_recipe = false;
  // Whether a file that no subject is for passes if the oracle agrees with its `expect`: for an operator
  // without a port.
  bool expect_alone_passes = false;
  std::function<void(double share_done)> on_progress;
};

// A file that cannot be read is an error in the report, and the others still run.
void replay(std::span<const std::filesystem::path> paths, std::vector<Subject> subjects,
            const ReplayOptions& options, Report& report);

}  // namespace quantfuzz::harness
