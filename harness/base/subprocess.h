// Child processes. This is the one place that forks.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <functional>
#include <optional>
#include <string>

namespace quantfuzz::harness {

// For a host, such as Python, that must put its own state in order around a fork. Set them before the first.
struct ForkHooks {
  void (*before)() = [] {};
  void (*after_in_parent)() = [] {};
  void (*after_in_child)() = [] {};
};
inline ForkHooks fork_hooks;

struct ProcessExit {
  int signal = 0;  // That killed it; 0 if it exited.
  int status = 0;
  double cpu_seconds = 0;  // Known only after wait() or kill().
};

struct SubprocessOptions {
  int output = STDERR_FILENO;  // For all that it prints, which must stay out of a JSON report.
  bool own_group = false;      // Then kill() reaches its descendants too, and waits for them.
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

  // Nothing while it runs.
  [[nodiscard]] std::optional<ProcessExit> poll() const;
  ProcessExit wait();
  // A child that had ended already keeps its own exit.
  ProcessExit kill();

 private:
  pid_t pid_;
  bool own_group_;
  std::optional<ProcessExit> exit_;
};

// The word as a POSIX shell must be given it.
std::string shell_quoted(const std::string& word);

}  // namespace quantfuzz::harness
