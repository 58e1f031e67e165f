#include "mutants/matrix/processes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <system_error>

namespace quantfuzz::mutants {
namespace {

double seconds_of(const rusage& usage) {
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

// The child dies with its parent. Nothing may unwind out of `body`, into the child's copy of the caller.
pid_t start_child(const std::function<int()>& body) {
  std::fflush(nullptr);
  const pid_t pid = ::fork();
  if (pid < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (pid > 0) return pid;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  [&]() noexcept { ::_exit(body()); }();
  return 0;
}

Ending wait_for(pid_t pid) {
  int status = 0;
  rusage usage{};
  while (::wait4(pid, &status, 0, &usage) < 0 && errno == EINTR) {
  }
  return {WIFSIGNALED(status) ? WTERMSIG(status) : 0, WIFEXITED(status) ? WEXITSTATUS(status) : 0,
          seconds_of(usage)};
}

// What the processes of run_tasks share. The slots follow it.
struct SharedState {
  std::atomic<std::size_t> next;
  std::atomic<bool> failed;
  std::array<char, 512> error;
};

}  // namespace

double cpu_seconds() {
  rusage own{};
  rusage children{};
  ::getrusage(RUSAGE_SELF, &own);
  ::getrusage(RUSAGE_CHILDREN, &children);
  return seconds_of(own) + seconds_of(children);
}

void run_tasks(std::size_t count, int jobs, std::size_t slot_bytes, void* results,
               const std::function<void(std::size_t, void*)>& task) {
  if (count == 0) return;
  const std::size_t bytes = sizeof(SharedState) + count * slot_bytes;
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot share memory");
  const auto unmap = [bytes](SharedState* mapped) { ::munmap(mapped, bytes); };
  const std::unique_ptr<SharedState, decltype(unmap)> shared(new (memory) SharedState{}, unmap);
  char* slots = static_cast<char*>(memory) + sizeof(SharedState);

  std::vector<pid_t> children(jobs);
  for (pid_t& child : children) {
    child = start_child([&] {
      try {
        for (std::size_t i = shared->next++; i < count && !shared->failed; i = shared->next++)
          task(i, slots + i * slot_bytes);
      } catch (const std::exception& error) {
        if (!shared->failed.exchange(true))
          std::snprintf(shared->error.data(), shared->error.size(), "%s", error.what());
      }
      return 0;
    });
  }
  int signal = 0;
  for (const pid_t child : children) signal = std::max(signal, wait_for(child).signal);
  if (shared->failed) throw std::runtime_error(shared->error.data());
  if (signal != 0) throw std::runtime_error(std::string("a process died: ") + ::strsignal(signal));
  std::memcpy(results, slots, count * slot_bytes);
}

Ending run_with_cpu_limit(double seconds, const std::function<int()>& body) {
  return wait_for(start_child([&] {
    if (const int nowhere = ::open("/dev/null", O_WRONLY | O_CLOEXEC); nowhere >= 0) {
      ::dup2(nowhere, STDOUT_FILENO);
      ::dup2(nowhere, STDERR_FILENO);
    }
    const rlimit no_core{0, 0};
    ::setrlimit(RLIMIT_CORE, &no_core);
    const auto microseconds = static_cast<std::int64_t>(seconds * 1e6);
    const itimerval limit{{}, {microseconds / 1000000, microseconds % 1000000}};
    ::setitimer(ITIMER_PROF, &limit, nullptr);
    return body();
  }));
}

}  // namespace quantfuzz::mutants
