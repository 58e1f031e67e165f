// The executor that calls a kernel in a forked worker.
#include <execinfo.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "harness/base/interrupt.h"
#include "harness/base/limits.h"
#include "harness/base/mapped_bytes.h"
#include "harness/base/shared_semaphore.h"
#include "harness/base/subprocess.h"
#include "harness/subject/asan.h"
#include "harness/subject/executor.h"

// Present only in a program that is linked with a sanitizer.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
__attribute__((weak)) void __sanitizer_set_death_callback(void (*callback)());
}
// NOLINTEND(bugprone-reserved-identifier)

namespace quantfuzz::harness {
namespace {

static_assert(std::is_trivially_copyable_v<Request> && std::is_trivially_copyable_v<Reply>);

// The memory that a worker shares with the harness.
struct Channel {
  SharedSemaphore requested;
  std::optional<Request> request;  // Nothing tells the worker to end.
  SharedSemaphore replied;
  Reply reply;
};

// What the signal handler needs. Set only in a worker.
struct {
  Channel* channel = nullptr;
  const Request* request = nullptr;
  const Regions* regions = nullptr;
  const Subject* subject = nullptr;
} serving;

[[noreturn]] void end_worker() {
  if (serving.subject->writes_at_exit) std::exit(0);
  ::_exit(0);
}

void send(const Reply& reply) {
  serving.channel->reply = reply;
  serving.channel->replied.post();
}

std::optional<Access> locate(const void* address) {
  for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
    const PlacedTensor& tensor = serving.request->tensors[slot];
    if (!tensor.present) continue;
    const std::int64_t at = reinterpret_cast<std::intptr_t>(address) -
                            reinterpret_cast<std::intptr_t>((*serving.regions)[slot]->kernel_view());
    if (at >= -Region::kGuardBytes && at < tensor.capacity + Region::kGuardBytes) {
      return Access{slot, at - tensor.start};
    }
  }
  return std::nullopt;
}

// Unwinding a damaged stack may fault again, and the first fault is then reported without its place.
[[noreturn]] void report_place_and_end(const Reply& reply, const void* context) {
  static std::optional<Reply> first;
  if (!first) {
    first = reply;
    first->fault_at = CodeAddress::of_kernel_frame(context);
  }
  send(*first);
  end_worker();
}

void report_signal(int signal, siginfo_t* details, void* context) {
  Reply reply{.ending = Reply::Ending::signalled, .code = signal};
  if (signal == SIGSEGV || signal == SIGBUS) reply.fault = locate(details->si_addr);
  report_place_and_end(reply, context);
}

void report_sanitizer() {
  Reply reply{.ending = Reply::Ending::sanitizer};
  const bool asan = asan::report_present != nullptr && asan::report_present() != 0;
  std::snprintf(reply.details.message, QF_MESSAGE_SIZE, "%s: %s", kSanitizerReport,
                asan ? asan::report_description() : "undefined behaviour");
  if (asan && serving.request != nullptr) reply.fault = locate(asan::report_address());
  report_place_and_end(reply, nullptr);
}

void catch_signals() {
  // A job's every process may get these. The parent handles them; in a worker they would look like a crash.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_IGN);

  static std::array<char, 1 << 17> handler_stack;  // The kernel may have overflowed the main stack.
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_flags = 0, .ss_size = handler_stack.size()};
  ::sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = report_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT})
    ::sigaction(signal, &action, nullptr);
  if (__sanitizer_set_death_callback != nullptr) __sanitizer_set_death_callback(report_sanitizer);
}

Reply invoke_catching(const Subject& subject, const Request& request, Regions& regions) {
  Reply failure{.code = QF_FAILED};
  bool mapped = false;
  try {
    for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
      if (request.tensors[slot].present) regions[slot]->follow(request.tensors[slot].capacity);
    }
    mapped = true;
    return invoke(subject, request, regions);
  } catch (const std::exception& error) {
    if (!mapped || (address_space_is_limited() && dynamic_cast<const std::bad_alloc*>(&error) != nullptr))
      return {.ending = Reply::Ending::out_of_memory};
    failure.set_message(fmt::format("uncaught exception: {}", error.what()));
  } catch (...) {
    failure.set_message("uncaught exception");
  }
  return failure;
}

Reply prepare_subject(const Subject& subject) {
  Reply reply;
  try {
    subject.prepare();
  } catch (const std::exception& error) {
    reply.code = QF_FAILED;
    reply.set_message(error.what());
  }
  return reply;
}

[[noreturn]] int serve(Channel& channel, const Subject& subject, Regions& regions) {
  catch_signals();
  Request request;
  serving = {&channel, &request, &regions, &subject};
  if (subject.prepare) send(prepare_subject(subject));
  for (channel.requested.take(); channel.request; channel.requested.take()) {
    request = *channel.request;
    const Reply reply = invoke_catching(subject, request, regions);
    std::fflush(stdout);
    send(reply);
  }
  end_worker();
}

constexpr int kMaxExitMilliseconds = 1000;

class ForkedWorker : public Executor {
 public:
  ForkedWorker(const Subject& subject, Regions& regions) : subject_(subject), regions_(regions) {}
  ~ForkedWorker() override { ForkedWorker::restart(); }
  ForkedWorker(const ForkedWorker&) = delete;
  ForkedWorker& operator=(const ForkedWorker&) = delete;

  Reply call(const Request& request, std::chrono::duration<double> timeout) override {
    try {
      if (fresh()) start();
      const Reply reply = exchange(request, timeout);
      if (reply.ending == Reply::Ending::out_of_memory)
        throw InputError("a worker ran out of memory{}", limits_remark());
      if (reply.ending != Reply::Ending::returned || reply.details.needs_restart != 0) restart();
      return reply;
    } catch (...) {
      restart();
      throw;
    }
  }

  void restart() override {
    if (fresh()) return;
    channel_->request.reset();
    channel_->requested.post();
    for (int slices = 0; subject_.writes_at_exit && !process_->poll() && slices < kMaxExitMilliseconds;
         ++slices)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    process_.reset();
  }

  [[nodiscard]] bool fresh() const override { return !process_; }

 private:
  void start() {
    // The first backtrace loads a library, which a worker must not do while it handles a crash.
    void* frame = nullptr;
    ::backtrace(&frame, 1);
    // New memory each time, which no process of an earlier worker can still write.
    memory_ = shared_memory(sizeof(Channel));
    channel_ = new (memory_.get()) Channel;
    process_.emplace([&] { return serve(*channel_, subject_, regions_); });
    if (subject_.prepare) await_preparation();
  }

  void await_preparation() {
    const Reply reply = await_reply(std::chrono::seconds(120));
    if (reply.ending != Reply::Ending::returned) {
      throw InputError("kernel '{}' {} while loading in a worker", subject_.variants.front().name,
                       reply.ending == Reply::Ending::hung ? "hung" : "crashed");
    }
    if (reply.code != QF_OK) throw InputError(reply.details.message);
  }

  Reply exchange(const Request& request, std::chrono::duration<double> timeout) {
    channel_->request = request;
    channel_->requested.post();
    return await_reply(timeout);
  }

  // Time is counted in slices, so being suspended or starved does not look like a hang.
  Reply await_reply(std::chrono::duration<double> timeout) {
    // A worker that exits posts nothing, so the slices are short.
    constexpr std::chrono::milliseconds kSlice{5};
    if (channel_->replied.take_soon()) return channel_->reply;
    for (auto left = timeout; left.count() >= 0; left -= kSlice) {
      if (channel_->replied.take_within(kSlice)) return channel_->reply;
      throw_if_interrupted();
      if (process_->poll()) return channel_->replied.take_within({}) ? channel_->reply : ending_of_worker();
    }
    return {.ending = Reply::Ending::hung};
  }

  Reply ending_of_worker() {
    const ProcessExit exit = process_->kill();
    if (exit.signal != 0) return {.ending = Reply::Ending::signalled, .code = exit.signal};
    return {.ending = Reply::Ending::exited, .code = exit.status};
  }

  const Subject& subject_;
  Regions& regions_;
  std::optional<Subprocess> process_;
  std::shared_ptr<char> memory_;
  Channel* channel_ = nullptr;  // In `memory_`.
};

}  // namespace

std::unique_ptr<Executor> in_forked_worker(const Subject& subject, Regions& regions) {
  return std::make_unique<ForkedWorker>(subject, regions);
}

}  // namespace quantfuzz::harness
