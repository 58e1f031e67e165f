#include "harness/base/subprocess.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>
#include <system_error>

namespace quantfuzz::harness {
namespace {

// A signal that nothing else uses, and that ends a program which the child has become by exec.
constexpr int kParentDied = SIGPWR;

std::set<pid_t> children() {
  std::ifstream list("/proc/self/task/" + std::to_string(::getpid()) + "/children");
  return {std::istream_iterator<pid_t>(list), {}};
}

}  // namespace

Subprocess::Subprocess(const std::function<int()>& body, int output) {
  std::fflush(nullptr);
  const pid_t parent = ::getpid();
  fork_hooks.before();
  pid_ = ::fork();
  const int error = errno;
  (pid_ == 0 ? fork_hooks.after_in_child : fork_hooks.after_in_parent)();
  if (pid_ < 0) throw std::system_error(error, std::generic_category(), "cannot start a process");
  // Parent and child both set the group, since kill() may come before the child has run.
  ::setpgid(pid_, pid_);
  if (pid_ > 0) return;

  std::signal(kParentDied, [](int) { ::kill(0, SIGKILL); });
  ::prctl(PR_SET_PDEATHSIG, kParentDied);
  if (::getppid() != parent) ::_exit(0);
  std::signal(SIGTTOU, SIG_IGN);  // The group is in the background, and may still write to the terminal.
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(output, STDERR_FILENO);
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
  ::kill(-pid_, SIGKILL);
  while (::waitpid(-pid_, nullptr, 0) > 0 || errno == EINTR) {
  }
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
  };
  return exit_.emplace(ProcessExit{WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                                   WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                                   seconds(usage.ru_utime) + seconds(usage.ru_stime)});
}

ProcessExit Subprocess::kill() {
  // The child itself may have left its group.
  for (const pid_t target : {-pid_, pid_}) {
    if (!exit_) ::kill(target, SIGKILL);
  }
  return wait();
}

OrphanReaper::OrphanReaper() : inherited_(children()) { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

OrphanReaper::~OrphanReaper() {
  // Killing an orphan may orphan its own children.
  for (bool killed = true; killed;) {
    killed = false;
    for (const pid_t child : children()) {
      if (!inherited_.contains(child) && ::kill(child, SIGKILL) == 0)
        killed |= ::waitpid(child, nullptr, 0) > 0;
    }
  }
}

}  // namespace quantfuzz::harness
