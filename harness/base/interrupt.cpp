#include "harness/base/interrupt.h"

#include <atomic>
#include <csignal>

namespace quantfuzz::harness {
namespace {

std::atomic<bool> signalled = false;
thread_local std::function<bool()> host_poll;

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { signalled = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
}

void set_interrupt_poll(std::function<bool()> poll) { host_poll = std::move(poll); }

bool interrupted() { return signalled || (host_poll && host_poll()); }

void throw_if_interrupted() {
  if (interrupted()) throw Interrupted{};
}

}  // namespace quantfuzz::harness
