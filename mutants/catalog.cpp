#include "mutants/catalog.h"

#include "mutants/fault.h"
#include "mutants/kernels/kernels.h"

namespace quantfuzz::mutants {

std::span<const Mutant> all_mutants() {
  static constexpr Mutant kMutants[] = {
#define FAULT(fault, kernel, fault_class, size, description) \
  {{.op = #kernel,                                           \
    .run = with_fault<kernel, Fault::fault>,                 \
    .name = #fault,                                          \
    .validation = QF_VALIDATES_REASONS},                     \
   #fault_class,                                             \
   size,                                                     \
   description},
#include "mutants/faults.def"
#undef FAULT
  };
  return kMutants;
}

const qf_kernel* find_kernel(std::string_view name) {
  for (const Mutant& mutant : all_mutants()) {
    if (name == mutant.name()) return &mutant.kernel;
  }
  for (const Control& control : all_controls()) {
    if (name == control.kernel.name) return &control.kernel;
  }
  return nullptr;
}

}  // namespace quantfuzz::mutants
