#include "harness/cli/known_flag.h"

#include <fmt/format.h>

#include <sstream>

#include "harness/base/file_io.h"
#include "harness/explain/known_keys.h"
#include "harness/files/text_encoding.h"

namespace quantfuzz::cli {

using namespace harness;

std::set<std::string> known_keys(const std::vector<std::string>& words, bool takes_causes) {
  std::set<std::string> keys;
  for (const std::string& word : words) {
    const bool is_file = !is_finding_key(word) && !is_cause_key(word) && std::filesystem::exists(word);
    std::istringstream lines(is_file ? to_utf8(read_file(word)) : word);
    for (std::string line; std::getline(lines, line);) {
      std::istringstream entries(line.substr(0, line.find('#')));
      for (std::string key; entries >> key; keys.insert(key)) {
        if (is_finding_key(key) || (takes_causes && is_cause_key(key))) continue;
        if (is_cause_key(key)) throw InputError("--known: '{}' names a cause, which only `check` takes", key);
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

void declare_known(Flags& flags, std::vector<std::string>& words) {
  flags.add("--known", "KEY", words,
            "A finding that does not fail the run, or a file of them; may be repeated");
}

}  // namespace quantfuzz::cli
