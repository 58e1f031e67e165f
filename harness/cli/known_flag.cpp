#include "harness/cli/known_flag.h"

#include <fmt/format.h>

#include <sstream>

#include "harness/base/file_io.h"
#include "harness/files/text_encoding.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;

bool is_key(std::string_view word) {
  for (const Operator& op : operators()) {
    for (std::size_t kind = 0; kind < kFailureKindCount; ++kind) {
      if (word == finding_key(op, static_cast<FailureKind>(kind))) return true;
    }
  }
  return false;
}

// Each word is a key, or a file with a key on each line and comments after '#'.
std::set<std::string> known_keys(const std::vector<std::string>& words) {
  std::set<std::string> keys;
  for (const std::string& word : words) {
    const bool is_file = !is_key(word) && std::filesystem::exists(word);
    std::istringstream lines(is_file ? to_utf8(read_file(word)) : word);
    for (std::string line; std::getline(lines, line);) {
      std::istringstream entries(line.substr(0, line.find('#')));
      for (std::string key; entries >> key; keys.insert(key)) {
        if (is_key(key)) continue;
        throw InputError(
            is_file
                ? fmt::format("{}: '{}' is not a finding's key, such as quantize/rounding", word, key)
                : fmt::format(
                      "--known: '{}' is neither a file nor a finding's key, such as quantize/rounding", key));
      }
    }
  }
  return keys;
}

}  // namespace

void KnownFlag::declare(Flags& flags) {
  flags.add("--known", "KEY", words_,
            "A finding that does not fail the run, or a file of them; may be repeated");
}

void KnownFlag::read() { keys_ = known_keys(words_); }

void KnownFlag::mark(Report& report) const { report.mark_known(keys_); }

}  // namespace quantfuzz::cli
