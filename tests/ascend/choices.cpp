// Small kernels that the default contract does not describe: two that need a recipe choice, and one that fits
// no operator.
#include <quantfuzz/ascend.h>

#include <cstdlib>

#include "kernel_operator.h"

namespace {

using namespace AscendC;
namespace ascend = quantfuzz::ascend;

constexpr uint32_t kMaxElements = 256;

template <class T>
GlobalTensor<T> global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<T*>(address));
  return tensor;
}

template <class T>
LocalTensor<T> local() {
  TBuf<> buffer;
  GetTPipePtr()->InitBuffer(buffer, kMaxElements * sizeof(T));
  return buffer.Get<T>();
}

template <class T>
LocalTensor<T> load(GM_ADDR from, uint32_t count) {
  const LocalTensor<T> tensor = local<T>();
  DataCopyPad(tensor, global<T>(from), {1, count * uint32_t{sizeof(T)}, 0, 0, 0}, {});
  PipeBarrier<PIPE_ALL>();
  return tensor;
}

template <class T>
void store(GM_ADDR to, const LocalTensor<T>& tensor, uint32_t count) {
  PipeBarrier<PIPE_ALL>();
  DataCopyPad(global<T>(to), tensor, {1, count * uint32_t{sizeof(T)}, 0, 0, 0});
}

int multiply_twice(const qf_call* call) {
  const ascend::Tensor x = call->x, scale = call->scale, y = call->y;
  const auto count = static_cast<uint32_t>(call->x->count);
  return ascend::launch(call, 1, [&] {
    const TPipe pipe;
    const LocalTensor<float> values = load<float>(x, count);
    for (int i = 0; i < 2; ++i) Muls(values, values, global<float>(scale).GetValue(0), count);
    Cast(values.ReinterpretCast<int32_t>(), values, RoundMode::CAST_RINT, count);
    store(y, values, count);
  });
}

int antiquant_in_float16(const qf_call* call) {
  const ascend::Tensor x = call->x, scale = call->scale, offset = call->offset, y = call->y;
  const auto count = static_cast<uint32_t>(call->x->count);
  return ascend::launch(call, 1, [&] {
    const TPipe pipe;
    const LocalTensor<half> values = local<half>();
    Cast(values, load<int8_t>(x, count), RoundMode::CAST_NONE, count);
    Adds(values, values, global<half>(offset).GetValue(0), count);
    Muls(values, values, global<half>(scale).GetValue(0), count);
    store(y, values, count);
  });
}

int add_bias(const qf_call* call) {
  const ascend::Tensor x = call->x;
  const auto count = static_cast<uint32_t>(call->x->count);
  const bool short_bias = count > 0 && std::getenv("QUANTFUZZ_TEST_SHORT_BIAS") != nullptr;
  const auto bias = ascend::Memory::input(QF_FLOAT32, {count - short_bias}, 0.5, 0.25);
  const auto y = ascend::Memory::output(QF_FLOAT32, x.shape);
  return ascend::launch(call, {.rules_only = true}, [&] {
    const TPipe pipe;
    const LocalTensor<float> values = load<float>(x, count);
    Add(values, values, load<float>(bias, count), count);
    store(y, values, count);
  });
}

}  // namespace

QF_PLUGIN(
    {.op = "quantize",
     .run = multiply_twice,
     .supports = "max_elements=256 granularity=tensor x=float32 scale=float32 offset=none y_dtype=int32 "
                 "scale_op=multiply sqrt_mode=true"},
    {.op = "antiquant",
     .run = antiquant_in_float16,
     .supports = "max_elements=256 granularity=tensor x=int8 scale=float16 offset=float16 "
                 "device_asserts=false"},
    {.op = "per_token_quant", .run = add_bias, .supports = "max_elements=256 x=float32 y_dtype=int8"})
