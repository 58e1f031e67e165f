// A case file as `verify` reads it: its `outputs` may name files that a kernel has yet to write.
#pragma once

#include <functional>

#include "harness/files/case_file.h"

namespace quantfuzz::harness {

struct Dump {
  CaseFile file;                               // Has `outputs` only if every output file exists.
  std::vector<std::filesystem::path> missing;  // Outputs that are named, and do not exist.
  bool reason_given = true;                    // If false, the trap in `outputs` means any refusal.
  bool unsupported = false;                    // The kernel skipped this case.
  std::filesystem::path stale_status;  // A status file that was passed over, because the outputs are newer.
};

struct ReadOptions {
  std::optional<std::filesystem::path>
      folder;                    // Where a "file" is looked for; without it, none may be named.
  std::optional<Recipe> recipe;  // In place of the file's own.
  std::function<void(double share_done)> on_progress;  // Of a tensor that has to be converted.
};

// These throw InputError, with the file and the field. read_dump sets the folder itself.
Dump read_dump(const std::filesystem::path& path, ReadOptions options = {});
Dump parse_dump(std::string_view text, const ReadOptions& options);

// The files beside a dump's case file.
struct DumpNames {
  std::array<std::string, kSlotCount> tensors;
  std::string status;
  Storage storage;
};
// The text of a case file whose inputs and outputs are the files in `names`.
std::string dump_file_text(const CaseFile& file, const DumpNames& names);

}  // namespace quantfuzz::harness
