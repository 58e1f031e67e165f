// For a host, such as Python, that must put its own state in order when a worker is forked.
#pragma once

namespace quantfuzz::harness {

struct ForkHooks {
  void (*before)() = [] {};
  void (*after_in_parent)() = [] {};
  void (*after_in_child)() = [] {};
};

// Set them before any worker starts.
inline ForkHooks fork_hooks;

}  // namespace quantfuzz::harness
