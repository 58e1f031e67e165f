// The ports as subjects: the one place where the harness names the kernel library's operators.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <cstring>

#include "harness/subject/subject.h"
#include "quantfuzz/kernels.h"

namespace quantfuzz::harness {
namespace {

template <class View = TensorView>
View view(const qf_tensor* tensor) {
  return {tensor->data,
          static_cast<DType>(tensor->dtype),
          {tensor->shape, static_cast<std::size_t>(tensor->rank)}};
}

MutableTensorView output(const qf_tensor* tensor) { return view<MutableTensorView>(tensor); }

std::optional<TensorView> offset(const qf_call& call) {
  return call.offset != nullptr ? std::optional(view(call.offset)) : std::nullopt;
}

using Port = Status (*)(const qf_call&, const Execution&);

constexpr std::pair<std::string_view, Port> kPorts[] = {
    {"group_quant",
     [](const qf_call& c, const Execution& execution) {
       return group_quant(view(c.x), view(c.scale), view(c.group_index), offset(c), output(c.y), execution);
     }},
    {"quantize",
     [](const qf_call& c, const Execution& execution) {
       return quantize(
           view(c.x), view(c.scale), offset(c), output(c.y),
           {c.axis, static_cast<ScaleOp>(c.scale_op), c.sqrt_mode != 0, static_cast<RoundMode>(c.round_mode)},
           execution);
     }},
    {"ascend_quant",
     [](const qf_call& c, const Execution& execution) {
       return ascend_quant(view(c.x), view(c.scale), offset(c), output(c.y),
                           {c.axis, c.sqrt_mode != 0, static_cast<RoundMode>(c.round_mode)}, execution);
     }},
    {"per_token_quant",
     [](const qf_call& c, const Execution& execution) {
       return per_token_quant(view(c.x), output(c.y), output(c.y_scale), {c.saturate != 0}, execution);
     }},
    {"antiquant",
     [](const qf_call& c, const Execution& execution) {
       return antiquant(view(c.x), view(c.scale), offset(c), output(c.y),
                        {c.axis, c.group_size, c.device_asserts != 0}, execution);
     }},
};

std::vector<std::string_view> chosen_targets(const std::vector<std::string>& wanted) {
  std::vector<std::string_view> runnable;
  for (const Target& target : targets()) {
    if (target.runnable) runnable.push_back(target.name);
  }
  std::vector<std::string_view> chosen;
  for (const std::string& word : wanted) {
    const auto found = std::find_if(runnable.begin(), runnable.end(), [&](std::string_view target) {
      return ::strcasecmp(std::string(target).c_str(), word.c_str()) == 0;
    });
    if (found == runnable.end()) {
      throw InputError(
          fmt::format("this CPU runs no target '{}'; it runs {}", word, fmt::join(runnable, ", ")));
    }
    chosen.push_back(*found);
  }
  return wanted.empty() ? runnable : chosen;
}

}  // namespace

Subject port_subject(const Operator& op, const std::vector<std::string>& target_names) {
  const auto* entry = std::find_if(std::begin(kPorts), std::end(kPorts),
                                   [&](const auto& each) { return each.first == op.name; });
  if (entry == std::end(kPorts)) throw std::logic_error(fmt::format("{} has no port", op.name));
  Subject subject{.op = &op, .validation = Validation::reasons};
  for (const std::string_view target : chosen_targets(target_names)) {
    subject.variants.push_back({std::string(target), [port = entry->second, target](const qf_call& call) {
                                  const Status status = port(call, {target, call.cores, call.tile_columns});
                                  *call.trap_position = status.position;
                                  if (!status.ok())
                                    std::strncpy(call.message, status.message, QF_MESSAGE_SIZE - 1);
                                  return static_cast<int>(status.reason);
                                }});
  }
  return subject;
}

}  // namespace quantfuzz::harness
