// Ctrl-C: a run stops at the next case, or during a call that is slow to return, and still reports.
#pragma once

#include <functional>

namespace quantfuzz::harness {

struct Interrupted {};

// Makes SIGINT and SIGTERM interrupt the run. A later one ends the process.
void catch_interrupts();
// For a host that handles signals itself, such as Python: interrupted() also calls `poll` on this thread.
void set_interrupt_poll(std::function<bool()> poll);

bool interrupted();
void throw_if_interrupted();

}  // namespace quantfuzz::harness
