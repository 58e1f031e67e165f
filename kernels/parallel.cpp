#include "kernels/parallel.h"

#include <hwy/contrib/thread_pool/thread_pool.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#include "kernels/float_environment.h"

namespace quantfuzz::internal {
namespace {

// Below this many elements, waking a thread takes as long as the work itself.
constexpr std::size_t kMinElementsPerThread = std::size_t{1} << 16;
constexpr std::size_t kMinElementsPerBand = std::size_t{1} << 18;
constexpr std::size_t kMaxBands = 16;

std::size_t unit_count(std::size_t columns, std::size_t unit) { return (columns + unit - 1) / unit; }

Range share(std::size_t total, std::size_t parts, std::size_t index) {
  const std::size_t base = total / parts;
  const std::size_t longer = total % parts;
  const std::size_t begin = index * base + std::min(index, longer);
  return {begin, begin + base + (index < longer ? 1 : 0)};
}

Region part_of(const Split& split, std::size_t index) {
  const Range units =
      share(unit_count(split.columns, split.column_unit), split.column_parts, index % split.column_parts);
  return {share(split.rows, split.row_parts, index / split.column_parts),
          {units.begin * split.column_unit, std::min(units.end * split.column_unit, split.columns)}};
}

Region band_of(const Region& part, std::size_t bands, std::size_t index) {
  const Range rows = share(part.rows.size(), bands, index);
  return {{part.rows.begin + rows.begin, part.rows.begin + rows.end}, part.columns};
}

std::size_t usable_cpus() {
#ifdef __linux__
  if (cpu_set_t cpus; sched_getaffinity(0, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

// Exclusive use of the process's thread pool for one call. The pool grows on demand, and its threads sleep on
// a futex when idle. The pool is not destroyed at exit, because another thread may still be using it.
class PoolLease {
 public:
  PoolLease() : held_(fork_handler_installed() && !busy_.exchange(true, std::memory_order_acquire)) {}
  ~PoolLease() {
    if (held_) busy_.store(false, std::memory_order_release);
  }
  PoolLease(const PoolLease&) = delete;
  PoolLease& operator=(const PoolLease&) = delete;

  // Null if another call has the pool, or if there is only one CPU to run on.
  [[nodiscard]] hwy::ThreadPool* get(std::size_t threads) const {
    if (!held_) return nullptr;
    if (current_ == nullptr || current_->pool.NumWorkers() < threads) {
      const std::size_t extra = std::min({threads - 1, usable_cpus() - 1, hwy::pool::kMaxThreads});
      if (extra == 0) return nullptr;
      if (current_ == nullptr || current_->pool.NumWorkers() <= extra) {
        delete std::exchange(current_, nullptr);
        current_ = new Entry{hwy::ThreadPool(extra)};
      }
    }
    return &current_->pool;
  }

 private:
  struct Entry {
    hwy::ThreadPool pool;
    Entry* older = nullptr;
  };

  // A forked child has none of the pool's threads, so it can neither use the pool nor destroy it. The pool is
  // kept on the `abandoned_` list so that leak checkers do not report it.
  static void abandon_after_fork() {
    if (current_ != nullptr) current_->older = std::exchange(abandoned_, current_);
    current_ = nullptr;
    busy_.store(false, std::memory_order_relaxed);
  }

  static bool fork_handler_installed() {
    // Unlike the initialization guard of a local static, pthread_once is safe if the process forks during the
    // initialization.
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static bool installed = false;
    pthread_once(&once, [] { installed = pthread_atfork(nullptr, nullptr, abandon_after_fork) == 0; });
    return installed;
  }

  static inline std::atomic<bool> busy_ = false;
  static inline Entry* current_ = nullptr;
  [[gnu::used]] static inline Entry* abandoned_ = nullptr;
  bool held_;
};

}  // namespace

Split split_rows(std::size_t rows, std::size_t columns, std::size_t cores) {
  return {rows, columns, std::min(rows, cores)};
}

Split split_rows_or_columns(std::size_t rows, std::size_t columns, std::size_t cores, std::size_t unit) {
  const std::size_t column_parts = std::min(unit_count(columns, unit), cores);
  return column_parts > rows ? Split{rows, columns, 1, column_parts, unit} : split_rows(rows, columns, cores);
}

Split split_within_rows(std::size_t rows, std::size_t columns, std::size_t cores, std::size_t unit) {
  const Split plain = split_rows_or_columns(rows, columns, cores, unit);
  const std::size_t per_row = std::min(unit_count(columns, unit), cores / rows);
  if (per_row > 1 && rows * per_row >= plain.row_parts * plain.column_parts)
    return {rows, columns, rows, per_row, unit};
  return plain;
}

void run_parts(const Split& split, PartFunction function, const void* context) {
  const DefaultFloatEnvironment environment;  // The pool's threads inherit it when they start.
  const std::size_t parts = split.row_parts * split.column_parts;
  if (parts == 1) return function(context, {{0, split.rows}, {0, split.columns}});

  const auto run_range = [&](Range range) {
    for (std::size_t index = range.begin; index < range.end; ++index)
      function(context, part_of(split, index));
  };
  const std::size_t tasks = std::min(parts, split.rows * split.columns / kMinElementsPerThread);
  if (tasks > 1) {
    const PoolLease lease;
    if (hwy::ThreadPool* pool = lease.get(tasks)) {
      // Cut each part into bands of rows, so that a thread that has finished can take work from one that woke
      // late or runs slowly. Do not do so if the pool has more workers than `tasks`: all would take bands,
      // and the call would use more cores than it is allowed.
      const std::size_t bands = std::min({split.rows * split.columns / parts / kMinElementsPerBand,
                                          split.rows / split.row_parts, kMaxBands});
      if (bands > 1 && pool->NumWorkers() <= tasks) {
        pool->Run(0, parts * bands, [&](std::uint64_t task, std::size_t /*worker*/) {
          function(context, band_of(part_of(split, task / bands), bands, task % bands));
        });
        return;
      }
      pool->Run(0, tasks,
                [&](std::uint64_t task, std::size_t /*worker*/) { run_range(share(parts, tasks, task)); });
      return;
    }
  }
  run_range({0, parts});
}

}  // namespace quantfuzz::internal
