// A correct group_quant that refuses as the device does: by a trap.
#include <optional>

#include "quantfuzz/kernels.h"
#include "quantfuzz/plugin.h"

namespace {

using namespace quantfuzz;

template <class View = TensorView>
View view(const qf_tensor* tensor) {
  return {tensor->data,
          static_cast<DType>(tensor->dtype),
          {tensor->shape, static_cast<std::size_t>(tensor->rank)}};
}

int run(const qf_call* call) {
  const auto offset = call->offset != nullptr ? std::optional(view(call->offset)) : std::nullopt;
  if (!group_quant(view(call->x), view(call->scale), view(call->group_index), offset,
                   view<MutableTensorView>(call->y))
           .ok())
    __builtin_trap();
  return QF_OK;
}

}  // namespace

QF_PLUGIN({.op = "group_quant", .run = run, .validation = QF_VALIDATES_REFUSES})
