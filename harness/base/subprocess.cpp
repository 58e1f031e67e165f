#include "harness/base/subprocess.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

namespace quantfuzz::harness {

Subprocess::Subprocess(const std::function<int()>& body, const SubprocessOptions& options)
    : own_group_(options.own_group) {
  // Orphans of the group become this process's children, so that wait() can wait for them.
  if (own_group_) ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::fflush(nullptr);
  const pid_t parent = ::getpid();
  fork_hooks.before();
  pid_ = ::fork();
  const int error = errno;
  (pid_ == 0 ? fork_hooks.after_in_child : fork_hooks.after_in_parent)();
  if (pid_ < 0) throw std::system_error(error, std::generic_category(), "cannot start a process");
  // Parent and child both set the group, since kill() may come before the child has run.
  if (own_group_) ::setpgid(pid_, pid_);
  if (pid_ > 0) return;

  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(0);
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  ::dup2(options.output, STDOUT_FILENO);
  ::dup2(options.output, STDERR_FILENO);
  const int status = [&]() noexcept { return body(); }();
  std::fflush(stdout);
  ::_exit(status);
}

std::optional<ProcessExit> Subprocess::poll() const {
  // The child is left a zombie, so that no other process or group can take its number before kill().
  siginfo_t details{};
  if (exit_) return exit_;
  if (::waitid(P_PID, pid_, &details, WEXITED | WNOHANG | WNOWAIT) != 0)
    return ProcessExit{};  // Already reaped, as happens when SIGCHLD is ignored.
  if (details.si_pid == 0) return std::nullopt;
  return details.si_code == CLD_EXITED ? ProcessExit{0, details.si_status} : ProcessExit{details.si_status};
}

ProcessExit Subprocess::wait() {
  if (exit_) return *exit_;
  int status = 0;
  rusage usage{};
  while (::wait4(pid_, &status, 0, &usage) < 0 && errno == EINTR) {
  }
  while (own_group_ && (::waitpid(-pid_, nullptr, 0) > 0 || errno == EINTR)) {
  }
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
  };
  return exit_.emplace(ProcessExit{WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                                   WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                                   seconds(usage.ru_utime) + seconds(usage.ru_stime)});
}

ProcessExit Subprocess::kill() {
  if (!exit_) ::kill(own_group_ ? -pid_ : pid_, SIGKILL);
  return wait();
}

std::string shell_quoted(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::strchr("_-./=,:+@", c) != nullptr;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace quantfuzz::harness
