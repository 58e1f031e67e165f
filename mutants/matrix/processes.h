// Runs tasks in child processes. Threads would be unsafe: the harness forks, and mutants keep global state.
#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <type_traits>
#include <vector>

#include "harness/base/subprocess.h"

namespace quantfuzz::mutants {

// Processor time of this process and of the children that it has waited for.
double cpu_seconds();

// Runs task(i, slot) for each i below `count`, in `jobs` processes, and copies the slots into `results`.
// Throws if a task does.
void run_tasks(std::size_t count, int jobs, std::size_t slot_bytes, void* results,
               const std::function<void(std::size_t, void*)>& task);

template <class Task>
auto parallel_map(std::size_t count, int jobs, const Task& task) {
  using Result = decltype(task(count));
  static_assert(std::is_trivially_copyable_v<Result>);
  std::vector<Result> results(count);
  run_tasks(count, jobs, sizeof(Result), results.data(), [&](std::size_t i, void* slot) {
    const Result result = task(i);
    std::memcpy(slot, &result, sizeof result);
  });
  return results;
}

// Runs `body`, which may exec, in a child that prints nothing and has this much processor time.
// The signal is SIGPROF if the time ran out.
harness::ProcessExit run_with_cpu_limit(double seconds, const std::function<int()>& body);

}  // namespace quantfuzz::mutants
