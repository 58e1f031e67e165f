#include "python/native/bridge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "harness/base/interrupt.h"
#include "harness/base/subprocess.h"
#include "harness/case/edit.h"
#include "harness/case/halves.h"
#include "harness/case/spelling.h"
#include "harness/subject/invoke.h"

namespace quantfuzz::python {
namespace {

Shape shape_of(const qf2_tensor& tensor) { return {tensor.shape, tensor.shape + tensor.rank}; }

const std::byte* bytes_of(const Tensor& tensor) { return tensor.stored_bytes().data(); }

// Whether the kernel sees the tensor as an array of its own.
bool is_separate(const std::optional<Packing>& packing, const TensorSpec& spec) {
  return packing && !lies_among_codes(packing->layout(), spec);
}

// Writes what the kernel returned into the call's buffers. `storage` is how it returned them.
void deliver(const Call& call, const Storage& wanted, const Storage& storage, const nb::dict& outputs,
             const qf2_call& given) {
  const Outcome logical = wanted.is_named() ? outcome_from(call, storage, outputs) : Outcome{};
  for (const TensorSpec& spec : call.op->outputs) {
    const std::optional<Packing> packing = wanted.packing(call, spec);
    if (!packing) continue;
    const TensorSpec& owner = is_separate(packing, spec) ? spec : codes_of(*call.op);
    const qf2_tensor& target = *qf2_output(&given, std::string(owner.name).c_str());
    auto* buffer = static_cast<std::byte*>(target.data);
    // The kernel's own array may hold anything as padding. Spare bits are copied, so that they are judged.
    if (storage != wanted || packing->layout().leaves_padding()) {
      if (!packing->layout().leaves_padding() && &owner == &spec)
        std::fill_n(buffer, target.bytes, std::byte{});
      packing->pack(*logical.outputs[spec], buffer);
    } else if (&owner == &spec) {
      const Tensor tensor = tensor_from(outputs[to_python(spec.name)]);
      if (tensor.byte_size() != target.bytes)
        throw std::logic_error("a bug in quantfuzz: an output of the wrong size was let through");
      tensor.copy_to(buffer);
    }
  }
}

// The attributes, and each input in the form that a kernel gets. Of one in another layout, the result gives
// only the dtype and the shape.
Call call_of(const Operator& op, const PlacedCall& given) {
  Call call{&op, given.request.attrs};
  for (const qf2_tensor* const* each = given.inputs; *each != nullptr; ++each) {
    const qf2_tensor& tensor = **each;
    const TensorSpec& spec = *op.find_input(tensor.name);
    const auto dtype = static_cast<DType>(tensor.dtype);
    const View view = given.request.tensors[spec.slot()].view;
    call.inputs[spec] =
        view == View{}
            ? Tensor::borrow(dtype, shape_of(tensor), tensor.data)
            : Strided(dtype, shape_of(tensor), view).gather(static_cast<const std::byte*>(tensor.data));
  }
  return call;
}

int call_adaptor(const Operator& op, const Storage& storage, nb::handle adaptor, double time_limit,
                 const PlacedCall& given) {
  Call call = call_of(op, given);
  nb::dict inputs;
  nb::dict places;
  for (const TensorSpec& spec : op.inputs) {
    const std::optional<Packing> packing = storage.packing(call, spec);
    if (!is_separate(packing, spec)) continue;
    const nb::str key = to_python(spec.name);
    inputs[key] = to_python(Tensor::borrow(packing->stored_type().dtype, packing->stored_type().shape,
                                           bytes_of(*call.inputs[spec])));
    const PlacedTensor& placed = given.request.tensors[spec.slot()];
    places[key] = nb::make_tuple(placed.start, placed.view.row_gap, placed.view.transposed);
  }
  const nb::tuple x_type =
      nb::make_tuple(to_python(name(call.x().dtype())), nb::tuple(nb::cast(call.x().shape())));
  // From here on only dtypes and shapes matter.
  if (const TensorSpec* half = op.second_half())
    call.inputs[*half] = call.inputs.x() =
        Tensor::from_bits(call.x().dtype(), half_shape(op, call.x().shape()), Bits{0});
  const bool valid = !validate(call);
  nb::list forms;
  forms.append(output_types(call, storage));
  if (storage.is_named()) forms.append(output_types(call));
  const nb::object reply = adaptor(inputs, places, to_python(op, call.attrs), forms, valid, x_type,
                                   given.request.poison, given.request.fill, time_limit);
  std::snprintf(given.details->message, QF_MESSAGE_SIZE, "%s", nb::cast<std::string>(reply[1]).c_str());
  if (!reply[2].is_none())
    deliver(call, storage, nb::cast<int>(reply[2][0]) == 0 ? storage : Storage{},
            nb::cast<nb::dict>(reply[2][1]), given);
  return nb::cast<int>(reply[0]);
}

// The inputs that make an invalid call valid, if it only has shapes that NumPy would broadcast.
std::optional<Inputs> broadcast_inputs(Call call) {
  if (call.attrs.block) return std::nullopt;
  for (const TensorSpec& spec : call.op->inputs) drop_broadcast_dimensions(call, spec);
  return is_invalid(call) ? std::nullopt : std::optional(call.inputs);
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

nb::dict inputs_to_python(const Call& apart, const Storage& storage) {
  const Call call{apart.op, apart.attrs, joined_inputs(apart)};
  nb::dict all;
  for (std::size_t slot = 0; slot < kMaxInputs; ++slot) {
    const TensorSpec* spec = call.op->in_slot(slot);
    if (spec != nullptr && is_separate(storage.packing(call, *spec), *spec))
      all[to_python(spec->name)] = to_python(
          storage.is_named() ? storage.stored_input(call, *spec, std::byte{0x7B}) : *call.inputs[*spec]);
  }
  return all;
}

nb::dict output_types(const Call& call, const Storage& storage) {
  nb::dict all;
  for (const TensorSpec& output : call.op->outputs) {
    if (const auto packing = storage.packing(call, output); is_separate(packing, output)) {
      const auto& [dtype, shape] = packing->stored_type();
      all[to_python(output.name)] = nb::make_tuple(to_python(name(dtype)), nb::tuple(nb::cast(shape)));
    }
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
      case Attribute::Kind::number: all[key] = std::strtod(attribute.text(attrs).c_str(), nullptr); break;
      case Attribute::Kind::list:
        all[key] = attrs.block ? nb::cast(Shape(attrs.block.extents().begin(), attrs.block.extents().end()))
                               : nb::none();
        break;
    }
  }
  return all;
}

nb::list stored_outputs(const Call& call, const Storage& storage, const Outputs& outputs) {
  nb::list all;
  for (const TensorSpec& spec : call.op->outputs) {
    if (is_separate(storage.packing(call, spec), spec))
      all.append(to_python(storage.stored_output(call, outputs, spec)));
  }
  return all;
}

Outcome outcome_from(const Call& call, const Storage& storage, const nb::dict& outputs) {
  Outcome outcome;
  for (const TensorSpec& spec : call.op->outputs) {
    const std::optional<Packing> packing = storage.packing(call, spec);
    if (!packing) continue;
    const Tensor stored =
        tensor_from(outputs[to_python((is_separate(packing, spec) ? spec : codes_of(*call.op)).name)]);
    auto [tensor, dirty_byte] =
        packing->layout() == Layout{} ? Packing::Unpacked{stored} : packing->unpack(bytes_of(stored));
    outcome.outputs[spec] = std::move(tensor);
    if (dirty_byte) outcome.dirty_padding = dirty_byte_text(spec.name, packing->layout(), *dirty_byte);
  }
  return outcome;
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

StoredCall call_from(const std::string& op_name, int version, const nb::dict& inputs, const nb::dict& attrs) {
  const Operator& op = parse_operator(op_name).in_version(latest_version());
  Case input;
  input.op = &op;
  Storage storage;
  for (const TensorSpec& spec : op.inputs) {
    const nb::str key = to_python(spec.name);
    if (inputs.contains(key)) {
      input.inputs[spec] = tensor_from(inputs[key]);
    } else if (!spec.optional && !spec.lies_in_x) {
      throw InputError("{} needs the input {}", op.name, spec.name);
    }
  }
  split_halves(input);
  for (const auto& [key, value] : attrs) {
    const auto attribute_name = nb::cast<std::string>(key);
    if (contains(Storage::kKeys, attribute_name)) {
      storage.set(attribute_name, nb::cast<std::string>(value));
      continue;
    }
    if (attribute_name != "y_dtype" && !op.has_attribute(attribute_name)) {
      std::vector<std::string_view> names;
      names.reserve(op.inputs.size());
      for (const TensorSpec& spec : op.inputs) {
        if (!spec.lies_in_x) names.push_back(spec.name);
      }
      names.emplace_back("y_dtype");
      names.insert(names.end(), op.attributes.begin(), op.attributes.end());
      throw InputError("{} has no '{}'; it takes {}", op.name, attribute_name, fmt::join(names, ", "));
    }
    set_attribute(input.attrs, *find_attribute(attribute_name), nb::cast<std::string>(value));
  }
  if (auto inputs_as_meant = is_invalid(input) ? broadcast_inputs(input) : std::nullopt)
    input.inputs = std::move(*inputs_as_meant);
  use_oldest_contract(input, version);
  if (const Refusal refusal = validate(input);
      input.op->version > 1 && refusal.reason == Reason::invalid_argument)
    throw InputError("invalid_argument: {}", refusal.message);
  if (const std::string complaint = storage.complaint(input); !complaint.empty()) throw InputError(complaint);
  return {std::move(input), storage};
}

bool can_express(const Call& call, std::optional<DType> meaning_of_bytes) {
  if (!is_invalid(call)) return true;
  for (const TensorSpec& spec : call.op->inputs) {
    const std::optional<DType> dtype = dtype_of(call, spec);
    const bool comes_as_bytes = dtype == DType::uint8 || dtype == DType::hifloat8 || dtype == DType::nf4;
    if (comes_as_bytes && dtype != (spec.number == 0 ? meaning_of_bytes.value_or(*dtype) : DType::uint8))
      return false;
  }
  return !broadcast_inputs(call);
}

KernelFunction Host::kernel(const Operator& op, const Storage& storage, nb::handle adaptor) {
  return [this, &op, storage, adaptor](const qf2_call& call) {
    const nb::gil_scoped_acquire gil;
    try {
      return call_adaptor(op, storage, adaptor, time_limit_, static_cast<const PlacedCall&>(call));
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
