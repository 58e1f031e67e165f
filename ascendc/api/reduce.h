// Reductions, transposes, broadcasts and gathers on LocalTensor.
#pragma once

#include <utility>

#include "operands.h"

namespace AscendC {

enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
namespace Pattern::Reduce {
struct AR {};  // A result for each row.
struct RA {};  // A result for each column.
}  // namespace Pattern::Reduce

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define QF_REDUCE_GROUPS(Name, op, group)                                                                   \
  template <class T, bool kSetMask = true>                                                                  \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& from, int32_t repeats, qf::GivenMask mask,      \
            int32_t to_stride, int32_t block_stride, int32_t repeat_stride, QF_AT) {                        \
    qf::reduce(qf::Op::op, qf::Group::group, qf::Results::value, qf::operand(to, 1, to_stride),             \
               qf::operand(from, block_stride, repeat_stride), qf::repeats<T, kSetMask>(mask, repeats, at), \
               at);                                                                                         \
  }
#define QF_REDUCE_ROWS(Name, op)                                                                      \
  template <class T, class Axes, bool kReuseSource = false>                                           \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& from, const uint32_t* shape, bool padded, \
            QF_AT) {                                                                                  \
    const int64_t block = ONE_BLK_SIZE / sizeof(T),                                                   \
                  pitch = padded ? (shape[1] + block - 1) / block * block : shape[1];                 \
    qf::reduce_rows(qf::Op::op, qf::operand(to), qf::operand(from), {shape[0], shape[1], pitch},      \
                    std::is_same_v<Axes, Pattern::Reduce::RA>, at);                                   \
  }                                                                                                   \
  template <class T, class Axes, bool kReuseSource = false>                                           \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& from, const LocalTensor<uint8_t>&,        \
            const uint32_t* shape, bool padded, QF_AT) {                                              \
    Name<T, Axes>(to, from, shape, padded, at);                                                       \
  }
#define QF_REDUCE_EXTREME(Name, op)                                                                          \
  template <class T, bool kSetMask = true>                                                                   \
  void Whole##Name(const LocalTensor<T>& to, const LocalTensor<T>& from, qf::GivenMask mask,                 \
                   int32_t repeats, int32_t to_stride, int32_t block_stride, int32_t repeat_stride,          \
                   ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, QF_AT) {                              \
    qf::reduce(qf::Op::op, qf::Group::repeat, static_cast<qf::Results>(order),                               \
               qf::operand(to, 1, to_stride), qf::operand(from, block_stride, repeat_stride),                \
               qf::repeats<T, kSetMask>(mask, repeats, at), at);                                             \
  }                                                                                                          \
  template <class T>                                                                                         \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& from, const LocalTensor<T>&, int32_t count,      \
            bool with_index = false, QF_AT) {                                                                \
    qf::reduce(qf::Op::op, qf::Group::all, with_index ? qf::Results::value_index : qf::Results::value,       \
               qf::operand(to), qf::operand(from), {count}, at);                                             \
  }                                                                                                          \
  template <class T>                                                                                         \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& from, const LocalTensor<T>&, qf::GivenMask mask, \
            int32_t repeats, int32_t repeat_stride, bool with_index = false, QF_AT) {                        \
    qf::reduce(qf::Op::op, qf::Group::all, with_index ? qf::Results::value_index : qf::Results::value,       \
               qf::operand(to), qf::operand(from, 1, repeat_stride),                                         \
               qf::repeats<T, true>(mask, repeats, at), at);                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)
QF_REDUCE_GROUPS(BlockReduceMax, max, block)
QF_REDUCE_GROUPS(BlockReduceMin, min, block)
QF_REDUCE_GROUPS(BlockReduceSum, add, block)
QF_REDUCE_GROUPS(PairReduceSum, add, pair)
QF_REDUCE_ROWS(ReduceMax, max)
QF_REDUCE_ROWS(ReduceMin, min)
QF_REDUCE_ROWS(ReduceSum, add)
QF_REDUCE_EXTREME(ReduceMax, max)
QF_REDUCE_EXTREME(ReduceMin, min)
#undef QF_REDUCE_GROUPS
#undef QF_REDUCE_ROWS
#undef QF_REDUCE_EXTREME

template <class T, bool kSetMask = true>
void WholeReduceSum(const LocalTensor<T>& to, const LocalTensor<T>& from, qf::GivenMask mask, int32_t repeats,
                    int32_t to_stride, int32_t block_stride, int32_t repeat_stride, QF_AT) {
  qf::reduce(qf::Op::add, qf::Group::repeat, qf::Results::value, qf::operand(to, 1, to_stride),
             qf::operand(from, block_stride, repeat_stride), qf::repeats<T, kSetMask>(mask, repeats, at), at);
}
template <class T, bool = true>
void ReduceSum(const LocalTensor<T>& to, const LocalTensor<T>& from, const LocalTensor<T>&, int32_t count,
               QF_AT) {
  qf::reduce(qf::Op::add, qf::Group::all, qf::Results::value, qf::operand(to), qf::operand(from), {count},
             at);
}
template <class T>
void ReduceSum(const LocalTensor<T>& to, const LocalTensor<T>& from, const LocalTensor<T>&,
               qf::GivenMask mask, int32_t repeats, int32_t repeat_stride, QF_AT) {
  qf::reduce(qf::Op::add, qf::Group::all, qf::Results::value, qf::operand(to),
             qf::operand(from, 1, repeat_stride), qf::repeats<T, true>(mask, repeats, at), at);
}

template <class T>
T GetReduceRepeatSumSpr(QF_AT) {
  return qf::from_bits<T>(qf::last_sum(at));
}
template <class T = int64_t>
T GetAccVal(QF_AT) {
  return GetReduceRepeatSumSpr<T>(at);
}

// The newer names of the reductions by repeat, block and pair.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define QF_REDUCE_BY_TYPE(Name, group)                                                                 \
  template <ReduceType kType, class T, class U, bool kSetMask = true>                                  \
  void Name(const LocalTensor<T>& to, const LocalTensor<U>& from, qf::GivenMask mask, int32_t repeats, \
            int32_t to_stride, int32_t block_stride, int32_t repeat_stride,                            \
            ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, QF_AT) {                               \
    static_assert(std::is_same_v<T, U>, "a reduction to a wider type is not modelled");                \
    const bool ordered = qf::Group::group == qf::Group::repeat && kType != ReduceType::SUM;            \
    qf::reduce(qf::op_of(kType), qf::Group::group,                                                     \
               ordered ? static_cast<qf::Results>(order) : qf::Results::value,                         \
               qf::operand(to, 1, to_stride), qf::operand(from, block_stride, repeat_stride),          \
               qf::repeats<T, kSetMask>(mask, repeats, at), at);                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)
QF_REDUCE_BY_TYPE(ReduceRepeat, repeat)
QF_REDUCE_BY_TYPE(ReduceDataBlock, block)
QF_REDUCE_BY_TYPE(ReducePairElem, pair)
#undef QF_REDUCE_BY_TYPE

template <class T>
void Transpose(const LocalTensor<T>& to, const LocalTensor<T>& from, QF_AT) {
  static_assert(sizeof(T) == 2, "Transpose takes 16 by 16 elements of 16 bits");
  qf::transpose({to.place}, {from.place}, 16, 16, sizeof(T), at);
}

inline constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
struct TransDataTo5HDParams {
  TransDataTo5HDParams() = default;
  TransDataTo5HDParams(bool dst_high, bool src_high, uint8_t repeats, uint16_t dst_repeat,
                       uint16_t src_repeat)
      : dstHighHalf(dst_high),
        srcHighHalf(src_high),
        repeatTimes(repeats),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat) {}
  bool dstHighHalf = false, srcHighHalf = false;
  uint8_t repeatTimes = 1;
  uint16_t dstRepStride = 0, srcRepStride = 0;
};
// Each list holds 16 tensors, or their addresses as integers.
template <class T, class Item>
void TransDataTo5HD(const Item* to, const qf::Same<Item>* from, const TransDataTo5HDParams& p, QF_AT) {
  static_assert(sizeof(T) == 2 || sizeof(T) == 4, "TransDataTo5HD is modelled only for 16 and 32 bits");
  const auto block = [&](const Item& item, int64_t blocks) {
    qf::Local place;
    if constexpr (std::is_integral_v<Item>) {
      place = qf::tensor_at(item, at);
    } else {
      place = item.place;
    }
    place.address += blocks * ONE_BLK_SIZE;
    return place;
  };
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    for (int repeat = 0; repeat < p.repeatTimes; ++repeat) {
      // The manual has a single repeat start one stride on.
      const int64_t steps = p.repeatTimes == 1 ? 1 : repeat;
      qf::transpose({block(to[kIndex], steps * p.dstRepStride)...},
                    {block(from[kIndex], steps * p.srcRepStride)...}, NCHW_CONV_ADDR_LIST_SIZE,
                    ONE_BLK_SIZE / sizeof(T), sizeof(T), at);
    }
  }(std::make_index_sequence<NCHW_CONV_ADDR_LIST_SIZE>());
}
template <class T>
void TransDataTo5HD(const LocalTensor<T> (&to)[NCHW_CONV_ADDR_LIST_SIZE],
                    const LocalTensor<T> (&from)[NCHW_CONV_ADDR_LIST_SIZE], const TransDataTo5HDParams& p,
                    QF_AT) {
  TransDataTo5HD<T, LocalTensor<T>>(to, from, p, at);
}

#if __NPU_ARCH__ >= 3000
template <class T>
void Interleave(const LocalTensor<T>& low, const LocalTensor<T>& high, const LocalTensor<T>& a,
                const LocalTensor<T>& b, int32_t count, QF_AT) {
  qf::transpose({low.place, high.place}, {a.place, b.place}, 2, count, sizeof(T), at);
}
template <class T>
void DeInterleave(const LocalTensor<T>& even, const LocalTensor<T>& odd, const LocalTensor<T>& a,
                  const LocalTensor<T>& b, int32_t count, QF_AT) {
  qf::transpose({even.place, odd.place}, {a.place, b.place}, count, 2, sizeof(T), at);
}
template <class T>
void DeInterleave(const LocalTensor<T>& even, const LocalTensor<T>& odd, const LocalTensor<T>& from,
                  int32_t count, QF_AT) {
  qf::transpose({even.place, odd.place}, {from.place}, count / 2, 2, sizeof(T), at);
}
#endif

struct BrcbRepeatParams {
  BrcbRepeatParams() = default;
  BrcbRepeatParams(uint16_t block, uint16_t repeat) : dstBlkStride(block), dstRepStride(repeat) {}
  uint16_t dstBlkStride = 1, dstRepStride = 8;
};
template <class T>
void Brcb(const LocalTensor<T>& to, const LocalTensor<T>& from, uint8_t repeats, const BrcbRepeatParams& p,
          QF_AT) {
  qf::broadcast_blocks(qf::operand(to, p.dstBlkStride, p.dstRepStride), qf::operand(from), repeats, at);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define QF_BROADCAST(Name)                                                                                   \
  template <class T, int32_t kRank, int32_t kAxis, bool kReuseSource = false>                                \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& from, const uint32_t* to_shape,                  \
            const uint32_t* from_shape, QF_AT) {                                                             \
    qf::Axes axes{1, from_shape[kAxis] == 1 ? to_shape[kAxis] : 1, from_shape[kAxis]};                       \
    for (int i = 0; i < kRank; ++i) (i < kAxis ? axes.outer : axes.inner) *= i == kAxis ? 1 : from_shape[i]; \
    qf::broadcast_axis(qf::operand(to), qf::operand(from), axes, at);                                        \
  }                                                                                                          \
  template <class T, int32_t kRank, int32_t kAxis, bool kReuseSource = false>                                \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& from, const uint32_t* to_shape,                  \
            const uint32_t* from_shape, const LocalTensor<uint8_t>&, QF_AT) {                                \
    Name<T, kRank, kAxis>(to, from, to_shape, from_shape, at);                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)
QF_BROADCAST(Broadcast)
QF_BROADCAST(BroadCast)
#undef QF_BROADCAST

template <class T>
void Gather(const LocalTensor<T>& to, const LocalTensor<T>& from, const LocalTensor<uint32_t>& offsets,
            uint32_t base, uint32_t count, QF_AT) {
  qf::move_indexed(false, qf::operand(to), qf::operand(from), offsets.place, base, count, at);
}
template <class T>
void Scatter(const LocalTensor<T>& to, const LocalTensor<T>& from, const LocalTensor<uint32_t>& offsets,
             uint32_t base, uint32_t count, QF_AT) {
  qf::move_indexed(true, qf::operand(to), qf::operand(from), offsets.place, base, count, at);
}

struct GatherMaskParams {
  GatherMaskParams() = default;
  GatherMaskParams(uint8_t block, uint16_t repeats, uint16_t source_repeat, uint8_t pattern_repeat)
      : src0BlockStride(block),
        repeatTimes(repeats),
        src0RepeatStride(source_repeat),
        src1RepeatStride(pattern_repeat) {}
  uint8_t src0BlockStride = 1;
  uint16_t repeatTimes = 0, src0RepeatStride = 8;
  uint8_t src1RepeatStride = 8;
};
template <class T, class Bits>
void GatherMask(const LocalTensor<T>& to, const LocalTensor<T>& from, const LocalTensor<Bits>& pattern,
                bool counts, uint32_t count, const GatherMaskParams& p, uint64_t& kept, QF_AT) {
  kept = qf::gather_mask(qf::operand(to), qf::operand(from, p.src0BlockStride, p.src0RepeatStride),
                         qf::operand(pattern, 1, p.src1RepeatStride), p.repeatTimes,
                         counts ? count : ONE_REPEAT_BYTE_SIZE / sizeof(T), at);
}
template <class T>
void GatherMask(const LocalTensor<T>& to, const LocalTensor<T>& from, uint8_t pattern, bool counts,
                uint32_t count, const GatherMaskParams& p, uint64_t& kept, QF_AT) {
  kept = qf::gather_mask(qf::operand(to), qf::operand(from, p.src0BlockStride, p.src0RepeatStride),
                         qf::scalar<uint8_t>(pattern), p.repeatTimes,
                         counts ? count : ONE_REPEAT_BYTE_SIZE / sizeof(T), at);
}

}  // namespace AscendC
