// The switch that turns a working kernel into a mutant.
#pragma once

namespace quantfuzz::mutants {

enum class Fault {
#define FAULT(name, ...) name,
#include "mutants/block_faults.def"
#include "mutants/faults.def"
#undef FAULT
  none
};

// Set at the start of every call into a mutant or a control. The fault is chosen at run time, not by a
// template parameter, so that each kernel is compiled only once.
inline Fault active_fault = Fault::none;

inline bool has(Fault fault) { return active_fault == fault; }

}  // namespace quantfuzz::mutants
