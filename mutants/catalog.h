// The mutants, faulty kernels that the harness must catch, and the controls, correct kernels that must pass.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "quantfuzz/plugin2.h"

namespace quantfuzz::mutants {

// A kernel of either plug-in ABI. The block operators need ABI 2.
struct Kernel {
  constexpr Kernel(const qf_kernel& kernel) : op(kernel.op), name(kernel.name), declaration(kernel) {}
  constexpr Kernel(const qf2_kernel& kernel) : op(kernel.op), name(kernel.name), declaration(kernel) {}

  const char* op;
  const char* name;
  std::variant<qf_kernel, qf2_kernel> declaration;

  // Null for a kernel of ABI 2.
  [[nodiscard]] const qf_kernel* abi1() const { return std::get_if<qf_kernel>(&declaration); }
};

struct Mutant {
  Kernel kernel;
  std::string_view fault_class;
  std::int64_t min_elements;  // The fewest elements of x that show the fault; 0 if under 100.
  std::string_view description;
  std::string_view control;  // The same kernel without the fault.

  [[nodiscard]] std::string_view name() const { return kernel.name; }
  // Whether the mutant needs so large a tensor that it runs only with --huge.
  [[nodiscard]] bool huge() const { return min_elements >= std::int64_t{1} << 31; }
};

struct Control {
  Kernel kernel;
  std::string_view description;
  // Whether quantfuzz-mutants also checks this control on large shapes, which take most of a check's time.
  bool large = false;
};

std::span<const Mutant> all_mutants();
std::span<const Control> all_controls();

// The parts of those two lists.
std::span<const Control> first_controls();
std::span<const Control> block_controls();
std::span<const Mutant> block_mutants();

// The mutant or control of that name, or null.
const Kernel* find_kernel(std::string_view name);

}  // namespace quantfuzz::mutants
