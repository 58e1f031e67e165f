// Lets one process wake another. It must lie in memory that the two share.
#pragma once

#include <semaphore.h>

#include <atomic>
#include <chrono>

namespace quantfuzz::harness {

class SharedSemaphore {
 public:
  SharedSemaphore() { ::sem_init(&semaphore_, /*pshared=*/1, 0); }
  SharedSemaphore(const SharedSemaphore&) = delete;
  SharedSemaphore& operator=(const SharedSemaphore&) = delete;

  // Safe in a signal handler.
  void post();

  // Each of the three takes one post, and only one process may call them.

  // Polls for a moment, because waking a sleeping core takes longer than most calls of a kernel. It does not
  // poll while the two processes share a core, and seldom once that keeps failing.
  bool take_soon();
  // Returns false early if a signal comes.
  bool take_within(std::chrono::milliseconds time);
  void take();

 private:
  sem_t semaphore_;
  std::atomic<int> poster_core_ = -1;
  int misses_ = 0;  // Recent polls that failed.
  int skips_ = 0;   // Waits to go before the next poll.
};

}  // namespace quantfuzz::harness
