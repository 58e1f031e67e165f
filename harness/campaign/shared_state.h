// The memory that a campaign shares with its workers. It outlives each of them, so whatever ends a worker,
// the campaign has its counts, the input that it was running and the inputs before that one.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <span>

#include "harness/files/fuzzer_input.h"
#include "harness/finding/report.h"

namespace quantfuzz::harness {

// One worker's count of one kind of failure. The kind is stored by name, because kinds that a kernel defines
// are numbered differently in each process.
struct KindCount {
  std::int64_t count;
  std::array<char, 80> name;
};

// The first input that a process ran, and the latest few.
class InputHistory {
 public:
  void push(std::string_view bytes);
  // Oldest first.
  [[nodiscard]] std::vector<std::string> inputs() const;

 private:
  static constexpr std::uint64_t kLatest = 16;
  static std::size_t place_of(std::uint64_t number) { return number == 0 ? kLatest : number % kLatest; }

  struct Entry {
    std::size_t size;
    std::array<char, kMaxInputBytes> bytes;
  };
  std::uint64_t count_;
  std::array<Entry, kLatest + 1> entries_;
};

struct WorkCounts {
  CaseCounts cases;
  Tally elements;
  Declines declines;
  std::array<std::int64_t, 256> reach{};  // In the order of Reach::rows.
  TilingKeys tiling_keys;

  WorkCounts& operator+=(const WorkCounts& other);
};

// One worker's part of the shared memory. Only that worker writes to it, unless a comment says otherwise.
struct WorkerSlot {
  std::atomic<pid_t> pid;  // 0 if the slot is free. The campaign frees it.
  std::atomic<bool> busy;  // The worker is judging the last input in `history`.
  std::atomic<bool> stopped;
  WorkCounts counts;
  std::array<KindCount, kMaxKinds> failures;
  InputHistory history;

  // Set when the two fields below hold a failure for the campaign to triage. The campaign clears it.
  std::atomic<bool> has_report;
  std::size_t reported_kind;  // An index into `failures`.
  InputHistory reported_history;
};

struct WorkerControl {
  std::size_t subject;  // An index among the operator's subjects.
  double timeout;       // Seconds.
  std::atomic<bool> stop;
  // Call the kernel in a child process. That loses edge coverage, but a crash no longer costs a restart.
  std::atomic<bool> isolate;
  std::atomic<std::uint32_t> settled;  // A bit for each built-in FailureKind that already has a finding.
};

class SharedState {
 public:
  static SharedState create(std::size_t slots);
  // Takes over the descriptor.
  explicit SharedState(int descriptor);
  ~SharedState();
  SharedState(const SharedState&) = delete;
  SharedState& operator=(const SharedState&) = delete;

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] WorkerControl& control() const { return *static_cast<WorkerControl*>(memory_); }
  [[nodiscard]] std::span<WorkerSlot> slots() const;

 private:
  int descriptor_;
  std::size_t size_;
  void* memory_;
};

}  // namespace quantfuzz::harness
