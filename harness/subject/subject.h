// A kernel under test. The ports, plug-ins, mutants and Python functions are all Subjects.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/case/filter.h"
#include "quantfuzz/plugin.h"

namespace quantfuzz::harness {

enum class Validation : std::uint8_t { none, refuses, reasons };

// A status beyond the ABI's, for an adaptor that hands its kernel copies of the inputs and finds one changed.
inline constexpr int kStatusInputModified = -1000;

struct Subject {
  // One build of the kernel. Every variant runs every case, against one answer of the oracle.
  struct Variant {
    std::string name;
    std::function<int(const qf_call&)> run;
  };

  const Operator* op = nullptr;
  std::vector<Variant> variants;
  Filter supports;
  Recipe recipe;
  Validation validation = Validation::none;
  std::uint32_t overread_bytes = 0;
  std::uint32_t alignment = 0;
  // Optional. Each worker runs it first, outside any call: a failure is an InputError, and no finding.
  std::function<void()> prepare;

  // Whether the case is one to send to it.
  [[nodiscard]] bool takes(const Case& input) const {
    return (validation != Validation::none || !validate(input)) && supports.admits(input);
  }
};

// Throws InputError if the declaration is wrong.
Subject subject_from_kernel(const qf_kernel& kernel);

// The port of `op` on every SIMD target that this CPU runs, or on those named.
Subject port_subject(const Operator& op, const std::vector<std::string>& target_names = {});

}  // namespace quantfuzz::harness
