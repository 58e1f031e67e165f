#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace quantfuzz::harness {

// A message for each folder, at any depth, that lacks some of the case files which `gen` wrote there. The
// folder's lists and the inputs that are left show which those were.
std::vector<std::string> lost_cases(const std::filesystem::path& folder);

}  // namespace quantfuzz::harness
