#pragma once

#include <set>

#include "harness/cli/command.h"

namespace quantfuzz::cli {

// --known: findings that are reported and do not fail the run.
void declare_known(Flags& flags, std::vector<std::string>& words);
// Each word is a key, or a file with a key on each line and comments after '#'. Throws InputError.
std::set<std::string> known_keys(const std::vector<std::string>& words, bool takes_causes = false);

}  // namespace quantfuzz::cli
