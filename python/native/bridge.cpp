#include "python/native/bridge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "harness/base/interrupt.h"
#include "harness/base/subprocess.h"
#include "harness/case/edit.h"
#include "harness/case/spelling.h"

namespace quantfuzz::python {
namespace {

Shape shape_of(const qf2_tensor& tensor) { return {tensor.shape, tensor.shape + tensor.rank}; }

int call_adaptor(const Operator& op, nb::handle adaptor, const qf2_call& given) {
  Call call{&op};
  for (const qf2_attr* const* each = given.attributes; *each != nullptr; ++each)
    find_attribute((*each)->name)->set(call.attrs, (*each)->value);
  nb::dict addresses;
  for (const qf2_tensor* const* each = given.inputs; *each != nullptr; ++each) {
    const qf2_tensor& tensor = **each;
    call.inputs[*op.find_input(tensor.name)] =
        Tensor::borrow(static_cast<DType>(tensor.dtype), shape_of(tensor), tensor.data);
    addresses[tensor.name] = reinterpret_cast<std::uintptr_t>(tensor.data);
  }
  const nb::object reply = adaptor(inputs_to_python(call), addresses, to_python(op, call.attrs),
                                   validate(call) ? nb::object(nb::none()) : output_types(call));
  std::snprintf(given.details->message, QF_MESSAGE_SIZE, "%s", nb::cast<std::string>(reply[1]).c_str());

  const qf2_tensor* const* target = given.outputs;
  for (const nb::handle returned : nb::cast<nb::list>(reply[2])) {
    const Tensor tensor = tensor_from(returned);
    if (*target == nullptr || tensor.byte_size() != (*target)->bytes)
      throw std::logic_error("a bug in quantfuzz: an output of the wrong size was let through");
    tensor.copy_to(static_cast<std::byte*>((*target++)->data));
  }
  return nb::cast<int>(reply[0]);
}

thread_local PyGILState_STATE gil_before_fork;

}  // namespace

nb::str to_python(std::string_view text) {
  // A kernel's message may have been cut in the middle of a character.
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

nb::tuple to_python(const Tensor& tensor) {
  const auto bytes = tensor.stored_bytes();
  return nb::make_tuple(to_python(name(tensor.dtype())), nb::tuple(nb::cast(tensor.shape())), tensor.period(),
                        nb::bytes(bytes.data(), bytes.size()));
}

nb::dict inputs_to_python(const Call& call) {
  nb::dict all;
  for (std::size_t slot = 0; slot < kMaxInputs; ++slot) {
    if (const auto& tensor = call.inputs.slots[slot]) all[to_python(slot_name(slot))] = to_python(*tensor);
  }
  return all;
}

nb::dict output_types(const Call& call) {
  nb::dict all;
  for (const TensorSpec& output : call.op->outputs) {
    if (const auto type = result_type(call, output))
      all[to_python(output.name)] =
          nb::make_tuple(to_python(name(type->dtype)), nb::tuple(nb::cast(type->shape)));
  }
  return all;
}

nb::dict to_python(const Operator& op, const Attrs& attrs) {
  nb::dict all;
  for (const Attribute& attribute : attributes()) {
    if (attribute.name != "y_dtype" && !op.has_attribute(attribute.name)) continue;
    const nb::str key = to_python(attribute.name);
    switch (attribute.kind) {
      case Attribute::Kind::word: all[key] = to_python(attribute.text(attrs)); break;
      case Attribute::Kind::flag: all[key] = attribute.get(attrs) != 0; break;
      case Attribute::Kind::integer: all[key] = attribute.get(attrs); break;
    }
  }
  return all;
}

nb::list to_python(const Outputs& outputs) {
  nb::list all;
  for (const auto& output : outputs.slots) {
    if (output) all.append(to_python(*output));
  }
  return all;
}

Tensor tensor_from(nb::handle packed) {
  using Bytes = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
  const DType dtype = parse_dtype(nb::cast<std::string>(packed[0]));
  auto shape = nb::cast<Shape>(packed[1]);
  const auto bytes = nb::cast<Bytes>(packed[2], /*convert=*/false);
  if (static_cast<std::int64_t>(bytes.size()) != byte_size(dtype, element_count(shape)))
    throw InputError("a tensor's bytes do not match its shape");
  return Tensor::borrow(dtype, std::move(shape), bytes.data());
}

Case case_from(const std::string& op_name, const nb::dict& inputs, const nb::dict& attrs) {
  const Operator& op = parse_operator(op_name).in_version(latest_version());
  Case input;
  input.op = &op;
  for (const TensorSpec& spec : op.inputs) {
    const nb::str key = to_python(spec.name);
    if (inputs.contains(key)) {
      input.inputs[spec] = tensor_from(inputs[key]);
    } else if (!spec.optional) {
      throw InputError("{} needs the input {}", op.name, spec.name);
    }
  }
  for (const auto& [key, value] : attrs) {
    const auto attribute_name = nb::cast<std::string>(key);
    if (attribute_name != "y_dtype" && !op.has_attribute(attribute_name)) {
      std::vector<std::string_view> names;
      names.reserve(op.inputs.size());
      for (const TensorSpec& spec : op.inputs) names.push_back(spec.name);
      names.emplace_back("y_dtype");
      names.insert(names.end(), op.attributes.begin(), op.attributes.end());
      throw InputError("{} has no '{}'; it takes {}", op.name, attribute_name, fmt::join(names, ", "));
    }
    const Attribute& attribute = *find_attribute(attribute_name);
    attribute.set(input.attrs, parse_attribute(attribute, nb::cast<std::string>(value)));
  }
  use_oldest_contract(input);
  return input;
}

KernelFunction Host::kernel(const Operator& op, nb::handle adaptor) {
  return [this, &op, adaptor](const qf2_call& call) {
    const nb::gil_scoped_acquire gil;
    try {
      return call_adaptor(op, adaptor, call);
    } catch (const nb::python_error& error) {
      // The adaptor turns the kernel's own errors into a status. Any other exception, such as
      // KeyboardInterrupt, is a request to stop the run.
      stopped_by_ = nb::borrow(error.value());
    }
    throw Interrupted{};
  };
}

bool Host::poll() {
  const nb::gil_scoped_acquire gil;
  try {
    return !stopped_by_.is_none() || nb::cast<bool>(should_stop_());
  } catch (const nb::python_error& error) {
    stopped_by_ = nb::borrow(error.value());
    return true;
  }
}

void Host::run(const std::function<void()>& work) {
  // A kernel may itself call quantfuzz.verify, so runs nest.
  static thread_local Host* current = nullptr;
  struct Scope {
    Host* outer;
    ~Scope() { current = outer; }
  } const scope{std::exchange(current, this)};
  if (scope.outer == nullptr) set_interrupt_poll([] { return current != nullptr && current->poll(); });
  const nb::gil_scoped_release released;
  work();
}

void install_fork_hooks() {
  fork_hooks = {.before =
                    [] {
                      gil_before_fork = PyGILState_Ensure();
                      PyOS_BeforeFork();
                    },
                .after_in_parent =
                    [] {
                      PyOS_AfterFork_Parent();
                      PyGILState_Release(gil_before_fork);
                    },
                .after_in_child =
                    [] {
                      PyOS_AfterFork_Child();
                      PyGILState_Release(gil_before_fork);
                    }};
}

}  // namespace quantfuzz::python
