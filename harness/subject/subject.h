// A kernel under test: a port, plug-in, mutant or Python function. All are called through plug-in ABI 2.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/case/views.h"
#include "quantfuzz/plugin2.h"

namespace quantfuzz::harness {

enum class Validation : std::uint8_t { none, refuses, reasons };

// Statuses beyond the ABI's, for an adaptor: it gave its kernel copies of the inputs and found one changed,
// it stopped a call that ran past the limit, or its kernel wrote beside a copy of an output.
inline constexpr int kStatusInputModified = -1000;
inline constexpr int kStatusHung = -1001;
inline constexpr int kStatusStrayWrite = -1002;
// Likewise for a plug-in that did not restore a callee-saved register.
inline constexpr int kStatusClobbered = -1003;

// What a subject's outputs are held to. Other than the oracle, that is the bits of its first variant: with a
// kind of finding for each symptom, or with the one kind `differs`, which stays apart from the oracle's
// kinds.
enum class Against : std::uint8_t { oracle, first_by_symptom, first };

using KernelFunction = std::function<int(const qf2_call&)>;

struct Subject {
  // One build of the kernel. Every variant runs every case, against one answer of the oracle.
  struct Variant {
    std::string name;
    KernelFunction run;
  };

  const Operator* op = nullptr;  // In the version of the contract that the kernel asked for.
  std::string title;             // Optional. Tells the subjects of one operator apart in a report.
  // If a plug-in has several kernels for the operator, which of them this is. Each has findings of its own.
  std::string owner;
  std::vector<Variant> variants;
  Against against = Against::oracle;
  Filter supports;
  Recipe recipe;
  Validation validation = Validation::none;
  std::uint32_t overread_bytes = 0;
  std::uint32_t alignment = 0;
  // Optional. Each worker runs this before its first call. A failure here is an InputError, not a finding.
  std::function<void()> prepare;
  bool writes_at_exit = false;  // As a build for coverage does. Its workers then end by exit().
  // Optional, for an adaptor that can stop its kernel in this process. It is told each call's limit first.
  std::function<void(double seconds)> limit_next_call;
  // Optional, for an adaptor whose language cannot express every invalid call. Those are then not sent.
  std::function<bool(const Call&)> can_express;
  // CPU features that the kernel needs and this CPU lacks. A subject with any must not be called.
  std::vector<std::string> missing_cpu_features;

  // The subject, with only the cases that the filter admits too.
  [[nodiscard]] Subject narrowed(std::string_view filter) const;
  // Whether to run the case: the filter must admit it, and only a kernel that validates gets invalid ones.
  [[nodiscard]] bool takes(const Case& input) const {
    return (validation == Validation::none ? !validate(input) : !can_express || can_express(input)) &&
           supports.admits(input) && takes_views(supports, input);
  }
};

// A kernel as a plug-in declares it. If it is of ABI 1, `run1` takes the place of `run`.
struct Declaration : qf2_kernel {
  Declaration(const qf2_kernel& kernel = {}) : qf2_kernel(kernel) {}
  Declaration(const qf_kernel& kernel);

  // The kernel as an ABI 2 function. Throws InputError if the declaration lacks `op` or `run`.
  [[nodiscard]] KernelFunction function() const;

  int (*run1)(const qf_call*) = nullptr;
};

// A subject without variants. `op` may be a named format, which `supports` and `recipe` then override.
// Throws InputError.
Subject describe_subject(std::string_view op, std::string_view supports, const std::optional<Recipe>& recipe);

// Throws InputError if the declaration is wrong.
Subject subject_from_kernel(const Declaration& kernel);

// Wraps an ABI 1 kernel as an ABI 2 function, by copying each call into qf_call's fixed fields.
KernelFunction through_abi1(std::function<int(const qf_call*)> run);

// A subject whose first variant is `reference`, and whose others are those of `subject`. It gets the cases
// that both take. Requires one operator and one storage.
Subject paired(const Subject& reference, const Subject& subject, Against against);

// Sends the output of the subject's workers to /dev/null, for a kernel that may crash a thousand times a
// second with a sanitizer's report each time.
Subject silenced(Subject subject);

}  // namespace quantfuzz::harness
