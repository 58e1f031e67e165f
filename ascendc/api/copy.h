// DataCopy, DataCopyPad, and the modes that they obey.
#pragma once

#include "tensor.h"

namespace AscendC {

struct DataCopyParams {
  DataCopyParams() = default;
  DataCopyParams(uint16_t count, uint16_t length, uint16_t source, uint16_t destination)
      : blockCount(count), blockLen(length), srcStride(source), dstStride(destination) {}
  uint16_t blockCount = 1, blockLen = 0, srcStride = 0, dstStride = 0;
};

struct DataCopyExtParams {
  using Stride = std::conditional_t<__NPU_ARCH__ == 3510, int64_t, uint32_t>;
  DataCopyExtParams() = default;
  DataCopyExtParams(uint16_t count, uint32_t length, Stride source, Stride destination, uint32_t reserved)
      : blockCount(count), blockLen(length), srcStride(source), dstStride(destination), rsv(reserved) {}
  uint16_t blockCount = 1;
  uint32_t blockLen = 0;
  Stride srcStride = 0, dstStride = 0;
  uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() = default;
  DataCopyPadExtParams(bool pads, uint8_t left, uint8_t right, T value)
      : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}
  bool isPad = false;
  uint8_t leftPadding = 0, rightPadding = 0;
  T paddingValue = 0;
};
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};
enum class PaddingMode : uint8_t { Normal, Compact };

}  // namespace AscendC

namespace quantfuzz::ascend::model {

inline Rows block_rows(const AscendC::DataCopyParams& p) {
  return {p.blockCount, p.blockLen * kBlockBytes, p.srcStride * kBlockBytes, p.dstStride * kBlockBytes};
}
// The count form rounds down to whole blocks.
template <class T>
Rows one_row(uint32_t count) {
  return {1, size_of<T>(count) / kBlockBytes * kBlockBytes, 0, 0};
}

template <class Params>
Rows padded_rows(const Params& p, int64_t source_unit, int64_t destination_unit, AscendC::PaddingMode mode,
                 Site at) {
  if (__NPU_ARCH__ == 2002) unmodelled("DataCopyPad, which chip 2002 lacks,", at);
  return {p.blockCount, p.blockLen, p.srcStride * source_unit, p.dstStride * destination_unit,
          mode == AscendC::PaddingMode::Compact};
}

template <class T, class U>
Padding padding_of(const AscendC::DataCopyPadExtParams<U>& p) {
  return {p.isPad, p.leftPadding, p.rightPadding, sizeof(T), stored_bits(p.paddingValue)};
}

template <class T>
void set_atomic(Op op) {
  modes().atomic = op;
  modes().atomic_type = type_of<T>;
}

}  // namespace quantfuzz::ascend::model

namespace AscendC {

template <class T>
void DataCopy(const LocalTensor<T>& to, const GlobalTensor<T>& from, const DataCopyParams& p, QF_AT) {
  qf::copy(to.place, from.place, qf::block_rows(p), {}, at);
}
template <class T>
void DataCopy(const LocalTensor<T>& to, const GlobalTensor<T>& from, uint32_t count, QF_AT) {
  qf::copy(to.place, from.place, qf::one_row<T>(count), {}, at);
}
template <class T>
void DataCopy(const GlobalTensor<T>& to, const LocalTensor<T>& from, const DataCopyParams& p, QF_AT) {
  qf::copy(to.place, from.place, qf::block_rows(p), at);
}
template <class T>
void DataCopy(const GlobalTensor<T>& to, const LocalTensor<T>& from, uint32_t count, QF_AT) {
  qf::copy(to.place, from.place, qf::one_row<T>(count), at);
}
template <class T>
void DataCopy(const LocalTensor<T>& to, const LocalTensor<T>& from, const DataCopyParams& p, QF_AT) {
  qf::copy(to.place, from.place, qf::block_rows(p), at);
}
template <class T>
void DataCopy(const LocalTensor<T>& to, const LocalTensor<T>& from, uint32_t count, QF_AT) {
  qf::copy(to.place, from.place, qf::one_row<T>(count), at);
}

template <class T, PaddingMode kMode = PaddingMode::Normal, class U = T>
void DataCopyPad(const LocalTensor<T>& to, const GlobalTensor<T>& from, const DataCopyExtParams& p,
                 const DataCopyPadExtParams<U>& padding, QF_AT) {
  qf::copy(to.place, from.place, qf::padded_rows(p, 1, ONE_BLK_SIZE, kMode, at), qf::padding_of<T>(padding),
           at);
}
template <class T, PaddingMode kMode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& to, const GlobalTensor<T>& from, const DataCopyParams& p,
                 const DataCopyPadParams& padding, QF_AT) {
  qf::copy(to.place, from.place, qf::padded_rows(p, 1, ONE_BLK_SIZE, kMode, at), qf::padding_of<T>(padding),
           at);
}
template <class T, PaddingMode kMode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& to, const LocalTensor<T>& from, const DataCopyExtParams& p, QF_AT) {
  qf::copy(to.place, from.place, qf::padded_rows(p, ONE_BLK_SIZE, 1, kMode, at), at);
}
template <class T, PaddingMode kMode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& to, const LocalTensor<T>& from, const DataCopyParams& p, QF_AT) {
  qf::copy(to.place, from.place, qf::padded_rows(p, ONE_BLK_SIZE, 1, kMode, at), at);
}

template <class T, TPosition = TPosition::MAX>
void SetPadValue(T value) {
  qf::modes().has_pad_value = true;
  qf::modes().pad_value = qf::stored_bits(value);
}

template <class T>
void SetAtomicAdd() {
  qf::set_atomic<T>(qf::Op::add);
}
template <class T>
void SetAtomicMax() {
  qf::set_atomic<T>(qf::Op::max);
}
template <class T>
void SetAtomicMin() {
  qf::set_atomic<T>(qf::Op::min);
}
inline void SetAtomicNone() { qf::modes().atomic = qf::Op::move; }
inline void DisableDmaAtomic() { SetAtomicNone(); }

template <class T>
void InitGlobalMemory(const GlobalTensor<T>& to, uint64_t count, qf::Same<T> value, QF_AT) {
  qf::fill(to.place, static_cast<int64_t>(count), qf::stored_bits(value), sizeof(T), at);
}
template <class T>
void InitOutput(const GlobalTensor<T>& to, uint32_t count, qf::Same<T> value = 0, QF_AT) {
  InitGlobalMemory(to, count, value, at);
}

#if __NPU_ARCH__ >= 3000
struct LoopModeParams {
  uint32_t loop1Size = 0, loop2Size = 0;
  uint64_t loop1SrcStride = 0, loop1DstStride = 0, loop2SrcStride = 0, loop2DstStride = 0;
};
enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

inline void SetLoopModePara(const LoopModeParams& p, DataCopyMVType way) {
  const auto bytes = [](uint64_t stride) { return static_cast<int64_t>(stride); };
  (way == DataCopyMVType::OUT_TO_UB ? qf::modes().loops_in : qf::modes().loops_out) = {
      {p.loop1Size, p.loop2Size},
      {bytes(p.loop1SrcStride), bytes(p.loop2SrcStride)},
      {bytes(p.loop1DstStride), bytes(p.loop2DstStride)}};
}
inline void ResetLoopModePara(DataCopyMVType way) { SetLoopModePara({1, 1}, way); }

struct NdDmaConfig {
  static constexpr uint16_t unsetPad = 0xFFFF;
  bool isNearestValueMode = false;
  uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
  bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig;
template <uint8_t kRank>
struct NdDmaLoopInfo {
  uint64_t loopSrcStride[kRank] = {};
  uint32_t loopDstStride[kRank] = {}, loopSize[kRank] = {};
  uint8_t loopLpSize[kRank] = {}, loopRpSize[kRank] = {};
};
template <class T, uint8_t kRank>
struct NdDmaParams {
  NdDmaLoopInfo<kRank> loopInfo;
  T constantValue;
};
using MultiCopyConfig = NdDmaConfig;
template <uint8_t kRank>
using MultiCopyLoopInfo = NdDmaLoopInfo<kRank>;
template <class T, uint8_t kRank>
using MultiCopyParams = NdDmaParams<T, kRank>;

template <class T, uint8_t kRank, const NdDmaConfig& kConfig = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& to, const GlobalTensor<T>& from, const NdDmaParams<T, kRank>& p, QF_AT) {
  const auto pads = [](uint16_t all, uint8_t own) { return all == NdDmaConfig::unsetPad ? own : all; };
  const NdDmaLoopInfo<kRank>& loops = p.loopInfo;
  qf::Dimension dimensions[kRank];
  for (int i = 0; i < kRank; ++i) {
    dimensions[i] = {loops.loopSize[i], static_cast<int64_t>(loops.loopSrcStride[i]), loops.loopDstStride[i],
                     pads(kConfig.loopLpSize, loops.loopLpSize[i]),
                     pads(kConfig.loopRpSize, loops.loopRpSize[i])};
  }
  qf::copy(to.place, from.place, dimensions, kRank,
           {!kConfig.isNearestValueMode, 0, 0, sizeof(T), qf::stored_bits(p.constantValue)}, at);
}
inline void NdDmaDci() {}
#endif

}  // namespace AscendC
