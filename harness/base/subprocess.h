// Child processes. This is the one place that forks.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <functional>
#include <optional>
#include <string>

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

struct SubprocessOptions {
  int output = STDERR_FILENO;  // Gets the child's stdout and stderr, to keep them out of a JSON report.
  bool own_group = false;      // If set, kill() also kills and waits for the child's descendants.
};

// A child that leaves no core file, and dies with the thread that started it or with this object.
class Subprocess {
 public:
  // `body` runs in the child, may exec, and gives the exit status. An exception from it aborts the child, so
  // that nothing unwinds into the child's copy of the caller. Throws std::system_error.
  explicit Subprocess(const std::function<int()>& body, const SubprocessOptions& options = {});
  ~Subprocess() { kill(); }
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;

  // The child's exit, or nothing while it is still running.
  [[nodiscard]] std::optional<ProcessExit> poll() const;
  ProcessExit wait();
  // Sends SIGKILL and waits. A child that had already ended reports its own exit.
  ProcessExit kill();

 private:
  pid_t pid_;
  bool own_group_;
  std::optional<ProcessExit> exit_;
};

// The word, quoted for a POSIX shell if it needs to be.
std::string shell_quoted(const std::string& word);

}  // namespace quantfuzz::harness
