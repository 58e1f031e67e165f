// quantfuzz._engine. It is private: python/quantfuzz/_engine.pyi declares it for the package around it.
#include <fmt/format.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "harness/case/named_formats.h"
#include "harness/case/spelling.h"
#include "harness/dump/verify.h"
#include "harness/files/recipe_file.h"
#include "harness/finding/conclusion.h"
#include "harness/report/formats.h"
#include "oracle/evaluator.h"
#include "python/native/runs.h"

namespace quantfuzz::python {
namespace {

constexpr std::int64_t kMaxExactElements = 1 << 16;

nb::dict run_verify(const std::string& op, int version, const nb::dict& inputs, const nb::dict& attrs,
                    int form, const nb::dict& outputs, const std::string& recipe, bool strict,
                    nb::handle should_stop) {
  const auto [input, named] = call_from(op, version, inputs, attrs);
  const Storage storage = form == 0 ? named : Storage{};
  CaseFile file{.input = input, .outputs = outcome_from(input, storage, outputs)};
  for (const TensorSpec& spec : input.op->outputs)
    file.layouts[spec.slot()] = storage.layout_for(*input.op, spec);
  const VerifyOptions options{.recipe = recipe_from(recipe)};
  Report report{.command = "verify"};
  Host host(should_stop);
  host.run([&] { verify(file, options, report); });
  conclude(report, {.strict = strict});
  return result_of(report, report_json(report), "", host);
}

nb::list run_reference(const std::string& op, int version, const nb::dict& inputs, const nb::dict& attrs,
                       const std::string& recipe_text) {
  const auto [input, storage] = call_from(op, version, inputs, attrs);
  const Recipe recipe = recipe_from(recipe_text);
  if (const Refusal refusal = validate(input))
    throw InputError("{}: {}", name(refusal.reason), refusal.message);
  Outputs outputs;
  {
    const nb::gil_scoped_release released;
    outputs =
        expected_outputs(input, recipe, input.x().count() <= kMaxExactElements ? Tier::exact : Tier::fast);
  }
  return stored_outputs(input, storage, outputs);
}

// The logical tensor of the input `input_name`, from its buffer in a layout.
nb::object unpack_input(const std::string& input_name, const std::string& layout, const std::string& dtype,
                        nb::handle shape, nb::handle buffer, bool has_minimum) {
  const TensorType type{parse_dtype(dtype), nb::cast<Shape>(shape)};
  if (!checked_count(type.shape)) throw InputError("{} is no shape", type.shape);
  const TensorKind kind = input_name == "x"       ? TensorKind::data
                          : input_name == "scale" ? TensorKind::scale
                                                  : TensorKind::offset;
  const Tensor stored = tensor_from(buffer);
  const Packing packing =
      Packing::of_buffer(Layout::parse(layout), type, kind, stored.byte_size(), has_minimum);
  return to_python(packing.unpack(stored.stored_bytes().data()).tensor);
}

// The forms in which a kernel may return its outputs: in the layouts that the call names, then logical.
nb::list output_forms(const std::string& op, int version, const nb::dict& inputs, const nb::dict& attrs) {
  const auto [input, storage] = call_from(op, version, inputs, attrs);
  nb::list forms;
  forms.append(output_types(input, storage));
  if (storage.is_named()) forms.append(output_types(input));
  return forms;
}

// Describes an operator or a named format, in the version of the contract that the filter and the recipe ask
// for, or in `at_least` if that is later.
nb::tuple describe_operator(const std::string& op_name, const std::string& filter,
                            const std::optional<std::string>& recipe, int at_least) {
  const Subject subject =
      describe_subject(op_name, filter, recipe ? std::optional(load_recipe(*recipe)) : std::nullopt);
  const Operator& op = subject.op->in_version(at_least);
  nb::dict optional;
  for (const TensorSpec& spec : op.inputs) {
    if (!spec.lies_in_x) optional[to_python(spec.name)] = spec.optional;
  }
  const NamedFormat* format = find_named_format(op_name);
  return nb::make_tuple(to_python(op.name), optional, to_python(op, {}), op.version,
                        format != nullptr ? filter_with(*format, filter) : filter,
                        recipe.value_or(subject.recipe.name),
                        subject.recipe.antiquant_offset == Recipe::AntiquantOffset::add);
}

}  // namespace
}  // namespace quantfuzz::python

NB_MODULE(_engine, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
  using namespace quantfuzz::python;
  install_fork_hooks();
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const InputError& error) {
      PyErr_SetObject(PyExc_ValueError, to_python(error.what()).ptr());
    }
  });
  module.attr("VERSION") = QUANTFUZZ_VERSION;
  module.attr("LATEST_CONTRACT") = latest_version();
  module.attr("OK") = static_cast<int>(QF_OK);
  module.attr("UNSUPPORTED") = static_cast<int>(QF_UNSUPPORTED);
  module.attr("REFUSED") = static_cast<int>(QF_INVALID_ARGUMENT);
  module.attr("FAILED") = static_cast<int>(QF_FAILED);
  module.attr("HUNG") = kStatusHung;
  module.attr("STRAY_WRITE") = kStatusStrayWrite;
  module.attr("INPUT_MODIFIED") = kStatusInputModified;
  module.def("describe_operator", describe_operator, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("output_forms", output_forms);
  module.def("unpack", unpack_input);
  module.def("dtype_name", [](const std::string& text) { return to_python(name(parse_dtype(text))); });
  module.def("check", run_check);
  module.def("describe_cases", describe_cases);
  module.def("replay", run_replay);
  module.def("identify", run_identify);
  module.def("verify", run_verify);
  module.def("reference", run_reference);
}
