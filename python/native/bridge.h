// What crosses between Python and the engine: tensors, calls, kernels and interrupts.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>

#include "harness/files/case_file.h"
#include "harness/subject/subject.h"

namespace quantfuzz::python {

namespace nb = nanobind;
using namespace harness;

nb::str to_python(std::string_view text);
// (dtype, shape, stored elements, their packed bytes)
nb::tuple to_python(const Tensor& tensor);
// The inputs as a kernel with that storage gets them. Those inside ggml blocks have no entry.
nb::dict inputs_to_python(const Call& apart, const Storage& storage = {});
// {name: (dtype, shape)}, in the order in which a kernel with that storage returns them.
nb::dict output_types(const Call& call, const Storage& storage = {});
nb::dict to_python(const Operator& op, const Attrs& attrs);

// A tensor from (dtype, shape, packed bytes as a NumPy array). The tensor borrows the bytes.
Tensor tensor_from(nb::handle packed);

struct StoredCall {
  Case input;
  Storage storage;  // Of the outputs. The inputs are logical.
};
// The values in `attrs` are strings, and may name layouts. The call is of `version` or, if it needs that, a
// later one. Throws InputError for a name that the operator lacks.
StoredCall call_from(const std::string& op_name, int version, const nb::dict& inputs, const nb::dict& attrs);

// The logical outputs, from {name: tensor} with the types that output_types() gives for the storage.
Outcome outcome_from(const Call& call, const Storage& storage, const nb::dict& outputs);
// Logical outputs as a kernel with that storage returns them.
nb::list stored_outputs(const Call& call, const Storage& storage, const Outputs& outputs);

// False for an invalid call that a Python kernel would take for a valid one. `meaning_of_bytes` is the dtype
// that the kernel takes an x of uint8 for, unless it is told.
bool can_express(const Call& call, std::optional<DType> meaning_of_bytes);

// One run of the engine on behalf of Python.
class Host {
 public:
  // `should_stop` is called between cases. Being Python code, it also lets Python's signal handlers run.
  explicit Host(nb::handle should_stop) : should_stop_(should_stop) {}

  // `adaptor` is a KernelAdaptor, and outlives the run.
  KernelFunction kernel(const Operator& op, const Storage& storage, nb::handle adaptor);
  // The adaptor's next call is told to stop its kernel after this long.
  void limit_next_call(double seconds) { time_limit_ = seconds; }
  // Runs `work` with the GIL released.
  void run(const std::function<void()>& work);

  // The exception that ended the run early, such as KeyboardInterrupt; otherwise None.
  [[nodiscard]] nb::object stopped_by() const { return stopped_by_; }

 private:
  bool poll();

  nb::handle should_stop_;
  double time_limit_ = 0;  // 0 for none.
  nb::object stopped_by_ = nb::none();
};

// Lets a forked worker call Python.
void install_fork_hooks();

}  // namespace quantfuzz::python
