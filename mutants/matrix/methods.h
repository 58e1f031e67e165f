// Compares test methods by the mutants they kill. Each gets the same processor time for each mutant and seed.
#pragma once

#include "mutants/matrix/matrix.h"

namespace quantfuzz::mutants {

struct Method {
  std::string_view name;
  // Runs in a process of its own until it finds a fault. Then it crashes or returns kFound.
  int (*run)(const qf_kernel& kernel, std::uint64_t seed);
};
inline constexpr int kFound = 70;  // Also libFuzzer's exit status for a call that hangs.

std::span<const Method> all_methods();

struct RaceOptions {
  std::vector<const Method*> methods;
  double seconds = 0.1;
  std::uint64_t first_seed = 1;
  int seeds = 5;
  int jobs = 1;
};

struct Attempt {
  const qf_kernel* kernel;
  const Mutant* mutant;  // Null for a control.
  const Method* method;
  std::uint64_t seed;
  bool killed;
  double seconds;
};

struct MethodComparison {
  RaceOptions options;
  std::vector<Attempt> mutants;
  std::vector<Attempt> controls;  // With the first seed only. A kill is a false alarm.
};

MethodComparison compare_methods(const Selection& selection, const RaceOptions& options);

}  // namespace quantfuzz::mutants
