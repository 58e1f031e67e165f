#include "harness/base/interrupt.h"

#include <atomic>
#include <chrono>
#include <csignal>

namespace quantfuzz::harness {
namespace {

std::atomic<bool> signalled = false;
std::atomic<std::chrono::steady_clock::time_point> first_signal;
thread_local std::function<bool()> host_poll;

void on_signal(int signal, siginfo_t* details, void* /*context*/) {
  const auto now = std::chrono::steady_clock::now();
  if (!signalled) {
    first_signal = now;
    signalled = true;
    return;
  }
  // GNU timeout signals its child and then its whole group, which is one request and not two.
  if (details->si_code == SI_USER && now - first_signal.load() < std::chrono::milliseconds(500)) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
}

void set_interrupt_poll(std::function<bool()> poll) { host_poll = std::move(poll); }

bool interrupted() { return signalled || (host_poll && host_poll()); }

void throw_if_interrupted() {
  if (interrupted()) throw Interrupted{};
}

}  // namespace quantfuzz::harness
