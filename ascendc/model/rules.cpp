#include "ascendc/model/rules.h"

#include <algorithm>
#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

namespace quantfuzz::ascend::model {
namespace {

constexpr const char* kRuleNames[] = {
    "alignment", "capacity",     "range",       "bounds",   "global_read",  "global_write", "queue",
    "undefined", "missing_wait", "scalar_wait", "deadlock", "core_overlap", "core_order",   "unmodelled"};

struct Waiver {
  Rule rule;
  int line;  // 0 for every line.
};
std::vector<Waiver> waivers;

Waiver parse_waiver(std::string_view word) {
  Waiver waiver{};
  std::string_view name = word;
  const std::size_t last = word.rfind('_');
  if (last != std::string_view::npos && last + 1 < word.size() &&
      std::from_chars(word.data() + last + 1, word.data() + word.size(), waiver.line).ptr ==
          word.data() + word.size())
    name = word.substr(0, last);
  const auto* found = std::find(std::begin(kRuleNames), std::end(kRuleNames), name);
  if (found == std::end(kRuleNames)) {
    Stop error{"bad_launch", {"", 0}, ""};
    int used = std::snprintf(error.message, sizeof error.message, "cannot waive '%s'; the rules are",
                             std::string(word.substr(0, 60)).c_str());
    for (const char* each : kRuleNames)
      used += std::snprintf(error.message + used, sizeof error.message - used, " %s", each);
    throw error;
  }
  waiver.rule = static_cast<Rule>(found - kRuleNames);
  return waiver;
}

[[gnu::format(printf, 3, 0)]] Stop describe(Rule rule, Site at, const char* format, std::va_list arguments) {
  Stop error{kRuleNames[static_cast<int>(rule)], at, ""};
  std::vsnprintf(error.message, sizeof error.message, format, arguments);
  return error;
}

}  // namespace

void set_waived(const char* names, const char* more_names) {
  waivers.clear();
  for (const char* list : {names, more_names}) {
    for (std::string_view rest = list != nullptr ? list : ""; !rest.empty();) {
      const std::size_t length = std::min(rest.find_first_of(" ,"), rest.size());
      if (length > 0) waivers.push_back(parse_waiver(rest.substr(0, length)));
      rest.remove_prefix(std::min(length + 1, rest.size()));
    }
  }
}

void report(Rule rule, Site at, const char* format, ...) {
  for (const Waiver& waiver : waivers) {
    if (waiver.rule == rule && (waiver.line == 0 || waiver.line == at.line)) return;
  }
  std::va_list arguments;
  va_start(arguments, format);
  const Stop error = describe(rule, at, format, arguments);
  va_end(arguments);
  throw Stop(error);
}

void stop(Rule rule, Site at, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const Stop error = describe(rule, at, format, arguments);
  va_end(arguments);
  throw Stop(error);
}

void trap(Site at) { throw Stop{nullptr, at, "the kernel trapped"}; }

void unmodelled(const char* what, Site at) { stop(Rule::unmodelled, at, "%s is not modelled", what); }

void out_of_range(const char* message, Site at) { stop(Rule::range, at, "%s", message); }

}  // namespace quantfuzz::ascend::model
