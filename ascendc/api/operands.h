// The masks and strides that the mask-and-repeat forms of vector operations take.
#pragma once

#include "tensor.h"

namespace AscendC {

struct UnaryRepeatParams {
  UnaryRepeatParams() = default;
  UnaryRepeatParams(uint16_t dst_block, uint16_t src_block, uint8_t dst_repeat, uint8_t src_repeat)
      : dstBlkStride(dst_block),
        srcBlkStride(src_block),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat) {}
  uint16_t dstBlkStride = 1, srcBlkStride = 1;
  uint8_t dstRepStride = 8, srcRepStride = 8;
};

struct BinaryRepeatParams {
  BinaryRepeatParams() = default;
  BinaryRepeatParams(uint8_t dst_block, uint8_t src0_block, uint8_t src1_block, uint8_t dst_repeat,
                     uint8_t src0_repeat, uint8_t src1_repeat)
      : dstBlkStride(dst_block),
        src0BlkStride(src0_block),
        src1BlkStride(src1_block),
        dstRepStride(dst_repeat),
        src0RepStride(src0_repeat),
        src1RepStride(src1_repeat) {}
  uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
  uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline void SetMaskCount() { qf::modes().counter_mask = true; }
inline void SetMaskNorm() { qf::modes().counter_mask = false; }
template <class T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  qf::modes().mask[0] = low;
  qf::modes().mask[1] = high;
}
template <class T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(int32_t length, QF_AT) {
  kMode == MaskMode::COUNTER ? SetVectorMask<T>(0, length) : qf::set_mask(length, qf::type_of<T>, at);
}
inline void ResetMask() { SetVectorMask<half>(FULL_MASK, FULL_MASK); }

}  // namespace AscendC

namespace quantfuzz::ascend::model {

// Either form of a call's mask: a number of elements, or two words of bits.
struct GivenMask {
  GivenMask(uint64_t elements) : count(elements) {}
  template <class Word>
  GivenMask(Word* words) : bits(words) {}
  uint64_t count = 0;
  const uint64_t* bits = nullptr;
};

// Makes `mask` the current mask, unless the caller has asked to keep that.
template <class Widest, bool kSetMask>
Extent repeats(GivenMask mask, int64_t count, Site at) {
  if (kSetMask && mask.bits != nullptr) AscendC::SetVectorMask<Widest>(mask.bits[1], mask.bits[0]);
  if (kSetMask && mask.bits == nullptr) set_mask(mask.count, type_of<Widest>, at);
  return {count, true};
}

template <class T>
Operand operand(const AscendC::LocalTensor<T>& tensor, int64_t block_stride = 1, int64_t repeat_stride = 8) {
  return {type_of<T>, tensor.place, block_stride, repeat_stride, false};
}

template <class T>
Operand scalar(Same<T> value) {
  return {type_of<T>, {}, 1, 8, true, stored_bits(value)};
}

}  // namespace quantfuzz::ascend::model
