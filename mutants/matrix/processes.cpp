#include "mutants/matrix/processes.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <list>
#include <memory>
#include <stdexcept>

#include "harness/base/mapped_bytes.h"

namespace quantfuzz::mutants {
namespace {

double seconds_of(const rusage& usage) {
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

// The start of the memory that run_tasks shares with its child processes. The result slots follow it.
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
  const std::shared_ptr<char> memory = harness::shared_memory(bytes);
  auto* shared = new (memory.get()) SharedState{};
  char* slots = memory.get() + sizeof(SharedState);

  std::list<harness::Subprocess> children;
  for (int job = 0; job < jobs; ++job) {
    children.emplace_back([&] {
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
  for (harness::Subprocess& child : children) signal = std::max(signal, child.wait().signal);
  if (shared->failed) throw std::runtime_error(shared->error.data());
  if (signal != 0) throw std::runtime_error(std::string("a process died: ") + ::strsignal(signal));
  std::memcpy(results, slots, count * slot_bytes);
}

harness::ProcessExit run_with_cpu_limit(double seconds, const std::function<int()>& body) {
  static const int nowhere = ::open("/dev/null", O_WRONLY | O_CLOEXEC);
  const auto limited = [&] {
    const auto microseconds = static_cast<std::int64_t>(seconds * 1e6);
    const itimerval limit{{}, {microseconds / 1000000, microseconds % 1000000}};
    ::setitimer(ITIMER_PROF, &limit, nullptr);
    return body();
  };
  return harness::Subprocess(limited, nowhere).wait();
}

}  // namespace quantfuzz::mutants
