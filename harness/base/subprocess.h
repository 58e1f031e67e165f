// Child processes. This is the one place that forks.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <functional>
#include <optional>
#include <set>

namespace quantfuzz::harness {

// For a host, such as Python, that must fix up its own state around a fork. Set before the first fork.
struct ForkHooks {
  void (*before)() = [] {};
  void (*after_in_parent)() = [] {};
  void (*after_in_child)() = [] {};
};
inline ForkHooks fork_hooks;

struct ProcessExit {
  int signal = 0;  // The signal that killed the process; 0 if it exited.
  int status = 0;
  double cpu_seconds = 0;  // Known only after wait() or kill().
};

// A child that leaves no core file, and dies with the thread that started it or with this object. It leads a
// process group, so that the processes which a kernel starts die with it.
class Subprocess {
 public:
  // `body` runs in the child, may exec, and gives the exit status. An exception from it aborts the child, so
  // that nothing unwinds into the child's copy of the caller. Throws std::system_error.
  // `output` gets the child's stdout and stderr, to keep them out of a JSON report.
  explicit Subprocess(const std::function<int()>& body, int output = STDERR_FILENO);
  ~Subprocess() { kill(); }
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;

  // The child's exit, or nothing while it is still running.
  [[nodiscard]] std::optional<ProcessExit> poll() const;
  // Waits for the child, and then kills what is left of its group.
  ProcessExit wait();
  // Sends SIGKILL to the group, and waits. A child that had already ended reports its own exit.
  ProcessExit kill();

 private:
  pid_t pid_;
  std::optional<ProcessExit> exit_;
};

// While this exists, descendants that lose their parent become this process's children. It kills them when it
// goes, so that not even a daemon outlives a command and holds its pipes. Not for a host such as Python.
class OrphanReaper {
 public:
  OrphanReaper();
  ~OrphanReaper();
  OrphanReaper(const OrphanReaper&) = delete;
  OrphanReaper& operator=(const OrphanReaper&) = delete;

 private:
  std::set<pid_t> inherited_;  // Children of the shell that this program replaced, such as a `>(tee log)`.
};

}  // namespace quantfuzz::harness
