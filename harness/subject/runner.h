// Makes one call of a subject and records what happened. Deciding whether that is right is left to the judge.
#pragma once

#include <chrono>

#include "harness/subject/executor.h"

namespace quantfuzz::harness {

// How memory is prepared for a call. No result may depend on these choices.
struct MemorySetup {
  bool mirrored = false;  // Put each tensor against the guard page opposite the one in the case's placement.
  // Every byte is a legal int8, so it takes two fills to show that an element was never written.
  bool other_fill = false;
  bool other_poison = false;
};

struct Observation {
  Reply reply;
  std::optional<Access> stray_write;  // In an output's padding.
  std::optional<Access> early_write;  // In an output, by a call that did not succeed.
  Outputs outputs;                    // Logical. Valid until the next call.
  std::string dirty_padding;          // What is wrong with the spare bits of an output's layout, if anything.
  std::array<std::int64_t, kSlotCount> bytes{};  // Of each tensor's buffer.
};

// A kernel may take this many timeouts to give its first result, as one that compiles itself does.
inline constexpr int kWarmUpTimeouts = 4;

struct RunnerOptions {
  bool isolated = true;  // In a worker process. Otherwise a crash is the caller's own.
  // A worker has this long for a call, plus a microsecond for each element, and more while it warms up.
  std::chrono::duration<double> timeout{5};
};

class Runner {
 public:
  Runner(Subject subject, const RunnerOptions& options);

  // `repeats` promises the last call's input and setup, so the inputs, which are read-only, are still in
  // place.
  Observation run(std::size_t variant, const Case& input, const MemorySetup& setup, bool repeats = false);
  [[nodiscard]] bool declines(std::size_t variant, const Case& input, const MemorySetup& setup = {}) {
    return run(variant, input, setup).reply.declined();
  }
  [[nodiscard]] Executor& executor() const { return *executor_; }
  [[nodiscard]] std::int64_t calls() const { return calls_; }
  // Of the calls that gave a result after the process had warmed up; 0 if there were none.
  [[nodiscard]] std::chrono::duration<double> quickest_call() const {
    return quickest_call_.value_or(std::chrono::seconds(0));
  }

  // After a hang, later calls get only a few times as long as the slowest call so far, so that a run does not
  // spend its time waiting. reset_timeout() restores the full timeout until the next hang.
  void reset_timeout() { hangs_ = 0; }

  // The longest that a new process has needed for a call up to its first result, loading included.
  [[nodiscard]] std::chrono::duration<double> warm_up() const { return warm_up_; }
  // Whether the kernel has hung, and has never given a result.
  [[nodiscard]] bool only_hangs() const { return first_start_ == Start::hung; }

  [[nodiscard]] const Subject& subject() const { return subject_; }

 private:
  enum class Start : std::uint8_t { pending, hung, done };

  Observation observe(std::size_t variant, const Case& input, const MemorySetup& setup, bool repeats);
  PlacedTensor place(const TensorSpec& spec, const Packing& packing, const Case& input, bool mirrored);
  void write_inputs(const Case& input, const MemorySetup& setup, bool repeats, Request& request);
  void read_output(const TensorSpec& spec, const Packing& packing, const Request& request, std::byte fill,
                   Observation& observation) const;

  [[nodiscard]] std::chrono::duration<double> time_limit() const;
  Reply timed_call(const Request& request, std::int64_t elements);

  Subject subject_;
  RunnerOptions options_;
  std::chrono::duration<double> slowest_call_{0};
  std::optional<std::chrono::duration<double>> quickest_call_;
  std::chrono::duration<double> warm_up_{0};
  Start first_start_ = Start::pending;
  bool warm_ = false;  // The present process has given a result.
  std::uint64_t hangs_ = 0;
  std::int64_t calls_ = 0;
  Regions regions_;
  std::unique_ptr<Executor> executor_;
};

}  // namespace quantfuzz::harness
