// AddressSanitizer's allocator took a quarter of a fuzz program's time, on memory that belongs to the harness
// and that it cannot check anyway. In a program that links harness_heap.cpp, the harness's small blocks come
// from plain free lists. A kernel's never do.
#pragma once

#include <utility>

namespace quantfuzz::fuzz {

inline thread_local bool harness_is_running = false;

// Says, while it lives, whose code this thread runs.
class HeapScope {
 public:
  enum Owner : bool { kKernel, kHarness };

  explicit HeapScope(Owner owner) : before_(std::exchange(harness_is_running, owner == kHarness)) {}
  ~HeapScope() { harness_is_running = before_; }
  HeapScope(const HeapScope&) = delete;
  HeapScope& operator=(const HeapScope&) = delete;

 private:
  bool before_;
};

}  // namespace quantfuzz::fuzz
