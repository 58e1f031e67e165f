// `verify`: judges outputs that a kernel produced elsewhere.
#pragma once

#include <span>

#include "harness/files/dump_file.h"
#include "harness/finding/report.h"

namespace quantfuzz::harness {

struct VerifyOptions {
  std::optional<Recipe> recipe;           // In place of each dump's own, or of the default.
  std::filesystem::path findings_folder;  // For findings that are cut down; if empty, none is saved.
  std::function<void(std::string_view activity, double share_done)> on_progress = [](std::string_view,
                                                                                     double) {};
};

// Tensors in memory. They may be borrowed; a finding in the report then borrows them too. Throws InputError
// if the call is invalid_argument and was not refused, or if an output is absent or has the wrong dtype or
// shape.
void verify(const Case& input, const Outcome& outcome, const VerifyOptions& options, Report& report);

// Case files, or folders of them. One that cannot be read, or lacks its outputs, is an error in the report,
// and the others are still judged.
void verify(std::span<const std::filesystem::path> paths, const VerifyOptions& options, Report& report);

}  // namespace quantfuzz::harness
