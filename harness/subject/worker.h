#pragma once

#include <sys/types.h>

#include <chrono>

#include "harness/subject/invoke.h"

namespace quantfuzz::harness {

// A forked process that makes a subject's calls, so that a crash or a hang is only a Reply. It lives from
// call to call, because some faults need the call before; it starts on demand, and dies with the thread that
// started it.
class Worker {
 public:
  Worker(const Subject& subject, Regions& regions) : subject_(subject), regions_(regions) {}
  ~Worker() { stop(); }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  Reply call(const Request& request, std::chrono::duration<double> timeout);
  // Returns the wait status.
  int stop();
  [[nodiscard]] bool running() const { return pid_ > 0; }

 private:
  void start();

  const Subject& subject_;
  Regions& regions_;
  pid_t pid_ = -1;
  int socket_ = -1;
};

}  // namespace quantfuzz::harness
