#include "harness/campaign/program_settings.h"

#include <cstdlib>
#include <utility>

#include "harness/case/spelling.h"

namespace quantfuzz::harness {
namespace {

const std::string kPrefix = "QUANTFUZZ_FUZZ_";
constexpr std::pair<const char*, std::string ProgramSettings::*> kVariables[] = {
    {"KERNEL", &ProgramSettings::kernel},  {"OP", &ProgramSettings::op},
    {"TARGET", &ProgramSettings::targets}, {"ONLY", &ProgramSettings::only},
    {"RECIPE", &ProgramSettings::recipe},  {"CAMPAIGN", &ProgramSettings::campaign}};

}  // namespace

ProgramSettings ProgramSettings::from_environment() {
  ProgramSettings settings;
  for (const auto& [variable, field] : kVariables) {
    if (const char* value = std::getenv((kPrefix + variable).c_str())) settings.*field = value;
  }
  return settings;
}

void ProgramSettings::put_in_environment() const {
  for (const auto& [variable, field] : kVariables)
    ::setenv((kPrefix + variable).c_str(), (this->*field).c_str(), 1);
}

std::vector<std::string> ProgramSettings::target_names() const {
  const std::vector<std::string_view> names = split(targets, "\n");
  return {names.begin(), names.end()};
}

}  // namespace quantfuzz::harness
