// Finds a kernel that does not restore a callee-saved register, as hand-written assembly may not.
#pragma once

#include <string>

namespace quantfuzz::harness {

using AnyFunction = void (*)();

// Returns a stand-in for one call of `function`, with the same arguments, of which at most eight may be on
// the stack. On x86-64 and AArch64 it puts known values in the callee-saved registers, notes which come back
// changed, and restores them. For one thread of a process.
AnyFunction watch_call(AnyFunction function);

template <class Function>
Function* watch(Function* function) {
  return reinterpret_cast<Function*>(watch_call(reinterpret_cast<AnyFunction>(function)));
}

// The registers noted since this was last called: "rbx, r12".
std::string take_clobbered_registers();

}  // namespace quantfuzz::harness
