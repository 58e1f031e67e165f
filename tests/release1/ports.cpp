#include "ports.h"

#include <quantfuzz/kernels.h>

#include <cstdio>

static_assert(QF_ABI_VERSION == 1, "the frozen header must come first on the include path");

namespace quantfuzz {
namespace {

template <class View = TensorView>
View view(const qf_tensor* tensor) {
  return {tensor->data,
          static_cast<DType>(tensor->dtype),
          {tensor->shape, static_cast<std::size_t>(tensor->rank)}};
}

// Always runs on one core: `cores` and `tile_columns` change no result, and threads would only cost time.
Status call_port(const qf_call& call) {
  const std::string_view op = call.op;
  const TensorView x = view(call.x);
  const auto y = view<MutableTensorView>(call.y);
  if (op == "per_token_quant")
    return per_token_quant(x, y, view<MutableTensorView>(call.y_scale), {call.saturate != 0});

  const TensorView scale = view(call.scale);
  const auto offset = call.offset != nullptr ? std::optional(view(call.offset)) : std::nullopt;
  const auto round_mode = static_cast<RoundMode>(call.round_mode);
  if (op == "group_quant") return group_quant(x, scale, view(call.group_index), offset, y);
  if (op == "ascend_quant")
    return ascend_quant(x, scale, offset, y, {call.axis, call.sqrt_mode != 0, round_mode});
  if (op == "antiquant")
    return antiquant(x, scale, offset, y, {call.axis, call.group_size, call.device_asserts != 0});
  return quantize(x, scale, offset, y,
                  {call.axis, static_cast<ScaleOp>(call.scale_op), call.sqrt_mode != 0, round_mode});
}

}  // namespace
}  // namespace quantfuzz

int release1_call_port(const qf_call* call) {
  const quantfuzz::Status status = quantfuzz::call_port(*call);
  *call->trap_position = status.position;
  std::snprintf(call->message, QF_MESSAGE_SIZE, "%s", status.message);
  return static_cast<int>(status.reason);
}
