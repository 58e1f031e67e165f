// The device rules, and how a broken one ends a launch.
#pragma once

#include "ascendc/api/model.h"

namespace quantfuzz::ascend::model {

enum class Rule : std::uint8_t {
  alignment,
  capacity,
  range,
  bounds,
  global_read,
  global_write,
  queue,
  undefined,
  missing_wait,
  scalar_wait,
  deadlock,
  core_overlap,
  core_order,
  unmodelled
};

// Thrown through the kernel to the launcher. Without a rule it is a trap.
struct Stop {
  const char* rule;
  Site at;
  char message[400];
};

// Takes rules such as "alignment queue_17", parted by spaces or commas. A number limits one to that line.
// Throws a Stop for a name that is no rule.
void set_waived(const char* names, const char* more_names);

// Throws a Stop, unless the rule is waived.
[[gnu::format(printf, 3, 4), gnu::cold]] void report(Rule rule, Site at, const char* format, ...);
// Throws a Stop even then, for a fault that leaves nothing to go on with.
[[noreturn, gnu::format(printf, 3, 4), gnu::cold]] void stop(Rule rule, Site at, const char* format, ...);

}  // namespace quantfuzz::ascend::model
