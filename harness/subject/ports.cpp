// The one place where the harness names the kernel library's operators.
#include "harness/subject/ports.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <cstring>

#include "quantfuzz/kernels.h"

namespace quantfuzz::harness {
namespace {

template <class View>
View view_of(const qf2_tensor* tensor) {
  return {tensor->data,
          static_cast<DType>(tensor->dtype),
          {tensor->shape, static_cast<std::size_t>(tensor->rank)}};
}

// A call, in the types of kernels.h.
struct Arguments {
  const qf2_call& call;
  Execution execution;

  TensorView in(const char* input) const { return view_of<TensorView>(qf2_input(&call, input)); }
  std::optional<TensorView> maybe(const char* input) const {
    return qf2_input(&call, input) != nullptr ? std::optional(in(input)) : std::nullopt;
  }
  MutableTensorView out(const char* output) const {
    return view_of<MutableTensorView>(qf2_output(&call, output));
  }
  std::optional<MutableTensorView> maybe_out(const char* output) const {
    return qf2_output(&call, output) != nullptr ? std::optional(out(output)) : std::nullopt;
  }
  [[nodiscard]] std::span<const std::int64_t> block() const {
    return {qf2_list(&call, "block"), static_cast<std::size_t>(get("block"))};
  }
  template <class Value = std::int64_t>
  Value get(const char* attribute) const {
    return static_cast<Value>(qf2_attribute(&call, attribute, 0));
  }
};

struct Port {
  std::string_view op;
  Status (*run)(const Arguments&);
  std::string_view supports;  // A filter, as in a plug-in. If empty, all of the operator's first version.
  std::string_view recipe;    // A preset. If empty, the default.
  std::string_view title;
  Validation validation = Validation::reasons;
};

Status run_dynamic_quant(const Arguments& a) {
  return dynamic_quant(a.in("x"), a.out("y"), a.out("scale"), a.maybe_out("offset"),
                       {a.block(), a.maybe("global_scale"), a.maybe("smooth"), a.maybe("group_index")},
                       a.execution);
}

// The ggml ports take whole blocks as bytes, where the ABI gives the logical codes' dtype and shape.
template <GgmlType kType>
Status run_ggml(const Arguments& a) {
  const bool quantizes = qf2_output(&a.call, "scale") != nullptr;
  const qf2_tensor& codes = *(quantizes ? qf2_output(&a.call, "y") : qf2_input(&a.call, "x"));
  Shape shape(codes.shape, codes.shape + codes.rank);
  shape.back() = shape.back() / kGgmlTile * (kType == GgmlType::q8_0 ? 34 : 18);
  return quantizes ? ggml_quant(a.in("x"), {codes.data, DType::uint8, shape}, kType, a.execution)
                   : ggml_antiquant({codes.data, DType::uint8, shape}, a.out("y"), kType, a.execution);
}

constexpr Port kPorts[] = {
    {"group_quant",
     [](const Arguments& a) {
       return group_quant(a.in("x"), a.in("scale"), a.in("group_index"), a.maybe("offset"), a.out("y"),
                          a.execution);
     }},
    {"quantize",
     [](const Arguments& a) {
       return quantize(a.in("x"), a.in("scale"), a.maybe("offset"), a.out("y"),
                       {a.get("axis"), a.get<ScaleOp>("scale_op"), a.get<bool>("sqrt_mode"),
                        a.get<RoundMode>("round_mode")},
                       a.execution);
     }},
    {"ascend_quant",
     [](const Arguments& a) {
       return ascend_quant(a.in("x"), a.in("scale"), a.maybe("offset"), a.out("y"),
                           {a.get("axis"), a.get<bool>("sqrt_mode"), a.get<RoundMode>("round_mode")},
                           a.execution);
     }},
    {"per_token_quant",
     [](const Arguments& a) {
       return per_token_quant(a.in("x"), a.out("y"), a.out("scale"), {a.get<bool>("saturate")}, a.execution);
     }},
    {"antiquant",
     [](const Arguments& a) {
       return antiquant(a.in("x"), a.in("scale"), a.maybe("offset"), a.out("y"),
                        {a.get("axis"), a.get("group_size"), a.get<bool>("device_asserts")}, a.execution);
     }},
    {"dynamic_quant", run_dynamic_quant,
     "y_dtype=int8,float8_e4m3fn,float8_e5m2 scale_dtype=float32 symmetric=true global_scale=none", "ieee",
     "symmetric"},
    {"dynamic_quant", run_dynamic_quant,
     "y_dtype=int8,uint4 scale_dtype=float32 symmetric=false layout=low_first", "ieee", "asymmetric"},
    {"dynamic_quant", run_dynamic_quant,
     "y_dtype=float8_e4m3fn,float8_e5m2,float4_e2m1fn scale_dtype=float8_e8m0fnu layout=low_first", "ocp-mx",
     "mx"},
    {"dynamic_quant", run_dynamic_quant, "y_dtype=float4_e2m1fn scale_dtype=float8_e4m3fn layout=low_first",
     "torchao-nvfp4", "nvfp4"},
    {"dynamic_quant", run_ggml<GgmlType::q8_0>,
     "y_dtype=int8 symmetric=true smooth=none global_scale=none layout=ggml", "ggml-q8_0", "q8_0",
     Validation::none},
    {"dynamic_quant", run_ggml<GgmlType::q4_0>,
     "y_dtype=uint4 symmetric=true smooth=none global_scale=none layout=ggml", "ggml-q4_0", "q4_0",
     Validation::none},
    {"antiquant",
     [](const Arguments& a) {
       return block_antiquant(a.in("x"), a.in("scale"), a.maybe("offset"), a.out("y"),
                              {a.block(), a.maybe("global_scale")}, a.execution);
     },
     "x=int8,uint4,float8_e4m3fn,float8_e5m2,float4_e2m1fn scale=float32,float8_e8m0fnu,float8_e4m3fn "
     "offset=none,float32 "
     "granularity=tile axis=-1 group_size=0 device_asserts=false layout=low_first",
     "ieee", "block"},
    {"antiquant", run_ggml<GgmlType::q8_0>, "x=int8 global_scale=none layout=ggml", "ggml-q8_0", "q8_0",
     Validation::none},
    {"antiquant", run_ggml<GgmlType::q4_0>, "x=uint4 offset=uint4 zero_point=8 global_scale=none layout=ggml",
     "ggml-q4_0", "q4_0", Validation::none},
};

std::vector<std::string_view> chosen_targets(const std::vector<std::string>& wanted) {
  std::vector<std::string_view> runnable;
  for (const Target& target : targets()) {
    if (target.runnable) runnable.push_back(target.name);
  }
  std::vector<std::string_view> chosen;
  for (const std::string& word : wanted) {
    const auto matches = [&](std::string_view target) {
      return ::fnmatch(word.c_str(), std::string(target).c_str(), FNM_CASEFOLD) == 0;
    };
    if (std::ranges::none_of(runnable, matches))
      throw InputError("this CPU runs no target '{}'; it runs {}", word, fmt::join(runnable, ", "));
    std::ranges::copy_if(runnable, std::back_inserter(chosen),
                         [&](std::string_view each) { return matches(each) && !contains(chosen, each); });
  }
  return wanted.empty() ? runnable : chosen;
}

}  // namespace

std::vector<Subject> port_subjects(const std::vector<std::string>& target_names, int version) {
  std::vector<Subject> subjects;
  for (const Port& port : kPorts) {
    Subject described = describe_subject(port.op, port.supports, find_preset(port.recipe));
    if (described.op->version > version) continue;
    Subject& subject = subjects.emplace_back(std::move(described));
    subject.title = port.title;
    subject.validation = port.validation;
    for (const std::string_view target : chosen_targets(target_names)) {
      const auto run = [&port, target](const qf2_call& call) {
        const Status status =
            port.run({call, {target, static_cast<std::int32_t>(call.cores), call.tile_columns}});
        call.details->trap_position = status.position;
        if (!status.ok()) std::strncpy(call.details->message, status.message, QF_MESSAGE_SIZE - 1);
        return static_cast<int>(status.reason);
      };
      subject.variants.push_back({std::string(target), run});
    }
  }
  return subjects;
}

Subject port_subject(const Operator& op) {
  for (Subject& subject : port_subjects()) {
    if (subject.op->number == op.number) return std::move(subject);
  }
  throw InputError("{} has no port", op.name);
}

}  // namespace quantfuzz::harness
