// `replay`: case files against subjects, and the oracle against each file's `expect`.
#pragma once

#include <span>

#include "harness/triage/case_loop.h"

namespace quantfuzz::harness {

struct ReplayOptions {
  RunOptions run;
  // Whether a case file's recipe may override the subject's. False for the ports, whose recipe is fixed.
  bool subjects_take_file_recipe = false;
  bool subjects_are_ports = false;  // A finding of any other kernel then gets a warning.
  // Whether a case that no subject takes passes when the oracle agrees with its file's `expect`. This serves
  // the calls that have no port.
  std::function<bool(const Case&)> expect_alone_passes = [](const Case&) { return false; };
  std::function<void(double share_done)> on_progress;
};

// A file that cannot be read is an error in the report, and the others still run. The caller
// then applies require_a_checked_file().
void replay(std::span<const std::filesystem::path> paths, std::vector<Subject> subjects,
            const ReplayOptions& options, Report& report);

}  // namespace quantfuzz::harness
