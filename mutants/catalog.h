// The mutants, faulty kernels that the harness must catch, and the controls, correct kernels that must pass.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "quantfuzz/plugin.h"

namespace quantfuzz::mutants {

struct Mutant {
  qf_kernel kernel;
  std::string_view fault_class;
  std::int64_t min_elements;  // The fewest elements of x that show the fault; 0 if under 100.
  std::string_view description;

  [[nodiscard]] std::string_view name() const { return kernel.name; }
  // Whether the mutant needs so large a tensor that it runs only with --huge.
  [[nodiscard]] bool huge() const { return min_elements >= std::int64_t{1} << 31; }
};

struct Control {
  qf_kernel kernel;
  std::string_view description;
  // Whether quantfuzz-mutants also checks this control on large shapes, which take most of a check's time.
  bool large = false;
};

std::span<const Mutant> all_mutants();
std::span<const Control> all_controls();

// The mutant or control of that name, or null.
const qf_kernel* find_kernel(std::string_view name);

}  // namespace quantfuzz::mutants
