// Element-wise vector operations on LocalTensor, in the count form and the mask-and-repeat form.
#pragma once

#include "operands.h"
#include "precision.h"

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define QF_UNARY(Name, op)                                                                          \
  template <class T, bool = true>                                                                   \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& a, int32_t count, QF_AT) {              \
    qf::compute(qf::Op::op, qf::operand(to), qf::operand(a), qf::operand(a), {count}, at);          \
  }                                                                                                 \
  template <class T, bool kSetMask = true>                                                          \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& a, qf::GivenMask mask, uint8_t repeats, \
            const UnaryRepeatParams& p, QF_AT) {                                                    \
    const qf::Operand from = qf::operand(a, p.srcBlkStride, p.srcRepStride);                        \
    qf::compute(qf::Op::op, qf::operand(to, p.dstBlkStride, p.dstRepStride), from, from,            \
                qf::repeats<T, kSetMask>(mask, repeats, at), at);                                   \
  }
#define QF_BINARY(Name, op)                                                                                 \
  template <class T, bool = true>                                                                           \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& a, const LocalTensor<T>& b, int32_t count,      \
            QF_AT) {                                                                                        \
    qf::compute(qf::Op::op, qf::operand(to), qf::operand(a), qf::operand(b), {count}, at);                  \
  }                                                                                                         \
  template <class T, bool kSetMask = true>                                                                  \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& a, const LocalTensor<T>& b, qf::GivenMask mask, \
            uint8_t repeats, const BinaryRepeatParams& p, QF_AT) {                                          \
    qf::compute(qf::Op::op, qf::operand(to, p.dstBlkStride, p.dstRepStride),                                \
                qf::operand(a, p.src0BlkStride, p.src0RepStride),                                           \
                qf::operand(b, p.src1BlkStride, p.src1RepStride),                                           \
                qf::repeats<T, kSetMask>(mask, repeats, at), at);                                           \
  }
#define QF_WITH_SCALAR(Name, op)                                                                      \
  template <class T, bool = true>                                                                     \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& a, qf::Same<T> b, int32_t count, QF_AT) { \
    qf::compute(qf::Op::op, qf::operand(to), qf::operand(a), qf::scalar<T>(b), {count}, at);          \
  }                                                                                                   \
  template <class T, bool kSetMask = true>                                                            \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& a, qf::Same<T> b, qf::GivenMask mask,     \
            uint8_t repeats, const UnaryRepeatParams& p, QF_AT) {                                     \
    qf::compute(qf::Op::op, qf::operand(to, p.dstBlkStride, p.dstRepStride),                          \
                qf::operand(a, p.srcBlkStride, p.srcRepStride), qf::scalar<T>(b),                     \
                qf::repeats<T, kSetMask>(mask, repeats, at), at);                                     \
  }
#define QF_SCALAR_FIRST(Name, op)                                                                     \
  template <class T, bool = true>                                                                     \
  void Name(const LocalTensor<T>& to, qf::Same<T> a, const LocalTensor<T>& b, int32_t count, QF_AT) { \
    qf::compute(qf::Op::op, qf::operand(to), qf::scalar<T>(a), qf::operand(b), {count}, at);          \
  }
// NOLINTEND(bugprone-macro-parentheses)

QF_UNARY(Abs, abs)
QF_UNARY(Relu, relu)
QF_UNARY(Exp, exp)
QF_UNARY(Ln, ln)
QF_UNARY(Sqrt, sqrt)
QF_UNARY(Rsqrt, rsqrt)
QF_UNARY(Reciprocal, reciprocal)
QF_UNARY(Not, bit_not)
QF_BINARY(Add, add)
QF_BINARY(Sub, sub)
QF_BINARY(Mul, mul)
QF_BINARY(Div, div)
QF_BINARY(Max, max)
QF_BINARY(Min, min)
QF_BINARY(And, bit_and)
QF_BINARY(Or, bit_or)
QF_BINARY(Xor, bit_xor)
QF_BINARY(AddRelu, add_relu)
QF_BINARY(SubRelu, sub_relu)
QF_BINARY(MulAddDst, mul_add_dst)
QF_BINARY(FusedMulAdd, mul_dst_add)
QF_WITH_SCALAR(Adds, add)
QF_WITH_SCALAR(Muls, mul)
QF_WITH_SCALAR(Maxs, max)
QF_WITH_SCALAR(Mins, min)
QF_WITH_SCALAR(ShiftLeft, shift_left)
QF_WITH_SCALAR(ShiftRight, shift_right)
QF_WITH_SCALAR(LeakyRelu, leaky_relu)
QF_WITH_SCALAR(Axpy, mul_add_dst)
#if __NPU_ARCH__ >= 3000
QF_UNARY(Neg, neg)
QF_BINARY(AbsSub, abs_sub)
QF_BINARY(ExpSub, exp_sub)
QF_WITH_SCALAR(Ands, bit_and)
QF_WITH_SCALAR(Ors, bit_or)
QF_WITH_SCALAR(Subs, sub)
QF_WITH_SCALAR(Divs, div)
QF_SCALAR_FIRST(Adds, add)
QF_SCALAR_FIRST(Subs, sub)
QF_SCALAR_FIRST(Muls, mul)
QF_SCALAR_FIRST(Divs, div)
QF_SCALAR_FIRST(Maxs, max)
QF_SCALAR_FIRST(Mins, min)
#endif
#undef QF_UNARY
#undef QF_BINARY
#undef QF_WITH_SCALAR
#undef QF_SCALAR_FIRST

#if __NPU_ARCH__ >= 3000
template <class T, const DivConfig& kConfig>
void Div(const LocalTensor<T>& to, const LocalTensor<T>& a, const LocalTensor<T>& b, int32_t count, QF_AT) {
  qf::compute(qf::with_algorithm(qf::Op::div, kConfig.algo), qf::operand(to), qf::operand(a), qf::operand(b),
              {count}, at);
}
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define QF_CONFIGURED(Name, op)                                                                \
  template <class T, const DivConfig& kConfig>                                                 \
  void Name(const LocalTensor<T>& to, const LocalTensor<T>& a, int32_t count, QF_AT) {         \
    qf::compute(qf::with_algorithm(qf::Op::op, kConfig.algo), qf::operand(to), qf::operand(a), \
                qf::operand(a), {count}, at);                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)
QF_CONFIGURED(Sqrt, sqrt)
QF_CONFIGURED(Exp, exp)
QF_CONFIGURED(Ln, ln)
#undef QF_CONFIGURED
#endif

template <class T, bool = true>
void Duplicate(const LocalTensor<T>& to, qf::Same<T> value, int32_t count, QF_AT) {
  qf::compute(qf::Op::move, qf::operand(to), qf::scalar<T>(value), qf::scalar<T>(value), {count}, at);
}
template <class T, bool kSetMask = true>
void Duplicate(const LocalTensor<T>& to, qf::Same<T> value, qf::GivenMask mask, uint8_t repeats,
               uint16_t block_stride, uint8_t repeat_stride, QF_AT) {
  qf::compute(qf::Op::move, qf::operand(to, block_stride, repeat_stride), qf::scalar<T>(value),
              qf::scalar<T>(value), qf::repeats<T, kSetMask>(mask, repeats, at), at);
}

struct CopyRepeatParams {
  CopyRepeatParams() = default;
  CopyRepeatParams(uint16_t dst_block, uint16_t src_block, uint16_t dst_repeat, uint16_t src_repeat)
      : dstStride(dst_block), srcStride(src_block), dstRepeatSize(dst_repeat), srcRepeatSize(src_repeat) {}
  uint16_t dstStride = 1, srcStride = 1, dstRepeatSize = 8, srcRepeatSize = 8;
};
template <class T, bool kSetMask = true>
void Copy(const LocalTensor<T>& to, const LocalTensor<T>& a, qf::GivenMask mask, uint8_t repeats,
          const CopyRepeatParams& p, QF_AT) {
  qf::move_repeats(qf::operand(to, p.dstStride, p.dstRepeatSize),
                   qf::operand(a, p.srcStride, p.srcRepeatSize), qf::repeats<T, kSetMask>(mask, repeats, at),
                   at);
}
template <class T, bool = true>
void Copy(const LocalTensor<T>& to, const LocalTensor<T>& a, uint32_t count, QF_AT) {
  qf::compute(qf::Op::move, qf::operand(to), qf::operand(a), qf::operand(a), {count}, at);
}

inline void SetDeqScale(half scale) {
  qf::modes().has_deq_scale = true;
  qf::modes().deq_scale = scale;
}
template <class To, class From>
void Cast(const LocalTensor<To>& to, const LocalTensor<From>& from, RoundMode mode, uint32_t count, QF_AT) {
  qf::cast(qf::operand(to), qf::operand(from), qf::round_of(mode), {count}, at);
}
template <class To, class From, bool kSetMask = true>
void Cast(const LocalTensor<To>& to, const LocalTensor<From>& from, RoundMode mode, qf::GivenMask mask,
          uint8_t repeats, const UnaryRepeatParams& p, QF_AT) {
  using Widest = std::conditional_t<(sizeof(To) > sizeof(From)), To, From>;
  qf::cast(qf::operand(to, p.dstBlkStride, p.dstRepStride), qf::operand(from, p.srcBlkStride, p.srcRepStride),
           qf::round_of(mode), qf::repeats<Widest, kSetMask>(mask, repeats, at), at);
}

template <class T, class Bits>
void Compare(const LocalTensor<Bits>& to, const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode,
             uint32_t count, QF_AT) {
  qf::compare(mode, to.place, qf::operand(a), qf::operand(b), {count}, at);
}
template <class T, class Bits, bool kSetMask = true>
void Compare(const LocalTensor<Bits>& to, const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode,
             qf::GivenMask mask, uint8_t repeats, const BinaryRepeatParams& p, QF_AT) {
  qf::compare(mode, to.place, qf::operand(a, p.src0BlkStride, p.src0RepStride),
              qf::operand(b, p.src1BlkStride, p.src1RepStride), qf::repeats<T, kSetMask>(mask, repeats, at),
              at);
}
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define QF_COMPARE_SCALAR(Name)                                                                   \
  template <class T, class Bits>                                                                  \
  void Name(const LocalTensor<Bits>& to, const LocalTensor<T>& a, qf::Same<T> b, CMPMODE mode,    \
            uint32_t count, QF_AT) {                                                              \
    qf::compare(mode, to.place, qf::operand(a), qf::scalar<T>(b), {count}, at);                   \
  }                                                                                               \
  template <class T, class Bits, bool kSetMask = true>                                            \
  void Name(const LocalTensor<Bits>& to, const LocalTensor<T>& a, qf::Same<T> b, CMPMODE mode,    \
            qf::GivenMask mask, uint8_t repeats, const UnaryRepeatParams& p, QF_AT) {             \
    qf::compare(mode, to.place, qf::operand(a, p.srcBlkStride, p.srcRepStride), qf::scalar<T>(b), \
                qf::repeats<T, kSetMask>(mask, repeats, at), at);                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)
QF_COMPARE_SCALAR(Compares)
QF_COMPARE_SCALAR(CompareScalar)
#undef QF_COMPARE_SCALAR

enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
template <class T, class Bits>
void Select(const LocalTensor<T>& to, const LocalTensor<Bits>& bits, const LocalTensor<T>& a,
            const LocalTensor<T>& b, SELMODE mode, uint32_t count, QF_AT) {
  qf::select(qf::operand(to), bits.place, mode == SELMODE::VSEL_CMPMASK_SPR, qf::operand(a), qf::operand(b),
             {count}, at);
}
template <class T, class Bits>
void Select(const LocalTensor<T>& to, const LocalTensor<Bits>& bits, const LocalTensor<T>& a, qf::Same<T> b,
            SELMODE, uint32_t count, QF_AT) {
  qf::select(qf::operand(to), bits.place, false, qf::operand(a), qf::scalar<T>(b), {count}, at);
}
template <class T, class Bits, bool kSetMask = true>
void Select(const LocalTensor<T>& to, const LocalTensor<Bits>& bits, const LocalTensor<T>& a,
            const LocalTensor<T>& b, SELMODE mode, qf::GivenMask mask, uint8_t repeats,
            const BinaryRepeatParams& p, QF_AT) {
  qf::select(qf::operand(to, p.dstBlkStride, p.dstRepStride), bits.place, mode == SELMODE::VSEL_CMPMASK_SPR,
             qf::operand(a, p.src0BlkStride, p.src0RepStride),
             qf::operand(b, p.src1BlkStride, p.src1RepStride), qf::repeats<T, kSetMask>(mask, repeats, at),
             at);
}
template <class T, class Bits, bool kSetMask = true>
void Select(const LocalTensor<T>& to, const LocalTensor<Bits>& bits, const LocalTensor<T>& a, qf::Same<T> b,
            SELMODE, qf::GivenMask mask, uint8_t repeats, const BinaryRepeatParams& p, QF_AT) {
  qf::select(qf::operand(to, p.dstBlkStride, p.dstRepStride), bits.place, false,
             qf::operand(a, p.src0BlkStride, p.src0RepStride), qf::scalar<T>(b),
             qf::repeats<T, kSetMask>(mask, repeats, at), at);
}

template <class T>
void ArithProgression(const LocalTensor<T>& to, qf::Same<T> first, qf::Same<T> step, int32_t count, QF_AT) {
  qf::progression(qf::operand(to), first, step, count, at);
}
template <class T>
void CreateVecIndex(const LocalTensor<T>& to, qf::Same<T> first, uint32_t count, QF_AT) {
  qf::progression(qf::operand(to), first, 1, count, at);
}

}  // namespace AscendC
