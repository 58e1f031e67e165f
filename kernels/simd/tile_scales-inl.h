// The extents of tiles, and the scales and offsets that follow from them. Magnitudes are compared by their
// bits, as integers, which puts NaN above Inf on every target.
#if defined(QUANTFUZZ_KERNELS_SIMD_TILE_SCALES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_TILE_SCALES_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_TILE_SCALES_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_TILE_SCALES_INL_H
#endif

#include <algorithm>

#include "kernels/simd/tile_arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

HWY_INLINE VI load_bits(const float* from) { return bits_of(hn::LoadU(DF(), from)); }

inline void update_extents(const float* values, std::size_t count, float* above, float* below) {
  for (std::size_t i = 0; i < count; i += lanes()) {
    // A float with its sign bit set is a negative integer, so it never raises a magnitude.
    const VI bits = hn::IfThenElseZero(hn::FirstN(DI(), count - i), load_bits(values + i));
    const VI negated = hn::Xor(bits, ints(~kMagnitudeBits));
    hn::StoreU(from_bits(hn::Max(load_bits(above + i), bits)), DF(), above + i);
    hn::StoreU(from_bits(hn::Max(load_bits(below + i), negated)), DF(), below + i);
  }
}

// Gives each group a lane, for groups too short to fill a vector each.
inline void reduce_short_groups(const float* from, std::size_t count, std::size_t width, float* to) {
  // Indices past the end repeat the last element, which changes no group's maximum.
  const VI last = ints(static_cast<std::int32_t>(count - 1));
  for (std::size_t group = 0; group * width < count; group += lanes()) {
    VI index = hn::Mul(hn::Iota(DI(), group), ints(static_cast<std::int32_t>(width)));
    VI largest = ints(0);
    for (std::size_t i = 0; i < width; ++i, index = hn::Add(index, ints(1))) {
      largest = hn::Max(largest, bits_of(hn::GatherIndex(DF(), from, hn::Min(index, last))));
    }
    hn::StoreU(from_bits(largest), DF(), to + group);
  }
}

inline void reduce_magnitudes(const float* from, std::size_t count, std::size_t width, float* to) {
  if (width < lanes()) return reduce_short_groups(from, count, width, to);
  for (std::size_t begin = 0; begin < count; begin += width) {
    const std::size_t end = std::min(begin + width, count);
    VI largest = ints(0);
    for (std::size_t i = begin; i < end; i += lanes()) {
      largest = hn::Max(largest, hn::IfThenElseZero(hn::FirstN(DI(), end - i), load_bits(from + i)));
    }
    *to++ = hwy::BitCastScalar<float>(hn::ReduceMax(DI(), largest));
  }
}

HWY_INLINE VI finite_mx_scale_code(VI amax, float highest) {
  const std::int32_t emax = (hwy::BitCastScalar<std::int32_t>(highest) >> 23) - 127;
  return hn::Max(hn::Sub(hn::ShiftRight<23>(amax), ints(emax)), ints(0));
}

HWY_INLINE VF mx_scale_code(VI amax, float highest) {
  const auto is_nan = hn::Gt(amax, ints(kExponentBits));
  return hn::ConvertTo(DF(), hn::IfThenElse(is_nan, ints(255), finite_mx_scale_code(amax, highest)));
}

// The floor raises the size and keeps the sign, which a negative global scale gives.
HWY_INLINE VF nvfp4_scale(VF ratio, float global_scale) {
  const VF scale = divide(ratio, floats(global_scale));
  return hn::CopySignToAbs(from_bits(hn::Max(magnitude_bits(scale), ints(power_bits(-6)))), scale);
}

// L - rne(min / scale), clamped to the codes, where min is -below. NaN gives 0.
HWY_INLINE VF zero_point(VF below, VF scale, const ScaleRule& rule) {
  const VF steps = divide(below, scale);
  const VF point = hn::Min(hn::Add(floats(rule.lowest), small_integer(steps)), floats(rule.highest));
  return hn::IfThenZeroElse(hn::IsNaN(steps), point);
}

inline void find_scales(const ScaleRule& rule, std::size_t count, float* above, float* below) {
  for (std::size_t i = 0; i < count; i += lanes()) {
    const VF up = hn::LoadU(DF(), above + i);
    const VF down = hn::LoadU(DF(), below + i);
    const VI amax = hn::Max(bits_of(up), bits_of(down));
    VF scale = up;
    switch (rule.kind) {
      case ScaleRule::Kind::symmetric: scale = divide(from_bits(amax), floats(rule.highest)); break;
      case ScaleRule::Kind::mx: scale = mx_scale_code(amax, rule.highest); break;
      case ScaleRule::Kind::nvfp4:
        scale = nvfp4_scale(divide(from_bits(amax), floats(rule.highest)), rule.global_scale);
        break;
      case ScaleRule::Kind::zero_point:
        scale = divide(hn::Add(up, down), floats(rule.highest - rule.lowest));
        hn::StoreU(zero_point(down, scale, rule), DF(), below + i);
        break;
    }
    hn::StoreU(scale, DF(), above + i);
  }
}

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
