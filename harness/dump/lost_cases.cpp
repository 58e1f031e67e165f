#include "harness/dump/lost_cases.h"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <set>

#include "harness/case/case.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

// Whether the text is a name that `gen` gives a case: "quantize-0017".
bool is_case_name(std::string_view text) {
  const std::size_t dash = text.rfind('-');
  return dash != std::string_view::npos && text.size() - dash > 4 &&
         find_operator(text.substr(0, dash)) != nullptr &&
         text.find_first_not_of("0123456789", dash + 1) == std::string_view::npos;
}

// The cases that a file of `gen` speaks of.
std::vector<std::string> cases_named_by(const fs::path& file) {
  std::vector<std::string> names;
  if (file.extension() == ".tsv" && find_operator(file.stem().string()) != nullptr) {
    std::ifstream lines(file);
    for (std::string line; std::getline(lines, line);) names.push_back(line.substr(0, line.find('\t')));
  } else if (file.stem().extension() == ".x") {
    names.push_back(file.stem().stem());
  }
  std::erase_if(names, [](const std::string& each) { return !is_case_name(each); });
  return names;
}

}  // namespace

std::vector<std::string> lost_cases(const fs::path& folder) {
  std::map<fs::path, std::set<std::string>> lost;
  std::error_code ignored;
  for (fs::recursive_directory_iterator entry(folder, ignored); entry != fs::end(entry);
       entry.increment(ignored)) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with('.')) entry.disable_recursion_pending();
    for (const std::string& each : cases_named_by(path)) {
      if (!fs::exists(path.parent_path() / (each + ".json"), ignored)) lost[path.parent_path()].insert(each);
    }
  }
  std::vector<std::string> messages;
  messages.reserve(lost.size());
  for (const auto& [where, names] : lost) {
    messages.push_back(
        fmt::format("{}: {} of the case files that `gen` wrote {} missing, such as {}.json. Restore them, or "
                    "name the files to verify",
                    where.string(), names.size(), names.size() == 1 ? "is" : "are", *names.begin()));
  }
  return messages;
}

}  // namespace quantfuzz::harness
