// ascend_quant without an offset, in the queue style: y = int8(x * scale).
#include "kernel_operator.h"

using namespace AscendC;

namespace {

template <class T, bool kOneScale>
class ScaleQuant {
 public:
  __aicore__ ScaleQuant(GM_ADDR x, GM_ADDR scale, GM_ADDR y, const ScaleQuantTiling& tiling)
      : tiling_(tiling) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
    scale_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(scale));
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ int8_t*>(y));
    pipe_.InitBuffer(x_queue_, 2, tiling.tile * sizeof(T));
    pipe_.InitBuffer(scale_queue_, 2, tiling.tile * sizeof(T));
    pipe_.InitBuffer(y_queue_, 2, tiling.tile);
    pipe_.InitBuffer(values_, tiling.tile * sizeof(float));
    pipe_.InitBuffer(scales_, tiling.tile * sizeof(float));
  }

  __aicore__ void Process() {
    for (int64_t column = 0; column < tiling_.columns; column += tiling_.tile) {
      const uint32_t count = min(tiling_.tile, tiling_.columns - column);
      if constexpr (kOneScale) {
        Duplicate(scales_.Get<float>(), static_cast<float>(scale_.GetValue(0)), count);
      } else {
        Load(scales_.Get<float>(), scale_queue_, scale_[column], count);
      }
      for (int64_t row = GetBlockIdx(); row < tiling_.rows; row += GetBlockNum()) {
        Load(values_.Get<float>(), x_queue_, x_[row * tiling_.columns + column], count);
        Quantize(count);
        LocalTensor<int8_t> codes = y_queue_.DeQue<int8_t>();
        DataCopyPad(y_[row * tiling_.columns + column], codes, {1, count, 0, 0, 0});
        y_queue_.FreeTensor(codes);
      }
    }
  }

 private:
  __aicore__ void Load(const LocalTensor<float>& to, TQue<TPosition::VECIN, 2>& queue,
                       const GlobalTensor<T>& from, uint32_t count) {
    LocalTensor<T> raw = queue.AllocTensor<T>();
    DataCopyPad(raw, from, {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0}, {false, 0, 0, 0});
    queue.EnQue(raw);
    raw = queue.DeQue<T>();
    if constexpr (IsSameType<T, float>::value) {
      Muls(to, raw, 1.0F, count);
    } else {
      Cast(to, raw, RoundMode::CAST_NONE, count);
    }
    queue.FreeTensor(raw);
  }

  // The chip has no cast from float to int8, so the values go through int16 and half.
  __aicore__ void Quantize(uint32_t count) {
    const LocalTensor<float> values = values_.Get<float>();
    const LocalTensor<int8_t> codes = y_queue_.AllocTensor<int8_t>();
    PipeBarrier<PIPE_V>();
    Mul(values, values, scales_.Get<float>(), count);
    PipeBarrier<PIPE_V>();
    Cast(values_.Get<int16_t>(), values, RoundMode::CAST_RINT, count);
    PipeBarrier<PIPE_V>();
    Cast(values_.Get<half>(), values_.Get<int16_t>(), RoundMode::CAST_RINT, count);
    PipeBarrier<PIPE_V>();
    Cast(codes, values_.Get<half>(), RoundMode::CAST_RINT, count);
    y_queue_.EnQue(codes);
  }

  const ScaleQuantTiling& tiling_;
  TPipe pipe_;
  TQue<TPosition::VECIN, 2> x_queue_, scale_queue_;
  TQue<TPosition::VECOUT, 2> y_queue_;
  TBuf<> values_, scales_;
  GlobalTensor<T> x_, scale_;
  GlobalTensor<int8_t> y_;
};

}  // namespace

extern "C" __global__ __aicore__ void scale_quant(GM_ADDR x, GM_ADDR scale, GM_ADDR y, GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  if (TILING_KEY_IS(0)) {
    ScaleQuant<DTYPE_X, false>(x, scale, y, data).Process();
  } else if (TILING_KEY_IS(1)) {
    ScaleQuant<DTYPE_X, true>(x, scale, y, data).Process();
  }
}
