#include "harness/campaign/program_settings.h"
#include "harness/case/spelling.h"

#include <unistd.h>

#include <cstdlib>
#include <utility>

namespace quantfuzz::harness {
namespace {

const std::string kPrefix = "QUANTFUZZ_FUZZ_";
constexpr std::pair<const char*, std::string ProgramSettings::*> kVariables[] = {
    {"KERNEL", &ProgramSettings::kernel},    {"OP", &ProgramSettings::op},
    {"TARGET", &ProgramSettings::targets},   {"ONLY", &ProgramSettings::only},
    {"RECIPE", &ProgramSettings::recipe},    {"MEANING", &ProgramSettings::features},
    {"CAMPAIGN", &ProgramSettings::campaign}};

}  // namespace

ProgramSettings ProgramSettings::from_environment() {
  ProgramSettings settings;
  for (const auto& [variable, field] : kVariables) {
    if (const char* value = std::getenv((kPrefix + variable).c_str())) settings.*field = value;
  }
  return settings;
}

std::vector<std::string> ProgramSettings::environment() const {
  std::vector<std::string> all;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(kPrefix)) all.emplace_back(*entry);
  }
  for (const auto& [variable, field] : kVariables) all.push_back(kPrefix + variable + "=" + this->*field);
  return all;
}

std::vector<std::string> ProgramSettings::target_names() const {
  const std::vector<std::string_view> names = split(targets, "\n");
  return {names.begin(), names.end()};
}

}  // namespace quantfuzz::harness
