#pragma once

#include "harness/campaign/program_settings.h"
#include "harness/cli/command.h"
#include "harness/triage/case_loop.h"

namespace quantfuzz::cli {

// The flags that say which kernels a command runs.
struct SubjectFlags {
  std::string kernel;  // A plug-in; if empty, the ports.
  std::vector<std::string> ops;
  std::vector<std::string> targets;
  std::vector<std::string> only;
  std::string recipe;
  std::string against;  // The variant whose bits the others are held to, if any.
  std::optional<double> timeout;
  bool in_process = false;
  bool takes_every_port = false;  // Otherwise a port of version 2 must be asked for.

  void declare(Flags& flags);
  void declare_without_recipe(Flags& flags);
  void declare_against(Flags& flags);
  // Starts this program again with gcc's AddressSanitizer loaded first, if the plug-in needs that.
  void preload_sanitizer() const;
  // The chosen subjects, and with `against` each of them paired with that one. Those that this CPU cannot run
  // are named on stderr and in the report.
  [[nodiscard]] std::vector<harness::Subject> subjects(harness::Report& report) const;
  // Like subjects(), for a command that generates cases: also drops any that --only leaves with no case.
  [[nodiscard]] std::vector<harness::Subject> subjects_with_cases(harness::Report& report) const;
  // Options that carry the timeout, and the flags that a finding's replay command needs.
  [[nodiscard]] harness::RunOptions run_options() const;
  // What a fuzz program needs to find the same subjects, in whatever folder it runs.
  [[nodiscard]] harness::ProgramSettings program_settings(std::span<const harness::Subject> subjects) const;
  // --only, after the filter of a named format in --op.
  [[nodiscard]] std::string filter_text() const;
  // Whether --op leaves this operator in.
  [[nodiscard]] bool wants(const harness::Operator& op) const;
};

}  // namespace quantfuzz::cli
