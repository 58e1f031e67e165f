// The one place where the harness names the kernel library's operators.
#include "harness/subject/ports.h"

#include <fmt/ranges.h>
#include <strings.h>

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
  template <class Value = std::int64_t>
  Value get(const char* attribute) const {
    return static_cast<Value>(qf2_attribute(&call, attribute, 0));
  }
};

struct Port {
  std::string_view op;
  Status (*run)(const Arguments&);
  std::string_view supports;  // A filter, as in a plug-in. If empty, all of the operator's first version.
};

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
};

std::vector<std::string_view> chosen_targets(const std::vector<std::string>& wanted) {
  std::vector<std::string_view> runnable;
  for (const Target& target : targets()) {
    if (target.runnable) runnable.push_back(target.name);
  }
  std::vector<std::string_view> chosen;
  for (const std::string& word : wanted) {
    const auto found = std::ranges::find_if(runnable, [&](std::string_view target) {
      return ::strcasecmp(std::string(target).c_str(), word.c_str()) == 0;
    });
    if (found == runnable.end())
      throw InputError("this CPU runs no target '{}'; it runs {}", word, fmt::join(runnable, ", "));
    chosen.push_back(*found);
  }
  return wanted.empty() ? runnable : chosen;
}

}  // namespace

std::vector<Subject> port_subjects(const std::vector<std::string>& target_names) {
  std::vector<Subject> subjects;
  for (const Port& port : kPorts) {
    Subject& subject =
        subjects.emplace_back(Subject{.supports = Filter(port.supports), .validation = Validation::reasons});
    subject.op = &find_operator(port.op)->in_version(subject.supports.version());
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
