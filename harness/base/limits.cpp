#include "harness/base/limits.h"

#include <fmt/format.h>
#include <sys/resource.h>

namespace quantfuzz::harness {
namespace {

rlim_t limit_of(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace

bool address_space_is_limited() { return limit_of(RLIMIT_AS) != RLIM_INFINITY; }

std::string limits_remark() {
  std::string flags;
  for (const auto& [resource, flag] : {std::pair(RLIMIT_AS, 'v'), {RLIMIT_FSIZE, 'f'}}) {
    if (limit_of(resource) != RLIM_INFINITY) flags += fmt::format(" -{} {}", flag, limit_of(resource) / 1024);
  }
  return flags.empty() ? "" : fmt::format(" (under ulimit{})", flags);
}

}  // namespace quantfuzz::harness
