// `verify`: judges outputs that a kernel produced elsewhere.
#pragma once

#include <span>

#include "harness/files/dump_file.h"
#include "harness/finding/report.h"

namespace quantfuzz::harness {

struct VerifyOptions {
  std::optional<Recipe> recipe;           // In place of each dump's own, or of the default.
  std::filesystem::path findings_folder;  // Where shrunk findings are saved; if empty, none is.
  std::function<void(std::string_view activity, double share_done)> on_progress = [](std::string_view,
                                                                                     double) {};
};

// Verifies tensors in memory. If they are borrowed, findings in the report borrow them too. Throws InputError
// for an invalid_argument call that was not refused, or an absent output or one of the wrong dtype or shape.
void verify(const CaseFile& file, const VerifyOptions& options, Report& report);

// Verifies case files, or folders of them. A file that cannot be read, or lacks its outputs, is an error in
// the report, and the others are still judged.
void verify(std::span<const std::filesystem::path> paths, const VerifyOptions& options, Report& report);

}  // namespace quantfuzz::harness
