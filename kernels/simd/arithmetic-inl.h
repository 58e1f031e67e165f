// The arithmetic between decoding and encoding, on strips of float32.
#if defined(QUANTFUZZ_KERNELS_SIMD_ARITHMETIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_ARITHMETIC_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_ARITHMETIC_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_ARITHMETIC_INL_H
#endif

#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

HWY_INLINE VF divide(VF a, VF b) {
#if HWY_TARGET == HWY_EMU128
  // EMU128's Div gives 0 for a zero divisor, so divide lane by lane to get the IEEE result.
  for (std::size_t i = 0; i < lanes(); ++i) a.raw[i] /= b.raw[i];
  return a;
#else
  return hn::Div(a, b);
#endif
}

template <Arithmetic kArithmetic>
HWY_INLINE VF evaluate(VF x, VF scale, VF offset) {
  if constexpr (kArithmetic == Arithmetic::divide) {
    return hn::Add(flush_subnormal(divide(flush_subnormal(x), flush_subnormal(scale))), offset);
  } else if constexpr (kArithmetic == Arithmetic::multiply) {
    return hn::Add(hn::Mul(x, scale), offset);
  } else if constexpr (kArithmetic == Arithmetic::multiply_twice) {
    return hn::Add(hn::Mul(hn::Mul(x, scale), scale), offset);
  } else if constexpr (kArithmetic == Arithmetic::dequantize) {
    return hn::Mul(hn::Add(x, offset), scale);
  } else {
    // Rounding the sum to float32 and then to float16 equals rounding it once, because float32 has 2 * 11 + 2
    // significant bits, where float16 has 11. The product of two float16 values is exact in float32.
    return hn::Mul(from_half(to_half(hn::Add(x, offset))), scale);
  }
}

template <Arithmetic kArithmetic>
void compute_strip(const Strip& strip) {
  const auto [values, count, scale, offset, uniform] = strip;
  VF scales = floats(*scale);
  VF offsets = floats(*offset);
  for (std::size_t i = 0; i < count; i += lanes()) {
    if (!uniform) {
      scales = hn::LoadU(DF(), scale + i);
      offsets = hn::LoadU(DF(), offset + i);
    }
    hn::StoreU(evaluate<kArithmetic>(hn::LoadU(DF(), values + i), scales, offsets), DF(), values + i);
  }
}

inline void compute(Arithmetic arithmetic, const Strip& strip) {
  switch (arithmetic) {
    case Arithmetic::none: return;
    case Arithmetic::divide: return compute_strip<Arithmetic::divide>(strip);
    case Arithmetic::multiply_short:
    case Arithmetic::multiply: return compute_strip<Arithmetic::multiply>(strip);
    case Arithmetic::multiply_twice: return compute_strip<Arithmetic::multiply_twice>(strip);
    case Arithmetic::dequantize: return compute_strip<Arithmetic::dequantize>(strip);
    case Arithmetic::dequantize_half: return compute_strip<Arithmetic::dequantize_half>(strip);
  }
}

// hifloat8's hybrid rounding, for the binades where it differs from ties-away. The magnitude rounds up if the
// first 14 dropped bits are at least the low 14 bits of the fraction.
HWY_INLINE VF round_hybrid(VF v) {
  const VI bits = bits_of(v);
  const VI exponent = hn::Sub(hn::ShiftRight<23>(magnitude_bits(v)), ints(127));
  const VI size = hn::Abs(exponent);
  const VI fraction = hn::And(bits, ints(kFractionBits));
  const auto keeps_one = hn::Gt(size, ints(7));
  const auto keeps_none = hn::Gt(size, ints(15));
  const auto lowest = hn::Eq(exponent, ints(-23));

  const VI step =
      hn::IfThenElse(keeps_none, ints(1 << 23), hn::IfThenElse(keeps_one, ints(1 << 22), ints(1 << 21)));
  VI dropped = hn::IfThenElse(keeps_one, hn::ShiftRight<8>(fraction), hn::ShiftRight<7>(fraction));
  dropped = hn::And(hn::IfThenElse(keeps_none, hn::ShiftRight<9>(fraction), dropped), ints(0x3FFF));
  dropped = hn::IfThenElse(lowest, hn::Or(ints(0x2000), hn::ShiftRight<10>(fraction)), dropped);
  const auto stays = hn::Lt(dropped, hn::And(fraction, ints(0x3FFF)));

  const VI truncated = hn::And(bits, hn::Neg(step));
  const VI rounded = hn::IfThenElse(stays, hn::IfThenZeroElse(lowest, truncated), hn::Add(truncated, step));
  const auto in_range = hn::And(hn::Gt(exponent, ints(-24)), hn::Lt(exponent, ints(16)));
  return from_bits(hn::IfThenElse(hn::And(in_range, hn::Gt(size, ints(3))), rounded, bits));
}

template <Adjustment kAdjustment>
HWY_INLINE VF adjusted(VF v) {
  if constexpr (kAdjustment == Adjustment::hybrid) {
    return round_hybrid(v);
  } else if constexpr (kAdjustment == Adjustment::zero_infinite) {
    return from_bits(hn::IfThenElseZero(hn::Lt(magnitude_bits(v), ints(kExponentBits)), bits_of(v)));
  } else if constexpr (kAdjustment == Adjustment::square) {
    return hn::Mul(v, v);
  } else if constexpr (kAdjustment == Adjustment::floor) {
    return hn::Floor(v);
  } else if constexpr (kAdjustment == Adjustment::ceil) {
    return hn::Ceil(v);
  } else {
    return hn::Trunc(v);
  }
}

template <Adjustment kAdjustment>
void adjust_strip(float* values, std::size_t count) {
  for (std::size_t i = 0; i < count; i += lanes()) {
    hn::StoreU(adjusted<kAdjustment>(hn::LoadU(DF(), values + i)), DF(), values + i);
  }
}

inline void adjust(Adjustment adjustment, float* values, std::size_t count) {
  switch (adjustment) {
    case Adjustment::none: return;
    case Adjustment::floor: return adjust_strip<Adjustment::floor>(values, count);
    case Adjustment::ceil: return adjust_strip<Adjustment::ceil>(values, count);
    case Adjustment::trunc: return adjust_strip<Adjustment::trunc>(values, count);
    case Adjustment::hybrid: return adjust_strip<Adjustment::hybrid>(values, count);
    case Adjustment::zero_infinite: return adjust_strip<Adjustment::zero_infinite>(values, count);
    case Adjustment::square: return adjust_strip<Adjustment::square>(values, count);
  }
}

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
