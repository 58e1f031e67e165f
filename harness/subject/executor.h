// Where a subject's calls run.
#pragma once

#include <chrono>
#include <memory>

#include "harness/subject/invoke.h"

namespace quantfuzz::harness {

class Executor {
 public:
  virtual ~Executor() = default;

  virtual Reply call(const Request& request, std::chrono::duration<double> timeout) = 0;
  // Discards the kernel's state from earlier calls, if the executor can.
  virtual void restart() {}
  // Whether the next call is the first that its process makes.
  [[nodiscard]] virtual bool fresh() const { return false; }
  // The kinds of failure that this executor cannot detect or survive, in words for a report. Empty if none.
  [[nodiscard]] virtual std::string_view not_checked() const { return ""; }
};

// For both executors, `subject` and `regions` must outlive the executor.
std::unique_ptr<Executor> in_this_process(const Subject& subject, Regions& regions);
// Calls the kernel in a forked worker, so a crash or a hang is only a Reply. The worker starts on demand and
// is reused, because some bugs need an earlier call. It dies with the thread that started it.
std::unique_ptr<Executor> in_forked_worker(const Subject& subject, Regions& regions);

}  // namespace quantfuzz::harness
