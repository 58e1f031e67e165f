#include "harness/base/shared_semaphore.h"

#include <sched.h>

#include <algorithm>
#include <ctime>

#include "harness/base/stopwatch.h"

namespace quantfuzz::harness {

void SharedSemaphore::post() {
  poster_core_ = ::sched_getcpu();
  ::sem_post(&semaphore_);
}

bool SharedSemaphore::take_soon() {
  // Longer than a wake-up, or two processes that have both gone to sleep would never get back to polling.
  constexpr double kSeconds = 300e-6;
  constexpr int kMaxMisses = 13;
  if (poster_core_ == ::sched_getcpu()) return false;
  if (skips_ > 0) {
    --skips_;
    return false;
  }
  for (const Stopwatch stopwatch; stopwatch.seconds() < kSeconds;) {
    if (::sem_trywait(&semaphore_) != 0) continue;
    misses_ = std::max(misses_ - 1, 0);
    return true;
  }
  misses_ = std::min(misses_ + 2, kMaxMisses);
  skips_ = (1 << misses_) / 8;
  return false;
}

bool SharedSemaphore::take_within(std::chrono::milliseconds time) {
  const std::chrono::nanoseconds end = std::chrono::system_clock::now().time_since_epoch() + time;
  const timespec deadline{end.count() / std::nano::den, end.count() % std::nano::den};
  return ::sem_timedwait(&semaphore_, &deadline) == 0;
}

void SharedSemaphore::take() {
  if (take_soon()) return;
  while (::sem_wait(&semaphore_) != 0) {
  }
}

}  // namespace quantfuzz::harness
