// quantize, per_token_quant and dynamic_quant in the register style, from float16 to 8 bits.
#include <quantfuzz/ascend.h>

#include "kernel_operator.h"

using namespace AscendC;
namespace ascend = quantfuzz::ascend;

namespace {

constexpr uint32_t kTile = 4032;
constexpr uint32_t kLanes = VECTOR_REG_WIDTH / sizeof(float);

constexpr Reg::CastTrait kWiden = {Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN, Reg::MaskMergeMode::ZEROING,
                                   RoundMode::UNKNOWN};
constexpr Reg::CastTrait kToEven = {Reg::RegLayout::ZERO, Reg::SatMode::SAT, Reg::MaskMergeMode::ZEROING,
                                    RoundMode::CAST_RINT};
constexpr Reg::CastTrait kAway = {Reg::RegLayout::ZERO, Reg::SatMode::SAT, Reg::MaskMergeMode::ZEROING,
                                  RoundMode::CAST_ROUND};

// Works on spans of x that share a scale.
class Quantizer {
 public:
  __aicore__ Quantizer(GM_ADDR x, GM_ADDR y, int y_dtype) : y_dtype_(y_dtype) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(x));
    y_.SetGlobalBuffer(y);
    pipe_.InitBuffer(in_, 2, kTile * sizeof(half));
    pipe_.InitBuffer(out_, 2, kTile);
    pipe_.InitBuffer(scale_out_, 1, sizeof(float));
  }

  // Sets every lane of `scale` to max |x| / Q, and stores that at `to`.
  __aicore__ void FindScale(Reg::RegTensor<float>& scale, int64_t first, int64_t count, GM_ADDR to) {
    const Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::Duplicate(scale, 0.0F);
    for (int64_t done = 0; done < count; done += kTile) {
      uint32_t left = min(kTile, count - done);
      const LocalTensor<half> tile = CopyIn(first + done, left);
      for (uint32_t lane = 0; left > 0; lane += kLanes) {
        const Reg::MaskReg mask = Reg::UpdateMask<float>(left);
        Reg::RegTensor<float> values = Load(tile, lane, mask);
        Reg::Abs(values, values, mask);
        Reg::Max(scale, scale, values, all);
      }
      in_.FreeTensor(tile);
    }
    Reg::ReduceMax(scale, scale, all);
    Reg::Muls(scale, scale, 1 / (y_dtype_ == QF_INT8 ? 127.0F : y_dtype_ == QF_HIFLOAT8 ? 32768 : 448), all);
    Reg::Duplicate(scale, scale, all);

    const LocalTensor<float> stored = scale_out_.AllocTensor<float>();
    Reg::StoreAlign<float, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(stored.GetPhyAddr(), scale, all);
    scale_out_.EnQue(stored);
    GlobalTensor<float> output;
    output.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(to));
    DataCopyPad(output, scale_out_.DeQue<float>(), {1, sizeof(float), 0, 0, 0});
    scale_out_.FreeTensor(stored);
  }

  __aicore__ void Quantize(const Reg::RegTensor<float>& scale, int64_t first, int64_t count) {
    for (int64_t done = 0; done < count; done += kTile) {
      const uint32_t length = min(kTile, count - done);
      const LocalTensor<half> tile = CopyIn(first + done, length);
      const LocalTensor<uint8_t> codes = out_.AllocTensor<uint8_t>();
      for (uint32_t lane = 0, left = length; left > 0; lane += kLanes) {
        const Reg::MaskReg mask = Reg::UpdateMask<float>(left);
        Reg::RegTensor<float> values = Load(tile, lane, mask);
        Reg::Div(values, values, scale, mask);
        Reg::StoreAlign<uint8_t, Reg::StoreDist::DIST_PACK4_B32>(codes.GetPhyAddr(lane), Encode(values, mask),
                                                                 mask);
      }
      in_.FreeTensor(tile);
      out_.EnQue(codes);
      DataCopyPad(y_[first + done], out_.DeQue<uint8_t>(), {1, length, 0, 0, 0});
      out_.FreeTensor(codes);
    }
  }

 private:
  __aicore__ LocalTensor<half> CopyIn(int64_t first, uint32_t count) {
    const LocalTensor<half> tile = in_.AllocTensor<half>();
    DataCopyPad(tile, x_[first], {1, static_cast<uint32_t>(count * sizeof(half)), 0, 0, 0}, {});
    in_.EnQue(tile);
    return in_.DeQue<half>();
  }

  __aicore__ static Reg::RegTensor<float> Load(const LocalTensor<half>& tile, uint32_t lane,
                                               const Reg::MaskReg& mask) {
    Reg::RegTensor<half> narrow;
    Reg::RegTensor<float> wide;
    Reg::LoadAlign<half, Reg::LoadDist::DIST_UNPACK_B16>(narrow, tile.GetPhyAddr(lane));
    Reg::Cast<float, half, kWiden>(wide, narrow, mask);
    return wide;
  }

  __aicore__ Reg::RegTensor<uint8_t> Encode(const Reg::RegTensor<float>& values,
                                            const Reg::MaskReg& mask) const {
    Reg::RegTensor<uint8_t> codes;
    if (y_dtype_ == QF_HIFLOAT8) {
      Reg::Cast<hifloat8_t, float, kAway>(codes, values, mask);
    } else if (y_dtype_ == QF_FLOAT8_E4M3FN) {
      Reg::Cast<fp8_e4m3fn_t, float, kToEven>(codes, values, mask);
    } else {
      Reg::RegTensor<int16_t> whole;
      Reg::RegTensor<half> halves;
      Reg::Cast<int16_t, float, kToEven>(whole, values, mask);
      Reg::Cast<half, int16_t, kToEven>(halves, whole, mask);
      Reg::Cast<int8_t, half, kToEven>(codes, halves, mask);
    }
    return codes;
  }

  int y_dtype_;
  TPipe pipe_;
  TQue<TPosition::VECIN, 1> in_;
  TQue<TPosition::VECOUT, 1> out_, scale_out_;
  GlobalTensor<half> x_;
  GlobalTensor<uint8_t> y_;
};

int run_quantize(const qf2_call* call) {
  const ascend::Tensor x = qf2_input(call, "x"), scale = qf2_input(call, "scale"), y = qf2_output(call, "y");
  const int64_t count = qf2_input(call, "x")->count, share = (count + call->cores - 1) / call->cores;
  return ascend::launch(call, call->cores, [&] {
    const int64_t first = GetBlockIdx() * share;
    if (first >= count) return;
    GlobalTensor<float> given;
    given.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(scale.data));
    Reg::RegTensor<float> lanes;
    Reg::Duplicate(lanes, given.GetValue(0));
    Quantizer(x, y, y.dtype).Quantize(lanes, first, min(share, count - first));
  });
}

// A block is part of one row. per_token_quant has no attribute `block`, and its block is the whole row.
int run_dynamic(const qf2_call* call) {
  const ascend::Tensor x = qf2_input(call, "x"), y = qf2_output(call, "y"), scale = qf2_output(call, "scale");
  const int64_t columns = x.shape.back(), count = qf2_input(call, "x")->count;
  const int64_t* extents = qf2_list(call, "block");
  const int64_t block = extents != nullptr ? extents[qf2_attribute(call, "block", 0) - 1] : columns;
  if (count == 0) return QF_OK;
  const int64_t per_row = (columns + block - 1) / block;
  return ascend::launch(call, call->cores, [&] {
    Quantizer quantizer(x, y, y.dtype);
    for (int64_t index = GetBlockIdx(); index < count / columns * per_row; index += GetBlockNum()) {
      const int64_t column = index % per_row * block, first = index / per_row * columns + column;
      Reg::RegTensor<float> lanes;
      quantizer.FindScale(lanes, first, min(block, columns - column), scale.data + index * sizeof(float));
      quantizer.Quantize(lanes, first, min(block, columns - column));
    }
  });
}

}  // namespace

#define DTYPES "x=float16 y_dtype=int8,float8_e4m3fn,hifloat8 "
QF2_PLUGIN({.op = "quantize",
            .run = run_quantize,
            .supports = DTYPES
            "scale=float32 offset=none granularity=tensor scale_op=divide sqrt_mode=false round_mode=round"},
           {.op = "per_token_quant", .run = run_dynamic, .supports = DTYPES "saturate=true"},
           {.op = "dynamic_quant",
            .run = run_dynamic,
            .supports = DTYPES
            "block=1x128 scale_dtype=float32 symmetric=true smooth=none global_scale=none"})
