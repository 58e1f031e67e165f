// What a fuzz program is to test. libFuzzer owns the command line, and starts its own workers through a
// shell, so these travel in the environment, as QUANTFUZZ_FUZZ_*.
#pragma once

#include <string>
#include <vector>

namespace quantfuzz::harness {

struct ProgramSettings {
  std::string kernel;   // A plug-in to load in place of the ports.
  std::string op;       // Only this operator.
  std::string targets;  // Only these SIMD targets, or kernels of the plug-in; one to a line.
  std::string only;
  std::string recipe;
  std::string campaign;  // Internal: the descriptors of the campaign's pipe and shared memory.

  static ProgramSettings from_environment();
  void put_in_environment() const;
  [[nodiscard]] std::vector<std::string> target_names() const;
};

}  // namespace quantfuzz::harness
