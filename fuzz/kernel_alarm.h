// libFuzzer looks for hangs with a periodic SIGALRM, which would end a kernel's usleep() or sem_wait() early.
// Putting the alarm off before each input lets it ring only in a call that has run out of time.
#pragma once

#include "harness/base/stopwatch.h"

namespace quantfuzz::fuzz {

class KernelAlarm {
 public:
  // Call it before each input. It does nothing in a program without libFuzzer's timer.
  void postpone();
  // Ends the longer time that a kernel gets for its first result.
  void note_result() { warm_ = true; }

 private:
  bool warm_ = false;
  bool set_for_warm_up_ = true;
  harness::Stopwatch since_set_;
};

}  // namespace quantfuzz::fuzz
