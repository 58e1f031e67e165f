// A dump with no case file: tensors that a user already has, named on the command line.
#pragma once

#include <map>

#include "harness/files/dump_file.h"

namespace quantfuzz::harness {

// Everything is text as the user typed it, and empty if it was not given.
struct LooseDump {
  struct Source {
    std::string file;  // For an input other than x, also numbers: "0.02" or "2,4,8".
    std::string dtype;
    std::string shape;
  };

  std::string op;  // Or a named format, which gives whatever the flags leave out.
  std::array<Source, kSlotCount> tensors;
  std::map<std::string_view, std::string> attributes;  // Besides the dtypes, which are the tensors'.
  std::map<std::string_view, std::string> layouts;     // By Storage::kKeys.
};

std::string flag_for(std::string_view name);  // "--group-index"

// Takes each dtype and shape from the file's header or from the other tensors, where it was not given. Throws
// InputError, with the flag.
CaseFile read_loose_dump(const LooseDump& dump, const ReadOptions& options);

}  // namespace quantfuzz::harness
