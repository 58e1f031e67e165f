#include "python/native/bridge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "harness/base/fork_hooks.h"
#include "harness/base/interrupt.h"
#include "harness/case/spelling.h"

namespace quantfuzz::python {
namespace {

Call call_from(const Operator& op, const qf_call& given) {
  Call call{&op,
            {.y_dtype = static_cast<DType>(given.y->dtype),
             .axis = given.axis,
             .scale_op = static_cast<ScaleOp>(given.scale_op),
             .sqrt_mode = given.sqrt_mode != 0,
             .round_mode = static_cast<RoundMode>(given.round_mode),
             .group_size = given.group_size,
             .saturate = given.saturate != 0,
             .device_asserts = given.device_asserts != 0}};
  const auto take = [&](Input role, const qf_tensor* tensor) {
    if (tensor == nullptr) return;
    call.inputs[role] = Tensor::borrow(static_cast<DType>(tensor->dtype),
                                       Shape(tensor->shape, tensor->shape + tensor->rank), tensor->data);
  };
  take(Input::x, given.x);
  take(Input::scale, given.scale);
  take(Input::offset, given.offset);
  take(Input::group_index, given.group_index);
  return call;
}

int call_adaptor(const Operator& op, nb::handle adaptor, const qf_call& given) {
  const Call call = call_from(op, given);
  nb::dict addresses;
  for (const Input role : kInputs) {
    if (call.inputs[role])
      addresses[to_python(name(role))] =
          reinterpret_cast<std::uintptr_t>(call.inputs[role]->stored_bytes().data());
  }
  const nb::object reply =
      adaptor(to_python(call.inputs), addresses, to_python(op, call.attrs), !validate(call));
  std::snprintf(given.message, QF_MESSAGE_SIZE, "%s", nb::cast<std::string>(reply[1]).c_str());
  const std::array<const qf_tensor*, 2> outputs = {given.y, given.y_scale};
  const auto returned = nb::cast<nb::list>(reply[2]);
  for (std::size_t i = 0; i < returned.size(); ++i) {
    const Tensor tensor = tensor_from(returned[i]);
    const qf_tensor* target = outputs.at(i);
    if (target == nullptr ||
        tensor.byte_size() != byte_size(static_cast<DType>(target->dtype), target->count))
      throw std::logic_error("a bug in quantfuzz: an output of the wrong size was let through");
    tensor.copy_to(static_cast<std::byte*>(target->data));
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

nb::dict to_python(const Inputs& inputs) {
  nb::dict all;
  for (const Input role : kInputs) {
    if (inputs[role]) all[to_python(name(role))] = to_python(*inputs[role]);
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

Case case_from(const Operator& op, const nb::dict& inputs, const nb::dict& attrs) {
  Case input;
  input.op = &op;
  for (const InputSpec& spec : op.inputs) {
    const nb::str key = to_python(name(spec.input));
    if (inputs.contains(key)) {
      input.inputs[spec.input] = tensor_from(inputs[key]);
    } else if (!spec.optional) {
      throw InputError(fmt::format("{} needs the input {}", op.name, name(spec.input)));
    }
  }
  for (const auto& [key, value] : attrs) {
    const auto attribute_name = nb::cast<std::string>(key);
    if (attribute_name != "y_dtype" && !op.has_attribute(attribute_name)) {
      std::vector<std::string_view> names;
      names.reserve(op.inputs.size());
      for (const InputSpec& spec : op.inputs) names.push_back(name(spec.input));
      names.emplace_back("y_dtype");
      names.insert(names.end(), op.attributes.begin(), op.attributes.end());
      throw InputError(
          fmt::format("{} has no '{}'; it takes {}", op.name, attribute_name, fmt::join(names, ", ")));
    }
    const Attribute& attribute = *find_attribute(attribute_name);
    attribute.set(input.attrs, parse_attribute(attribute, nb::cast<std::string>(value)));
  }
  return input;
}

std::function<int(const qf_call&)> Host::kernel(const Operator& op, nb::handle adaptor) {
  return [this, &op, adaptor](const qf_call& call) {
    const nb::gil_scoped_acquire gil;
    try {
      return call_adaptor(op, adaptor, call);
    } catch (const nb::python_error& error) {
      // The adaptor turns every fault of the kernel's into a status. What comes through asks to stop.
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
