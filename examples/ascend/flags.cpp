// group_quant and antiquant in the flag style: plain buffers, with a flag wherever one pipe waits for
// another.
#include <quantfuzz/ascend.h>

#include "kernel_operator.h"

using namespace AscendC;
namespace ascend = quantfuzz::ascend;

namespace {

constexpr uint32_t kTile = 3040;

template <class T>
__aicore__ GlobalTensor<T> Global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  return tensor;
}

template <class T>
__aicore__ LocalTensor<T> Local(TPipe& pipe, uint32_t count) {
  TBuf<> buffer;
  pipe.InitBuffer(buffer, count * sizeof(T));
  return buffer.Get<T>();
}

template <class T>
__aicore__ DataCopyExtParams Row(uint32_t count) {
  return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
}

// y = int8(x * scale[group] + offset), for float32.
__aicore__ void GroupQuant(GM_ADDR x, GM_ADDR scale, GM_ADDR ends, GM_ADDR offset, GM_ADDR y, int64_t rows,
                           int64_t columns, int64_t groups) {
  TPipe pipe;
  const auto values = Local<float>(pipe, kTile), scales = Local<float>(pipe, kTile),
             shift = Local<float>(pipe, 8);
  const auto whole = Local<int16_t>(pipe, kTile);
  const auto halves = Local<half>(pipe, kTile);
  const auto codes = Local<int8_t>(pipe, kTile);
  const auto end = Local<int32_t>(pipe, 8);

  DataCopyPad(shift, Global<float>(offset), Row<float>(1), {});
  SetFlag<HardEvent::MTE2_S>(EVENT_ID0);
  WaitFlag<HardEvent::MTE2_S>(EVENT_ID0);
  const float addend = shift.GetValue(0);
  for (int64_t group = 0, row = GetBlockIdx(); group < groups && row < rows; ++group) {
    DataCopyPad(end, Global<int32_t>(ends)[group], Row<int32_t>(1), {});
    SetFlag<HardEvent::MTE2_S>(EVENT_ID1);
    WaitFlag<HardEvent::MTE2_S>(EVENT_ID1);
    for (const int64_t last = end.GetValue(0); row < last; row += GetBlockNum()) {
      for (int64_t column = 0; column < columns; column += kTile) {
        const uint32_t count = min(kTile, columns - column);
        DataCopyPad(values, Global<float>(x)[row * columns + column], Row<float>(count), {});
        DataCopyPad(scales, Global<float>(scale)[group * columns + column], Row<float>(count), {});
        SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
        WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
        Mul(values, values, scales, count);
        PipeBarrier<PIPE_V>();
        Adds(values, values, addend, count);
        PipeBarrier<PIPE_V>();
        Cast(whole, values, RoundMode::CAST_RINT, count);
        SetFlag<HardEvent::V_MTE2>(EVENT_ID0);
        WaitFlag<HardEvent::V_MTE2>(EVENT_ID0);
        PipeBarrier<PIPE_V>();
        Cast(halves, whole, RoundMode::CAST_RINT, count);
        PipeBarrier<PIPE_V>();
        Cast(codes, halves, RoundMode::CAST_RINT, count);
        SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
        WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
        DataCopyPad(Global<int8_t>(y)[row * columns + column], codes, Row<int8_t>(count));
        SetFlag<HardEvent::MTE3_V>(EVENT_ID0);
        WaitFlag<HardEvent::MTE3_V>(EVENT_ID0);
      }
    }
  }
}

// y = x * scale[row], from int8 to float32, in the mask-and-repeat form.
__aicore__ void AntiQuant(GM_ADDR x, GM_ADDR scale, GM_ADDR y, int64_t rows, int64_t columns,
                          bool one_scale) {
  constexpr uint32_t kLanes = 64, kRoom = (kTile + kLanes - 1) / kLanes * kLanes;
  TPipe pipe;
  const auto codes = Local<int8_t>(pipe, kTile);
  const auto halves = Local<half>(pipe, kTile);
  const auto values = Local<float>(pipe, kRoom), factor = Local<float>(pipe, 8),
             blocks = Local<float>(pipe, kLanes);
  for (int64_t row = GetBlockIdx(); row < rows && columns > 0; row += GetBlockNum()) {
    factor.SetValue(0, Global<float>(scale).GetValue(one_scale ? 0 : row));
    SetFlag<HardEvent::S_V>(EVENT_ID0);
    WaitFlag<HardEvent::S_V>(EVENT_ID0);
    Brcb(blocks, factor, 1, {1, 8});
    SetFlag<HardEvent::V_S>(EVENT_ID0);
    WaitFlag<HardEvent::V_S>(EVENT_ID0);
    for (int64_t column = 0; column < columns; column += kTile) {
      const uint32_t count = min(kTile, columns - column);
      DataCopyPad(codes, Global<int8_t>(x)[row * columns + column], Row<int8_t>(count), {});
      SetFlag<HardEvent::MTE2_V>(EVENT_ID1);
      WaitFlag<HardEvent::MTE2_V>(EVENT_ID1);
      Cast(halves, codes, RoundMode::CAST_NONE, count);
      SetFlag<HardEvent::V_MTE2>(EVENT_ID1);
      WaitFlag<HardEvent::V_MTE2>(EVENT_ID1);
      PipeBarrier<PIPE_V>();
      Cast(values, halves, RoundMode::CAST_NONE, count);
      PipeBarrier<PIPE_V>();
      // Strides of 0 read the scale's one block for every element. The last repeat computes on padding.
      Mul(values, values, blocks, kLanes, Ceil(count, kLanes), {1, 1, 0, 8, 8, 0});
      SetFlag<HardEvent::V_MTE3>(EVENT_ID1);
      WaitFlag<HardEvent::V_MTE3>(EVENT_ID1);
      DataCopyPad(Global<float>(y)[row * columns + column], values, Row<float>(count));
      SetFlag<HardEvent::MTE3_V>(EVENT_ID1);
      WaitFlag<HardEvent::MTE3_V>(EVENT_ID1);
    }
  }
}

int run_group_quant(const qf2_call* call) {
  const ascend::Tensor x = qf2_input(call, "x"), scale = qf2_input(call, "scale"), y = qf2_output(call, "y");
  const ascend::Tensor ends = qf2_input(call, "group_index"), offset = qf2_input(call, "offset");
  return ascend::launch(call, call->cores, [&] {
    if (x.shape[1] > 0) GroupQuant(x, scale, ends, offset, y, x.shape[0], x.shape[1], ends.shape[0]);
  });
}

int run_antiquant(const qf2_call* call) {
  const ascend::Tensor x = qf2_input(call, "x"), scale = qf2_input(call, "scale"), y = qf2_output(call, "y");
  const bool one_scale = qf2_input(call, "scale")->count == 1;
  return ascend::launch(call, call->cores,
                        [&] { AntiQuant(x, scale, y, x.shape[0], x.shape[1], one_scale); });
}

}  // namespace

QF2_PLUGIN({.op = "group_quant",
            .run = run_group_quant,
            .supports = "x=float32 scale=float32 offset=float32 group_index=int32 y_dtype=int8"},
           {.op = "antiquant",
            .run = run_antiquant,
            .supports = "x=int8 scale=float32 offset=none y_dtype=float32 axis=0 granularity=tensor,channel "
                        "device_asserts=false"})
