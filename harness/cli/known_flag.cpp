#include "harness/cli/known_flag.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <sstream>

#include "harness/base/file_io.h"
#include "harness/files/text_encoding.h"
#include "harness/judge/verdict.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;

bool is_key(std::string_view word) {
  const Operator* op = find_operator(word.substr(0, word.find('/')));
  if (op == nullptr || word == op->name) return false;
  const std::string_view kind = word.substr(op->name.size() + 1);
  if (kind.starts_with(kKernelKind))
    return kind != kKernelKind &&
           kind.find_first_not_of(kKindCharacters, kKernelKind.size()) == std::string_view::npos;
  const auto& outputs = op->in_version(latest_version()).outputs;
  return std::any_of(outputs.begin() + 1, outputs.end(),
                     [&](const TensorSpec& output) { return output.name == kind; }) ||
         std::ranges::any_of(std::views::iota(std::size_t{0}, kFailureKindCount),
                             [&](std::size_t i) { return name(static_cast<FailureKind>(i)) == kind; });
}

}  // namespace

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

void declare_known(Flags& flags, std::vector<std::string>& words) {
  flags.add("--known", "KEY", words,
            "A finding that does not fail the run, or a file of them; may be repeated");
}

}  // namespace quantfuzz::cli
