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
  // Makes the kernel forget earlier calls, if the executor can.
  virtual void restart() {}
  // Whether the next call is the first that its process makes.
  [[nodiscard]] virtual bool fresh() const { return false; }
  // The faults that it cannot tell from others or survive, in words for a report. Empty if there are none.
  [[nodiscard]] virtual std::string_view not_checked() const { return ""; }
};

// In both, the arguments outlive the executor.
std::unique_ptr<Executor> in_this_process(const Subject& subject, Regions& regions);
// In a forked worker, so that a crash or a hang is only a Reply. The worker starts on demand and lives from
// call to call, because some faults need the call before. It dies with the thread that started it.
std::unique_ptr<Executor> in_forked_worker(const Subject& subject, Regions& regions);

}  // namespace quantfuzz::harness
