#include "harness/check/judge_pool.h"

namespace quantfuzz::harness {

JudgePool::JudgePool(const Subject& subject, const JudgeOptions& options, int jobs) {
  for (int job = 0; job < jobs; ++job) {
    threads_.emplace_back([this, judge = std::make_unique<Judge>(subject, options)](
                              const std::stop_token& stop) { work(stop, *judge); });
  }
}

JudgePool::~JudgePool() {
  // Otherwise the other threads would go on while the first is joined.
  for (std::jthread& thread : threads_) thread.request_stop();
}

std::vector<std::future<Verdict>> JudgePool::judge(const std::vector<Case>& batch) {
  constexpr std::int64_t kMaxElements = 1 << 26;
  constexpr std::int64_t kMaxRepeatedElements = 1 << 17;
  std::vector<Task> tasks;
  const auto add = [&](const Case& input) {
    return tasks.emplace_back([input](Judge& judge) { return judge.judge(input); }).get_future();
  };
  if (last_ && last_->x().count() <= kMaxRepeatedElements) add(*last_);
  std::vector<std::future<Verdict>> verdicts;
  for (const Case& input : batch) {
    verdicts.push_back(input.x().count() <= kMaxElements ? add(input) : std::future<Verdict>());
    last_ = input;
  }
  const std::scoped_lock lock(mutex_);
  batches_.push_back(std::move(tasks));
  has_batch_.notify_one();
  return verdicts;
}

void JudgePool::work(const std::stop_token& stop, Judge& judge) {
  std::unique_lock lock(mutex_);
  while (has_batch_.wait(lock, stop, [&] { return !batches_.empty(); })) {
    std::vector<Task> tasks = std::move(batches_.front());
    batches_.pop_front();
    lock.unlock();
    for (Task& task : tasks) {
      if (!stop.stop_requested()) task(judge);
    }
    lock.lock();
  }
}

}  // namespace quantfuzz::harness
