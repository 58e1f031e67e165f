#include "fuzz/kernel_alarm.h"

#include <sys/time.h>

#include "harness/subject/runner.h"

namespace quantfuzz::fuzz {

void KernelAlarm::postpone() {
  // libFuzzer's period is half of its timeout plus a second, so two periods exceed the timeout by over 0.1 s.
  if (!set_for_warm_up_ && since_set_.seconds() < 0.1) return;
  since_set_ = {};
  set_for_warm_up_ = !warm_;
  itimerval timer{};
  if (::getitimer(ITIMER_REAL, &timer) != 0 || timer.it_interval.tv_sec == 0) return;
  timer.it_value = {2 * timer.it_interval.tv_sec * (warm_ ? 1 : harness::kWarmUpTimeouts), 0};
  ::setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace quantfuzz::fuzz
