// From a failure to a finding: make it reproducible, shrink it, explain it, save it.
#pragma once

#include <span>

#include "harness/finding/report.h"
#include "harness/judge/judge.h"
#include "harness/judge/reproducer.h"

namespace quantfuzz::harness {

struct CaseFile;

// What `replay` needs to judge a finding as the run that saved it did.
struct ReplayTerms {
  std::string flags;           // Such as "--kernel lib.so".
  bool impose_recipe = false;  // The kernel was held to another recipe than its own.
};

// Tries the case in a fresh process. If it passes there, finds which of `history` (the calls before it,
// oldest first) it needs, and the kind becomes `history`. If it fails only now and then, the kind becomes
// `nondeterministic`.
Reproducer reproduce(Judge& judge, const Case& input, const Failure& failure, const Recipe& recipe,
                     std::span<const Case> history = {});

// A finding that is not shrunk: for a case that came from a file, or where there is no kernel to ask.
Finding plain_finding(const Case& input, const Failure& failure, const Recipe& recipe);
Finding shrunk_finding(Judge& judge, const Reproducer& reproducer, const Recipe& recipe);

// Writes the case file into `folder`, under a name made of its key and contents, and sets `file` and
// `replay_command`.
void save_finding(Finding& finding, const std::filesystem::path& folder, const ReplayTerms& terms);
std::filesystem::path save_case_file(const CaseFile& file, FailureKind kind,
                                     const std::filesystem::path& folder);
std::string replay_command(const std::filesystem::path& file, const std::string& flags);
std::string shell_quoted(const std::string& word);

}  // namespace quantfuzz::harness
