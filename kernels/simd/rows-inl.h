// Work on runs of any length: masked tails, streaming, repeated parameters and row maxima.
#if defined(QUANTFUZZ_KERNELS_SIMD_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_ROWS_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_ROWS_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_ROWS_INL_H
#endif

#include <algorithm>

#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

inline void load_tail(const std::byte* from, std::size_t size, std::byte* buffer, std::size_t padded) {
  const std::size_t n = hn::Lanes(DU8());
  std::size_t i = 0;
  for (; i < size; i += n) {
    store(hn::LoadN(DU8(), reinterpret_cast<const std::uint8_t*>(from + i), size - i), DU8(), buffer + i);
  }
  for (; i < padded; i += n) store(hn::Zero(DU8()), DU8(), buffer + i);
}

inline void store_tail(const std::byte* buffer, std::size_t size, std::byte* to) {
  for (std::size_t i = 0; i < size; i += hn::Lanes(DU8())) {
    hn::StoreN(load(DU8(), buffer + i), DU8(), reinterpret_cast<std::uint8_t*>(to + i), size - i);
  }
}

inline void stream(const std::byte* from, std::size_t size, std::byte* to) {
  const hn::CappedTag<std::uint8_t, 64> d;
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) store_all(d, to + i, true, load(d, from + i));
}

inline void repeat(const float* from, std::size_t first_run, std::size_t run, std::size_t count, float* to) {
  for (std::size_t begin = 0, length = first_run; begin < count; length = run) {
    const std::size_t end = begin + std::min(length, count - begin);
    const VF value = floats(*from++);
    for (std::size_t i = begin; i < end; i += lanes()) hn::StoreU(value, DF(), to + i);
    begin = end;
  }
}

// With the sign bit cleared, floats compare as their bits do as integers, with NaN above Inf.
template <typename Bits>
HWY_INLINE Bits largest_magnitude(const Bits* row, std::size_t count) {
  const hn::ScalableTag<Bits> d;
  const std::size_t n = hn::Lanes(d);
  const auto mask = hn::Set(d, hwy::LimitsMax<Bits>());
  if (count < n) return hn::ReduceMax(d, hn::And(hn::LoadN(d, row, count), mask));
  auto even = hn::And(hn::LoadU(d, row + count - n), mask);  // The tail overlaps the body.
  auto odd = even;
  std::size_t i = 0;
  HWY_UNROLL(2)
  for (; i + 2 * n <= count; i += 2 * n) {
    even = hn::Max(even, hn::And(hn::LoadU(d, row + i), mask));
    odd = hn::Max(odd, hn::And(hn::LoadU(d, row + i + n), mask));
  }
  if (i + n <= count) even = hn::Max(even, hn::And(hn::LoadU(d, row + i), mask));
  return hn::ReduceMax(d, hn::Max(even, odd));
}

inline void update_maxima(DType dtype, const std::byte* x, std::size_t rows, std::size_t columns,
                          std::size_t stride, float* maxima) {
  for (std::size_t row = 0; row < rows; ++row) {
    std::int32_t bits = 0;
    if (dtype == DType::float32) {
      bits = largest_magnitude(reinterpret_cast<const std::int32_t*>(x) + row * stride, columns);
    } else {
      const std::int16_t code =
          largest_magnitude(reinterpret_cast<const std::int16_t*>(x) + row * stride, columns);
      bits = dtype == DType::bfloat16
                 ? code << 16
                 : hn::GetLane(bits_of(from_half(hn::Set(Narrow<std::uint16_t>(), code))));
    }
    maxima[row] = hwy::BitCastScalar<float>(std::max(bits, hwy::BitCastScalar<std::int32_t>(maxima[row])));
  }
}

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
