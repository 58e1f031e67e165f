// Cores run to their end in turn on the caller's thread. Only if the first one calls SyncAll do the others
// get threads, to keep their stacks between barriers; the first core then lets each run up to the same
// barrier.
#include "ascendc/model/scheduler.h"

#include <semaphore.h>

#include <exception>
#include <memory>

#include <thread>

#include "ascendc/model/global_memory.h"

namespace quantfuzz::ascend::model {
namespace {

struct Cancelled {};

// Local memory is costly to set up, so cores are kept from launch to launch.
Core& pooled_core(std::size_t number) {
  static std::vector<std::unique_ptr<Core>> pool;
  while (pool.size() <= number) pool.push_back(std::make_unique<Core>());
  return *pool[number];
}

class Scheduler {
 public:
  Scheduler(int arch, int cores, bool reversed, detail::Body body)
      : arch_(arch), cores_(cores), reversed_(reversed), body_(body) {}
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  ~Scheduler() {
    cancelled_ = true;
    for (const auto& follower : followers_) {
      resume(*follower);
      if (follower->thread.joinable()) follower->thread.join();
    }
    set_core(nullptr);
  }

  void run() {
    for (; position_ < cores_ && followers_.empty(); ++position_) run_core(position_, pooled_core(0));
    for (const auto& follower : followers_) {
      for (advance(*follower); !follower->finished; advance(*follower))
        report_missing_core(follower->waits_at);
    }
  }

  void sync_all(Site at) {
    Core& own = core();
    own.finish_all_pipes();
    if (current_ != nullptr) {
      Follower& follower = *current_;
      follower.waits_at = at;
      paused_.post();
      follower.resumed.wait();
      if (cancelled_) throw Cancelled{};
    } else if (position_ > 0) {
      report_missing_core(at);
    } else {
      while (std::ssize(followers_) + 1 < cores_) start_follower();
      for (const auto& follower : followers_) {
        advance(*follower);
        if (follower->finished) report_missing_core(at);
      }
      global_memory().check_cores_apart();
    }
    set_core(&own);
  }

  [[nodiscard]] int cores() const { return cores_; }

 private:
  // A POSIX semaphore, because std::binary_semaphore would tie the library to one release of libstdc++.
  struct Semaphore {
    Semaphore() { ::sem_init(&state, 0, 0); }
    ~Semaphore() { ::sem_destroy(&state); }
    void post() { ::sem_post(&state); }
    void wait() {
      while (::sem_wait(&state) != 0) continue;
    }
    sem_t state{};
  };
  struct Follower {
    Semaphore resumed;
    std::thread thread;
    bool finished = false;
    Site waits_at{};
    std::exception_ptr error;
  };

  static void report_missing_core(Site at) {
    report(Rule::deadlock, at, "SyncAll waits for a core that has ended");
  }

  void run_core(int position, Core& state) const {
    state.start(reversed_ ? cores_ - 1 - position : position, arch_);
    set_core(&state);
    body_.call(body_.function);
    state.check_no_leak();
  }

  void start_follower() {
    auto made = std::make_unique<Follower>();
    const int position = static_cast<int>(followers_.size()) + 1;
    made->thread = std::thread([this, position, &follower = *made, &state = pooled_core(position)] {
      follower.resumed.wait();
      try {
        if (!cancelled_) run_core(position, state);
      } catch (...) {
        follower.error = std::current_exception();
      }
      follower.finished = true;
      paused_.post();
    });
    followers_.push_back(std::move(made));
  }

  void resume(Follower& follower) {
    if (follower.finished) return;
    current_ = &follower;
    follower.resumed.post();
    paused_.wait();
    current_ = nullptr;
  }

  void advance(Follower& follower) {
    resume(follower);
    if (follower.error) std::rethrow_exception(follower.error);
  }

  int arch_, cores_;
  bool reversed_;
  detail::Body body_;
  int position_ = 0;  // Of the core on the caller's thread.
  std::vector<std::unique_ptr<Follower>> followers_;
  Follower* current_ = nullptr;
  Semaphore paused_;
  bool cancelled_ = false;
};

Scheduler* active_scheduler = nullptr;

}  // namespace

void run_cores(int arch, int cores, bool reversed, detail::Body body) {
  Scheduler scheduler(arch, cores, reversed, body);
  active_scheduler = &scheduler;
  scheduler.run();
}

// core() fails with a message outside a launch, where `active_scheduler` is stale.
int core_count() { return core(), active_scheduler->cores(); }
void sync_all(Site at) { core(), active_scheduler->sync_all(at); }

}  // namespace quantfuzz::ascend::model
