// What crosses between Python and the engine: tensors, calls, kernels and interrupts.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>

#include "harness/subject/subject.h"

namespace quantfuzz::python {

namespace nb = nanobind;
using namespace harness;

nb::str to_python(std::string_view text);
// (dtype, shape, stored elements, their packed bytes)
nb::tuple to_python(const Tensor& tensor);
nb::dict inputs_to_python(const Call& call);
// {name: (dtype, shape)}, in the order in which a kernel returns them.
nb::dict output_types(const Call& call);
nb::dict to_python(const Operator& op, const Attrs& attrs);
nb::list to_python(const Outputs& outputs);

// A tensor from (dtype, shape, packed bytes as a NumPy array). The tensor borrows the bytes.
Tensor tensor_from(nb::handle packed);
// The values in `attrs` are strings. Throws InputError for a name that the operator lacks.
Case case_from(const std::string& op_name, const nb::dict& inputs, const nb::dict& attrs);

// One run of the engine on behalf of Python.
class Host {
 public:
  // `should_stop` is called between cases. Being Python code, it also lets Python's signal handlers run.
  explicit Host(nb::handle should_stop) : should_stop_(should_stop) {}

  // `adaptor` is a KernelAdaptor, and outlives the run.
  KernelFunction kernel(const Operator& op, nb::handle adaptor);
  // Runs `work` with the GIL released.
  void run(const std::function<void()>& work);

  // The exception that ended the run early, such as KeyboardInterrupt; otherwise None.
  [[nodiscard]] nb::object stopped_by() const { return stopped_by_; }

 private:
  bool poll();

  nb::handle should_stop_;
  nb::object stopped_by_ = nb::none();
};

// Lets a forked worker call Python.
void install_fork_hooks();

}  // namespace quantfuzz::python
