// Judges cases ahead of their turn, on threads that each have a worker process of their own.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

#include "harness/judge/judge.h"

namespace quantfuzz::harness {

class JudgePool {
 public:
  JudgePool(const Subject& subject, const JudgeOptions& options, int jobs);
  ~JudgePool();
  JudgePool(const JudgePool&) = delete;
  JudgePool& operator=(const JudgePool&) = delete;

  // One worker gets the cases, in order. It first repeats the last case of the batch before, so that a
  // kernel which keeps something of the previous call fails as it does in one process. A case that is too
  // large to run beside others gets an empty future.
  std::vector<std::future<Verdict>> judge(const std::vector<Case>& batch);

 private:
  using Task = std::packaged_task<Verdict(Judge&)>;

  void work(const std::stop_token& stop, Judge& judge);

  std::optional<Case> last_;
  std::mutex mutex_;
  std::condition_variable_any has_batch_;
  std::deque<std::vector<Task>> batches_;
  std::vector<std::jthread> threads_;  // Last, so that they end before the rest is destroyed.
};

}  // namespace quantfuzz::harness
