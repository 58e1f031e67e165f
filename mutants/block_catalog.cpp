// The mutants of the block operators, and their bases: the correct kernels, which are controls.
#include "mutants/catalog.h"
#include "mutants/fault.h"
#include "mutants/kernels/block_kernels.h"

namespace quantfuzz::mutants {
namespace {

struct Declaration {
  const char* op;
  int (*function)(const qf2_call&, const Choices&);
  const Choices* choices;
  int validation;
  const char* supports;
};

namespace bases {
#define BASE(name, op, function, choices, validation, supports, description) \
  constexpr Declaration name{#op, function, &(choices), QF_VALIDATES_##validation, supports};
#include "mutants/block_bases.def"
#undef BASE
}  // namespace bases

template <const Declaration& kBase, Fault kFault>
int run(const qf2_call* call) {
  active_fault = kFault;
  return kBase.function(*call, *kBase.choices);
}

template <const Declaration& kBase, Fault kFault>
constexpr qf2_kernel kernel_of(const char* name) {
  return {.op = kBase.op,
          .run = run<kBase, kFault>,
          .name = name,
          .supports = kBase.supports,
          .recipe = kBase.choices->preset,
          .validation = kBase.validation};
}

}  // namespace

std::span<const Control> block_controls() {
  static constexpr Control kBases[] = {
#define BASE(name, op, function, choices, validation, supports, description) \
  {kernel_of<bases::name, Fault::none>(#name), description},
#include "mutants/block_bases.def"
#undef BASE
  };
  return kBases;
}

std::span<const Mutant> block_mutants() {
  static constexpr Mutant kMutants[] = {
#define FAULT(fault, base, fault_class, size, description) \
  {kernel_of<bases::base, Fault::fault>(#fault), #fault_class, size, description, #base},
#include "mutants/block_faults.def"
#undef FAULT
  };
  return kMutants;
}

}  // namespace quantfuzz::mutants
