// The register API's arithmetic, casts, comparisons, reductions and shuffles.
#pragma once

#include "registers.h"

namespace AscendC::Reg {

using AscendC::ReduceType;
enum class PairReduce : uint8_t { SUM };
enum class IndexOrder : uint8_t { INCREASE_ORDER, DECREASE_ORDER };

namespace detail {

template <class T, class Scalar>
qf::Register splat(Scalar value) {
  qf::Register all;
  qf::splat(all, qf::stored_bits(static_cast<T>(value)), sizeof(T));
  return all;
}

constexpr bool merges(MaskMergeMode mode) { return mode == MaskMergeMode::MERGING; }
template <class Mode>
constexpr bool merges(const Mode* mode) {
  return merges(mode->mrgMode);
}
constexpr qf::Op chosen(qf::Op op, MaskMergeMode) { return op; }
template <class Mode>
constexpr qf::Op chosen(qf::Op op, const Mode* mode) {
  return qf::with_algorithm(op, mode->algo);
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define QF_UNARY(Name, op)                                                                                \
  template <class T = DefaultType, auto kMode = MaskMergeMode::ZEROING, class R, class E = Element<T, R>> \
  void Name(R& to, const qf::Same<R>& a, const MaskReg& mask, QF_AT) {                                    \
    qf::compute(detail::chosen(qf::Op::op, kMode), qf::type_of<E>, to, a, a, mask, detail::merges(kMode), \
                at);                                                                                      \
  }
#define QF_BINARY(Name, op)                                                                               \
  template <class T = DefaultType, auto kMode = MaskMergeMode::ZEROING, class R, class E = Element<T, R>> \
  void Name(R& to, const qf::Same<R>& a, const qf::Same<R>& b, const MaskReg& mask, QF_AT) {              \
    qf::compute(detail::chosen(qf::Op::op, kMode), qf::type_of<E>, to, a, b, mask, detail::merges(kMode), \
                at);                                                                                      \
  }
#define QF_WITH_SCALAR(Name, op)                                                                          \
  template <class T = DefaultType, class Scalar, MaskMergeMode kMode = MaskMergeMode::ZEROING, class R>   \
  void Name(R& to, const qf::Same<R>& a, Scalar b, const MaskReg& mask, QF_AT) {                          \
    using E = Element<T, R>;                                                                              \
    qf::compute(qf::Op::op, qf::type_of<E>, to, a, detail::splat<E>(b), mask, detail::merges(kMode), at); \
  }
#define QF_SHIFT(Name, op)                                                                            \
  template <class T = DefaultType, class = DefaultType, MaskMergeMode kMode = MaskMergeMode::ZEROING, \
            class R, class Counts>                                                                    \
  void Name(R& to, const qf::Same<R>& a, const RegTensor<Counts>& b, const MaskReg& mask, QF_AT) {    \
    qf::compute(qf::Op::op, qf::type_of<Element<T, R>>, to, a, b, mask, detail::merges(kMode), at);   \
  }
#define QF_COMPARE_SCALAR(Name)                                                                   \
  template <class T = DefaultType, CMPMODE kMode = CMPMODE::EQ, class R, class Scalar>            \
  void Name(MaskReg& to, const R& a, Scalar b, const MaskReg& mask) {                             \
    qf::compare(kMode, qf::type_of<Element<T, R>>, to, a, detail::splat<Element<T, R>>(b), mask); \
  }
#define QF_REDUCE(Name, op, group)                                                         \
  template <class T = DefaultType, MaskMergeMode = MaskMergeMode::ZEROING, class R>        \
  void Name(R& to, const qf::Same<R>& a, const MaskReg& mask, QF_AT) {                     \
    qf::reduce(qf::Op::op, qf::Group::group, qf::type_of<Element<T, R>>, to, a, mask, at); \
  }
#define QF_REDUCE_BY_TYPE(Name, group)                                                           \
  template <ReduceType kType = ReduceType::SUM, class T = DefaultType, class = DefaultType,      \
            MaskMergeMode = MaskMergeMode::ZEROING, class R>                                     \
  void Name(R& to, const qf::Same<R>& a, const MaskReg& mask, QF_AT) {                           \
    qf::reduce(qf::op_of(kType), qf::Group::group, qf::type_of<Element<T, R>>, to, a, mask, at); \
  }
// NOLINTEND(bugprone-macro-parentheses)
QF_UNARY(Abs, abs)
QF_UNARY(Neg, neg)
QF_UNARY(Relu, relu)
QF_UNARY(Exp, exp)
QF_UNARY(Ln, ln)
QF_UNARY(Log, ln)
QF_UNARY(Sqrt, sqrt)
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
QF_BINARY(AbsSub, abs_sub)
QF_BINARY(FusedAbsSub, abs_sub)
QF_BINARY(ExpSub, exp_sub)
QF_BINARY(FusedExpSub, exp_sub)
QF_BINARY(MulAddDst, mul_add_dst)
QF_BINARY(Mula, mul_add_dst)
QF_BINARY(MulDstAdd, mul_dst_add)
QF_BINARY(FusedMulDstAdd, mul_dst_add)
QF_WITH_SCALAR(Adds, add)
QF_WITH_SCALAR(Muls, mul)
QF_WITH_SCALAR(Maxs, max)
QF_WITH_SCALAR(Mins, min)
QF_WITH_SCALAR(ShiftLefts, shift_left)
QF_WITH_SCALAR(ShiftRights, shift_right)
QF_WITH_SCALAR(LeakyRelu, leaky_relu)
QF_WITH_SCALAR(Axpy, mul_add_dst)
QF_SHIFT(ShiftLeft, shift_left)
QF_SHIFT(ShiftRight, shift_right)
QF_COMPARE_SCALAR(Compares)
QF_COMPARE_SCALAR(CompareScalar)
QF_REDUCE(ReduceMax, max, repeat)
QF_REDUCE(ReduceMin, min, repeat)
QF_REDUCE(ReduceSum, add, repeat)
QF_REDUCE(ReduceMaxWithDataBlock, max, block)
QF_REDUCE(ReduceMinWithDataBlock, min, block)
QF_REDUCE(ReduceSumWithDataBlock, add, block)
QF_REDUCE(PairReduceSum, add, pair)
QF_REDUCE_BY_TYPE(Reduce, repeat)
QF_REDUCE_BY_TYPE(ReduceDataBlock, block)
#undef QF_UNARY
#undef QF_BINARY
#undef QF_WITH_SCALAR
#undef QF_SHIFT
#undef QF_COMPARE_SCALAR
#undef QF_REDUCE
#undef QF_REDUCE_BY_TYPE

template <PairReduce = PairReduce::SUM, class T = DefaultType, MaskMergeMode = MaskMergeMode::ZEROING,
          class R>
void PairReduceElem(R& to, const R& a, const MaskReg& mask, QF_AT) {
  PairReduceSum<T>(to, a, mask, at);
}

template <class T = DefaultType, MaskMergeMode kMode = MaskMergeMode::MERGING, class R,
          class E = Element<T, R>>
void Move(R& to, const qf::Same<R>& a, const MaskReg& mask, QF_AT) {
  qf::compute(qf::Op::move, qf::type_of<E>, to, a, a, mask, detail::merges(kMode), at);
}
template <class T = DefaultType, class R, class = Element<T, R>>
void Move(R& to, const qf::Same<R>& a) {
  to = a;
}
template <class T = DefaultType, MaskMergeMode kMode = MaskMergeMode::MERGING, class R, class = Element<T, R>>
void Copy(R& to, const qf::Same<R>& a, const MaskReg& mask, QF_AT) {
  Move<T, kMode>(to, a, mask, at);
}
template <class T = DefaultType, class R, class = Element<T, R>>
void Copy(R& to, const qf::Same<R>& a) {
  to = a;
}

template <class T = DefaultType, class Scalar, class R, class E = Element<T, R>>
void Duplicate(R& to, Scalar value) {
  qf::splat(to, qf::stored_bits(static_cast<E>(value)), sizeof(E));
}
template <class T = DefaultType, MaskMergeMode kMode = MaskMergeMode::ZEROING, class Scalar, class R,
          std::enable_if_t<!std::is_base_of_v<qf::Register, Scalar>, int> = 0>
void Duplicate(R& to, Scalar value, const MaskReg& mask, QF_AT) {
  R all;
  Duplicate<T>(all, value);
  Move<T, kMode>(to, all, mask, at);
}
template <class T = DefaultType, HighLowPart kPart = HighLowPart::LOWEST,
          MaskMergeMode kMode = MaskMergeMode::ZEROING, class R>
void Duplicate(R& to, const R& from, const MaskReg& mask, QF_AT) {
  R all;
  qf::splat(all, from, sizeof(Element<T, R>), kPart == HighLowPart::HIGHEST);
  Move<T, kMode>(to, all, mask, at);
}

template <class T = DefaultType, IndexOrder kOrder = IndexOrder::INCREASE_ORDER, class Scalar, class R>
void Arange(R& to, Scalar lowest) {
  using E = Element<T, R>;
  const double last = static_cast<int>(VECTOR_REG_WIDTH / sizeof(E)) - 1;
  const bool rises = kOrder == IndexOrder::INCREASE_ORDER;
  qf::arange(to, qf::type_of<E>, static_cast<double>(lowest) + (rises ? 0 : last), rises ? 1 : -1);
}

template <class To = DefaultType, class From = DefaultType, const CastTrait& kTrait, class R, class S>
void Cast(R& to, const S& from, const MaskReg& mask, QF_AT) {
  const qf::CastMode mode = {
      kTrait.layoutMode == RegLayout::UNKNOWN ? 0 : static_cast<int>(kTrait.layoutMode),
      kTrait.satMode == SatMode::SAT ? qf::Saturation::on : qf::Saturation::off,
      qf::round_of(kTrait.roundMode), detail::merges(kTrait.mrgMode)};
  qf::cast(qf::type_of<Element<To, R>>, to, qf::type_of<Element<From, S>>, from, mode, mask, at);
}

template <class T = DefaultType, RoundMode kRound = RoundMode::CAST_NONE,
          MaskMergeMode = MaskMergeMode::ZEROING, class R>
void Truncate(R& to, const R& from, const MaskReg& mask, QF_AT) {
  qf::round_to_whole(qf::type_of<Element<T, R>>, to, from, qf::round_of(kRound), mask, at);
}

template <class T = DefaultType, CMPMODE kMode = CMPMODE::EQ, class R>
void Compare(MaskReg& to, const R& a, const R& b, const MaskReg& mask) {
  qf::compare(kMode, qf::type_of<Element<T, R>>, to, a, b, mask);
}

template <class T = DefaultType, class R, class E = Element<T, R>>
void Select(R& to, const qf::Same<R>& a, const qf::Same<R>& b, const MaskReg& mask) {
  qf::select(sizeof(E), to, a, b, mask);
}

template <class T = DefaultType, class = DefaultType, class R, class Index, class E = Element<T, R>>
void Gather(R& to, const qf::Same<R>& from, const RegTensor<Index>& index) {
  qf::permute(sizeof(E), to, from, index);
}
// The mode that counts the lanes in a special register is not modelled.
enum class GatherMaskMode : uint8_t { NO_STORE_REG };
template <class T = DefaultType, GatherMaskMode = GatherMaskMode::NO_STORE_REG, class R,
          class E = Element<T, R>>
void Squeeze(R& to, const qf::Same<R>& from, const MaskReg& mask) {
  qf::squeeze(sizeof(E), to, from, mask);
}
template <class T = DefaultType, GatherMaskMode = GatherMaskMode::NO_STORE_REG, class R,
          class = Element<T, R>>
void GatherMask(R& to, const qf::Same<R>& from, const MaskReg& mask) {
  Squeeze<T>(to, from, mask);
}

template <class To = DefaultType, class From = DefaultType, HighLowPart kPart = HighLowPart::LOWEST, class R,
          class S, class E = Element<To, R>>
void Pack(R& to, const S& from) {
  qf::pack(to.data, from.data, sizeof(E), kPart == HighLowPart::HIGHEST);
  qf::pack(to.undefined, from.undefined, sizeof(E), kPart == HighLowPart::HIGHEST);
}
template <class To = DefaultType, class From = DefaultType, HighLowPart kPart = HighLowPart::LOWEST, class R,
          class S, class E = Element<From, S>>
void UnPack(R& to, const S& from) {
  qf::unpack(to.data, from.data, sizeof(E), kPart == HighLowPart::HIGHEST, std::is_signed_v<E>);
  qf::unpack(to.undefined, from.undefined, sizeof(E), kPart == HighLowPart::HIGHEST, std::is_signed_v<E>);
}
template <class T = DefaultType, class R, class E = Element<T, R>>
void Interleave(R& low, R& high, const R& a, const R& b) {
  qf::interleave(low.data, high.data, a.data, b.data, sizeof(E));
  qf::interleave(low.undefined, high.undefined, a.undefined, b.undefined, sizeof(E));
}
template <class T = DefaultType, class R, class E = Element<T, R>>
void DeInterleave(R& even, R& odd, const R& a, const R& b) {
  qf::deinterleave(even.data, odd.data, a.data, b.data, sizeof(E));
  qf::deinterleave(even.undefined, odd.undefined, a.undefined, b.undefined, sizeof(E));
}

}  // namespace AscendC::Reg
