#include "mutants/catalog.h"

#include <vector>

#include "mutants/fault.h"
#include "mutants/kernels/kernels.h"

namespace quantfuzz::mutants {

namespace {

template <class Item>
std::vector<Item> both(std::span<const Item> first, std::span<const Item> second) {
  std::vector<Item> all(first.begin(), first.end());
  all.insert(all.end(), second.begin(), second.end());
  return all;
}

}  // namespace

std::span<const Mutant> all_mutants() {
  static constexpr Mutant kMutants[] = {
#define FAULT(fault, kernel, fault_class, size, description) \
  {qf_kernel{.op = #kernel,                                  \
             .run = with_fault<kernel, Fault::fault>,        \
             .name = #fault,                                 \
             .validation = QF_VALIDATES_REASONS},            \
   #fault_class, size, description, "plain_" #kernel},
#include "mutants/faults.def"
#undef FAULT
  };
  static const std::vector<Mutant> kAll = both<Mutant>(kMutants, block_mutants());
  return kAll;
}

std::span<const Control> all_controls() {
  static const std::vector<Control> kAll = both(first_controls(), block_controls());
  return kAll;
}

const Kernel* find_kernel(std::string_view name) {
  for (const Mutant& mutant : all_mutants()) {
    if (name == mutant.name()) return &mutant.kernel;
  }
  for (const Control& control : all_controls()) {
    if (name == control.kernel.name) return &control.kernel;
  }
  return nullptr;
}

}  // namespace quantfuzz::mutants
