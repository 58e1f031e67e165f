#include "harness/subject/worker.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "harness/base/fork_hooks.h"
#include "harness/base/interrupt.h"
#include "harness/subject/sanitizer.h"

namespace quantfuzz::harness {
namespace {

static_assert(std::is_trivially_copyable_v<Request> && std::is_trivially_copyable_v<Reply>);

// What the signal handler needs. Set only in a worker.
struct {
  int socket = -1;
  const Request* request = nullptr;
  const Regions* regions = nullptr;
} serving;

template <class Message>
bool send_message(int socket, const Message& message) {
  ssize_t sent = 0;
  do sent = ::send(socket, &message, sizeof message, MSG_NOSIGNAL);
  while (sent < 0 && errno == EINTR);
  return sent == sizeof message;
}

template <class Message>
bool receive_message(int socket, Message& message) {
  ssize_t received = 0;
  do received = ::recv(socket, &message, sizeof message, 0);
  while (received < 0 && errno == EINTR);
  return received == sizeof message;
}

std::optional<Access> locate(const void* address) {
  for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
    const PlacedTensor& tensor = serving.request->tensors[slot];
    const std::int64_t at = reinterpret_cast<std::intptr_t>(address) -
                            reinterpret_cast<std::intptr_t>(serving.regions->slots[slot].kernel_view());
    if (tensor.present && at >= -Region::kGuardBytes && at < tensor.capacity + Region::kGuardBytes) {
      return Access{slot, at - tensor.start};
    }
  }
  return std::nullopt;
}

void report_signal(int signal, siginfo_t* details, void* /*context*/) {
  Reply reply{.ending = Reply::Ending::signalled, .code = signal};
  if (signal == SIGSEGV || signal == SIGBUS) reply.fault = locate(details->si_addr);
  send_message(serving.socket, reply);
  ::_exit(0);
}

void report_sanitizer() {
  Reply reply{.ending = Reply::Ending::exited};
  const SanitizerReport report = sanitizer_report();
  std::snprintf(reply.message.data(), reply.message.size(), "%s: %s", kSanitizerReport, report.what);
  if (serving.request != nullptr) reply.fault = locate(report.address);
  send_message(serving.socket, reply);
  ::_exit(0);
}

void prepare_worker(pid_t parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(0);
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  // Ctrl-C reaches the whole process group. The harness answers it; here it would look like a crash.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_IGN);
  // Whatever the kernel prints must stay out of a JSON report.
  ::dup2(STDERR_FILENO, STDOUT_FILENO);

  static std::array<char, 1 << 17> handler_stack;  // The kernel may have overflowed its own.
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_flags = 0, .ss_size = handler_stack.size()};
  ::sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = report_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT})
    ::sigaction(signal, &action, nullptr);
  on_sanitizer_death(report_sanitizer);
}

Reply invoke_catching(const Subject& subject, const Request& request, const Regions& regions) {
  Reply failure{.code = QF_FAILED};
  try {
    return invoke(subject, request, regions);
  } catch (const std::exception& error) {
    std::snprintf(failure.message.data(), failure.message.size(), "uncaught exception: %s", error.what());
  } catch (...) {
    std::snprintf(failure.message.data(), failure.message.size(), "uncaught exception");
  }
  return failure;
}

Reply prepare_subject(const Subject& subject) {
  Reply reply;
  try {
    subject.prepare();
  } catch (const std::exception& error) {
    reply.code = QF_FAILED;
    std::snprintf(reply.message.data(), reply.message.size(), "%s", error.what());
  }
  return reply;
}

// noexcept: nothing may unwind into this process's copy of the harness.
[[noreturn]] void serve(int socket, const Subject& subject, Regions& regions) noexcept {
  Request request;
  serving = {socket, &request, &regions};
  if (subject.prepare) send_message(socket, prepare_subject(subject));
  while (receive_message(socket, request)) {
    for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
      if (request.tensors[slot].present) regions.slots[slot].map(request.tensors[slot].capacity);
    }
    const Reply reply = invoke_catching(subject, request, regions);
    std::fflush(stdout);
    if (!send_message(socket, reply)) break;
  }
  ::_exit(0);
}

// False if the time ran out. It is counted in slices, so that being suspended or starved does not look like a
// hang.
bool wait_for_reply(int socket, std::chrono::duration<double> timeout) {
  constexpr int kSliceMilliseconds = 20;
  pollfd watched{socket, POLLIN, 0};
  for (auto slices = static_cast<std::int64_t>(timeout.count() * 1000 / kSliceMilliseconds); slices >= 0;
       --slices) {
    if (::poll(&watched, 1, kSliceMilliseconds) > 0) return true;
    throw_if_interrupted();
  }
  return false;
}

void await_preparation(int socket, const Subject& subject) {
  constexpr std::chrono::seconds kMaxWait{120};
  Reply reply{.ending = Reply::Ending::hung};
  const bool hung = !wait_for_reply(socket, kMaxWait);
  if (hung || !receive_message(socket, reply) || reply.ending != Reply::Ending::returned) {
    throw InputError("kernel '" + subject.variants.front().name + (hung ? "' hung" : "' crashed") +
                     " while loading in a worker");
  }
  if (reply.code != QF_OK) throw InputError(reply.message.data());
}

}  // namespace

void Worker::start() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot connect to a worker");
  }
  std::fflush(nullptr);
  const pid_t parent = ::getpid();
  fork_hooks.before();
  pid_ = ::fork();
  const int error = errno;
  (pid_ == 0 ? fork_hooks.after_in_child : fork_hooks.after_in_parent)();
  if (pid_ == 0) {
    ::close(ends[0]);
    prepare_worker(parent);
    serve(ends[1], subject_, regions_);
  }
  ::close(ends[1]);
  socket_ = ends[0];
  if (pid_ > 0) return;
  ::close(socket_);
  throw std::system_error(error, std::generic_category(), "cannot start a worker");
}

int Worker::stop() {
  if (!running()) return 0;
  ::close(socket_);
  ::kill(pid_, SIGKILL);
  int status = 0;
  while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = -1;
  return status;
}

Reply Worker::call(const Request& request, std::chrono::duration<double> timeout) {
  const bool starting = !running();
  if (starting) start();
  Reply reply;
  try {
    if (starting && subject_.prepare) await_preparation(socket_, subject_);
    if (send_message(socket_, request) && !wait_for_reply(socket_, timeout)) {
      stop();
      return {.ending = Reply::Ending::hung};
    }
  } catch (...) {
    stop();
    throw;
  }
  if (receive_message(socket_, reply)) {
    if (reply.ending != Reply::Ending::returned) stop();
    return reply;
  }
  const int status = stop();
  if (WIFSIGNALED(status)) return {.ending = Reply::Ending::signalled, .code = WTERMSIG(status)};
  return {.ending = Reply::Ending::exited, .code = WEXITSTATUS(status)};
}

}  // namespace quantfuzz::harness
