// AddressSanitizer's allocator would spend a quarter of a fuzz program's time on the harness's memory, which
// it cannot check because the harness is not instrumented. So in a program that links harness_heap.cpp, the
// harness's small blocks come from plain free lists. A kernel's blocks always come from AddressSanitizer.
#pragma once

#include <utility>

namespace quantfuzz::fuzz {

inline thread_local bool harness_is_running = false;

// Marks this thread as running the harness or a kernel until the end of the scope.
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
