// Kernels that take a float to a byte or nibble in registers, without dividing and without guarding against
// special values. They notice each block where that could change a bit, and hand it to FusedWork::redo.
#if defined(QUANTFUZZ_KERNELS_SIMD_FUSED_QUANTIZE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_FUSED_QUANTIZE_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_FUSED_QUANTIZE_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_FUSED_QUANTIZE_INL_H
#endif

#include <limits>

#include "kernels/simd/decode-inl.h"
#include "kernels/simd/encode-inl.h"
#include "kernels/simd/float8_table-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

#if QUANTFUZZ_FUSED

// With a scale in this range, whatever div() would flush is far too small to move a code.
HWY_INLINE hn::Mask<DF> is_ordinary(VF scale) {
  return hn::And(hn::Ge(scale, floats(0x1p-40F)), hn::Le(scale, floats(0x1p40F)));
}

template <class Source>
HWY_INLINE VF read_at(const std::byte* x, std::size_t position) {
  return Source::read(x + position * (Source::kBits / 8));
}

template <class Source>
HWY_INLINE void prefetch_block(const std::byte* x, std::size_t position, std::size_t distance) {
  for (std::size_t i = 0; i < lanes() * Source::kBits / 2; i += 64) {
    prefetch(x, position * (Source::kBits / 8) + distance + i);
  }
}

// Estimates x / scale + offset + 1/2 in 16.16 fixed point with one multiply-add, so that the upper half is
// the code. For an offset and a result within 256 of zero, the estimate and the contract's two rounded steps
// differ by at most 6 in the last place: 2 from the reciprocal, 1 each from the bias, the multiply-add and
// the true quotient, and 1/2 each from the true sum and the conversion. Larger results saturate either way.
// So the code is certain unless the estimate lies within kMargin of a tie.
struct FixedPointQuotient {
  static constexpr int kMargin = 8;

  static HWY_INLINE void prepare(VF scale, VF offset, VF& reciprocal, VF& bias) {
    const auto usable = hn::And(is_ordinary(hn::Abs(scale)), hn::Le(hn::Abs(offset), floats(256)));
    reciprocal = hn::IfThenElseZero(usable, hn::Div(floats(0x1p16F), scale));
    // Other parameters make every estimate overflow.
    bias = hn::IfThenElse(usable, hn::MulAdd(offset, floats(0x1p16F), floats(0x1p15F + kMargin)),
                          floats(-0x1p40F));
  }

  static HWY_INLINE bool near_a_tie(VI a, VI b, VI c, VI d) {
    const auto least = hn::Min(hn::Min(hn::BitCast(DU16(), a), hn::BitCast(DU16(), b)),
                               hn::Min(hn::BitCast(DU16(), c), hn::BitCast(DU16(), d)));
    const VI beyond_margin = hn::And(hn::BitCast(DI(), least), ints(0x10000 - 2 * kMargin));
    return !hn::AllFalse(DI(), hn::Eq(beyond_margin, ints(0)));
  }
};

// The correctly rounded quotient from the rounded reciprocal and one correction by the remainder (Markstein's
// method). tests/kernels/division_test.cpp tries every pair of significands that could go wrong. An infinite
// quotient comes out as NaN.
struct CorrectedQuotient {
  static HWY_INLINE void prepare(VF scale, VF offset, VF& reciprocal, VF& bias) {
    // Beside a tiny offset, a flushed quotient decides the sign of a zero. So does a negative scale here.
    const auto harmless = hn::Or(hn::Ge(hn::Abs(offset), floats(0x1p-30F)), hn::Eq(offset, floats(0)));
    reciprocal = hn::IfThenElse(hn::And(is_ordinary(scale), harmless), hn::Div(floats(1), scale),
                                floats(std::numeric_limits<float>::quiet_NaN()));
    bias = offset;
  }

  static HWY_INLINE VF of(VF x, VF scale, VF reciprocal) {
    const VF estimate = hn::Mul(x, reciprocal);
    return hn::NegMulAdd(hn::MulSub(estimate, scale, x), reciprocal, estimate);
  }
};

template <class Quotient>
void prepare_positions(const float* scale, const float* offset, std::size_t count, float* reciprocals,
                       float* biases) {
  for (std::size_t i = 0; i < count; i += lanes()) {
    VF reciprocal;
    VF bias;
    Quotient::prepare(hn::LoadU(DF(), scale + i), hn::LoadU(DF(), offset + i), reciprocal, bias);
    hn::StoreU(reciprocal, DF(), reciprocals + i);
    hn::StoreU(bias, DF(), biases + i);
  }
}

// Whether a conversion may have met NaN or overflowed, seen after a pack. A true value as large only costs a
// needless redo.
HWY_INLINE bool may_have_overflowed(VI16 first, VI16 second) {
  VI16 least = hn::Min(first, second);
  if constexpr (!kX86) least = hn::Min(least, hn::Not(hn::Max(first, second)));
  return !hn::AllFalse(DI16(), hn::Eq(least, hn::Set(DI16(), -0x8000)));
}

template <class Source, Arithmetic kArithmetic, bool kPerRun>
HWY_INLINE VI exact_integer(const FusedWork& work, const std::byte* x, std::size_t block, std::size_t lane,
                            VF scale, VF offset) {
  const VF value = read_at<Source>(x, block + lane);
  scale = parameter<kPerRun>(scale, work.scale, block + lane);
  offset = parameter<kPerRun>(offset, work.offset, (block & work.offset_mask) + lane);
  if constexpr (kArithmetic == Arithmetic::multiply_short)
    return convert_nearest(hn::MulAdd(value, scale, offset));
  const VF scaled = kArithmetic == Arithmetic::divide ? hn::Div(value, scale) : hn::Mul(value, scale);
  return convert_nearest(hn::Add(scaled, offset));
}

template <class Source, bool kPerRun>
HWY_INLINE VI estimated_integer(const FusedWork& work, const std::byte* x, std::size_t i, VF reciprocal,
                                VF bias) {
  return convert_nearest(hn::MulAdd(read_at<Source>(x, i), parameter<kPerRun>(reciprocal, work.reciprocal, i),
                                    parameter<kPerRun>(bias, work.bias, i)));
}

// One kernel serves int8, uint8 and int4: a branch that always goes the same way is cheaper than their code.
HWY_INLINE void store_integers(VI16 first, VI16 second, DType dtype, std::byte* y, std::size_t i,
                               bool stream) {
  if (dtype == DType::int8) {
    store(ToInt8::clamped_codes(first, second), DU8(), y + i, stream);
  } else if (dtype == DType::int4) {
    store(pair_nibbles(ToInt4::clamped_codes(first, second)), HalfOfBytes(), y + i / 2, stream);
  } else {
    store(ToUInt8::clamped_codes(first, second), DU8(), y + i, stream);
  }
}

template <class Source, Arithmetic kArithmetic, bool kPerRun>
void quantize_to_integers(const FusedWork& shared) {
  const FusedWork work = shared;  // A copy that no store can alias stays in registers.
  const std::size_t n = lanes();
  for (std::size_t run = 0; run < work.runs; ++run) {
    const std::byte* const x = work.x + run * work.x_stride;
    std::byte* const y = work.y + run * work.y_stride;
    const VF scale = floats(kPerRun ? work.scale[run] : 1);
    const VF offset = floats(kPerRun ? work.offset[run] : 0);
    VF reciprocal = scale;
    VF bias = offset;
    if constexpr (kArithmetic == Arithmetic::divide)
      FixedPointQuotient::prepare(scale, offset, reciprocal, bias);

    for (std::size_t i = 0; i < work.length; i += 4 * n) {
      prefetch_block<Source>(x, i, work.prefetch);
      if constexpr (kArithmetic == Arithmetic::divide) {
        constexpr auto estimate = estimated_integer<Source, kPerRun>;
        const VI a = estimate(work, x, i, reciprocal, bias);
        const VI b = estimate(work, x, i + n, reciprocal, bias);
        const VI c = estimate(work, x, i + 2 * n, reciprocal, bias);
        const VI d = estimate(work, x, i + 3 * n, reciprocal, bias);
        const VI16 first = pack(DI16(), hn::ShiftRight<16>(a), hn::ShiftRight<16>(b));
        const VI16 second = pack(DI16(), hn::ShiftRight<16>(c), hn::ShiftRight<16>(d));
        if (HWY_LIKELY(!FixedPointQuotient::near_a_tie(a, b, c, d))) {
          store_integers(first, second, work.y_dtype, y, i, work.stream);
          continue;
        }
        if (HWY_UNLIKELY(may_have_overflowed(first, second))) {  // An overflow looks like a tie too.
          work.redo(shared, run, i);
          continue;
        }
      }
      constexpr auto exact = exact_integer<Source, kArithmetic, kPerRun>;
      const VI16 first =
          pack(DI16(), exact(work, x, i, 0, scale, offset), exact(work, x, i, n, scale, offset));
      const VI16 second =
          pack(DI16(), exact(work, x, i, 2 * n, scale, offset), exact(work, x, i, 3 * n, scale, offset));
      if (HWY_UNLIKELY(may_have_overflowed(first, second))) {
        work.redo(shared, run, i);
      } else {
        store_integers(first, second, work.y_dtype, y, i, work.stream);
      }
    }
  }
}

template <class Source, Arithmetic kArithmetic, bool kPerRun>
HWY_INLINE VF scaled_value(const FusedWork& work, const std::byte* x, std::size_t i, VF scale, VF reciprocal,
                           VF offset) {
  const VF value = read_at<Source>(x, i);
  scale = parameter<kPerRun>(scale, work.scale, i);
  offset = parameter<kPerRun>(offset, work.offset, i);
  if constexpr (kArithmetic == Arithmetic::divide) {
    return hn::Add(CorrectedQuotient::of(value, scale, parameter<kPerRun>(reciprocal, work.reciprocal, i)),
                   offset);
  } else {
    return hn::Add(hn::Mul(value, scale), offset);
  }
}

// Saturates. per_token_quant's plain casts may use it too: with an ordinary scale none of its values
// overflows.
template <class Source, Arithmetic kArithmetic, class Numbers, bool kPerRun>
HWY_NOINLINE void float8_from_floats(const FusedWork& shared, std::size_t run, std::size_t begin,
                                     std::size_t end) {
  const FusedWork work = shared;
  const std::size_t n = lanes();
  // A negative quotient that div() flushes, plus an offset of +0, is +0. Without the flush its code is -0.
  const bool doubts_negative_zero = kArithmetic == Arithmetic::divide && work.has_offset;
  const std::byte* const x = work.x + run * work.x_stride;
  std::byte* const y = work.y + run * work.y_stride;
  const VF scale = floats(kPerRun ? work.scale[run] : 1);
  VF offset = floats(kPerRun ? work.offset[run] : 0);
  VF reciprocal = scale;
  if constexpr (kArithmetic == Arithmetic::divide)
    CorrectedQuotient::prepare(scale, offset, reciprocal, offset);

  for (std::size_t i = begin; i < end; i += 4 * n) {
    prefetch_block<Source>(x, i, work.prefetch);
    constexpr auto value = scaled_value<Source, kArithmetic, kPerRun>;
    const VF a = value(work, x, i, scale, reciprocal, offset);
    const VF b = value(work, x, i + n, scale, reciprocal, offset);
    const VF c = value(work, x, i + 2 * n, scale, reciprocal, offset);
    const VF d = value(work, x, i + 3 * n, scale, reciprocal, offset);
    const VI8 codes = Numbers::codes(a, b, c, d);
    if (HWY_UNLIKELY(!hn::AllFalse(DF(), hn::Or(hn::IsEitherNaN(a, b), hn::IsEitherNaN(c, d))) ||
                     (doubts_negative_zero && !hn::AllFalse(DI8(), hn::Eq(codes, bytes(0x80)))))) {
      work.redo(shared, run, i);
    } else {
      store(in_order(codes), DU8(), y + i, work.stream);
    }
  }
}

// Casts as much of a run as is quicker by table, and returns how much that was.
template <class Source, Arithmetic kArithmetic, class Numbers>
HWY_INLINE std::size_t float8_by_table(const FusedWork& shared, std::size_t run) {
  const FusedWork work = shared;
  Float8Table<Source, Numbers> table;
  if (work.has_offset || work.length < table.kMinLength ||
      !hn::AllTrue(DF(), is_ordinary(floats(work.scale[run]))))
    return 0;
  table.template build<kArithmetic>(work.scale[run]);
  if (!table.covers_anything()) return 0;

  const std::byte* const x = work.x + run * work.x_stride;
  std::byte* const y = work.y + run * work.y_stride;
  const std::size_t block = 4 * lanes();
  std::size_t misses = 0;
  for (std::size_t i = 0; i < work.length; i += block) {
    prefetch_block<Source>(x, i, work.prefetch);
    if (VU8 codes; table.try_cast(x + 2 * i, codes)) {
      store(codes, DU8(), y + i, work.stream);
      continue;
    }
    // With many results that are subnormal or saturate, the misses cost more than the table saves.
    if (++misses > 16 + i / block / 8) return i;
    float8_from_floats<Source, kArithmetic, Numbers, true>(shared, run, i, i + block);
  }
  return work.length;
}

template <class Source, Arithmetic kArithmetic, class Numbers, bool kPerRun>
void quantize_to_float8(const FusedWork& work) {
  for (std::size_t run = 0; run < work.runs; ++run) {
    std::size_t done = 0;
    if constexpr (kPerRun && Source::kBits == 16 && requires { Numbers::kMantissaBits; }) {
      done = float8_by_table<Source, kArithmetic, Numbers>(work, run);
    }
    if (done < work.length)
      float8_from_floats<Source, kArithmetic, Numbers, kPerRun>(work, run, done, work.length);
  }
}

template <class Source, Arithmetic kArithmetic, class Numbers>
FusedKernel float8_kernel() {
  return {quantize_to_float8<Source, kArithmetic, Numbers, true>,
          quantize_to_float8<Source, kArithmetic, Numbers, false>,
          kArithmetic == Arithmetic::divide ? prepare_positions<CorrectedQuotient> : nullptr};
}

template <class Source, Arithmetic kArithmetic>
FusedKernel fused_quantizer_from(DType y) {
  switch (y) {
    case DType::int8:
    case DType::uint8:
    case DType::int4:
      return {quantize_to_integers<Source, kArithmetic, true>,
              quantize_to_integers<Source, kArithmetic, false>,
              kArithmetic == Arithmetic::divide ? prepare_positions<FixedPointQuotient> : nullptr};
    case DType::float8_e4m3fn: return float8_kernel<Source, kArithmetic, E4M3Numbers<true>>();
    case DType::float8_e5m2: return float8_kernel<Source, kArithmetic, E5M2Numbers<true>>();
    case DType::hifloat8: return float8_kernel<Source, kArithmetic, HiFloat8Numbers<true>>();
    default: return {};
  }
}

template <Arithmetic kArithmetic>
FusedKernel fused_quantizer(DType x, DType y) {
  switch (x) {
    case DType::float32: return fused_quantizer_from<FromFloat32, kArithmetic>(y);
    case DType::float16: return fused_quantizer_from<FromFloat16, kArithmetic>(y);
    case DType::bfloat16: return fused_quantizer_from<FromBFloat16, kArithmetic>(y);
    default: return {};
  }
}

inline FusedKernel fused_short_multiplier(DType x, DType y) {
  constexpr Arithmetic kShort = Arithmetic::multiply_short;
  FusedKernel kernel = fused_quantizer<Arithmetic::multiply>(x, y);
  if (y == DType::int8 || y == DType::uint8 || y == DType::int4) {
    kernel.per_position = x == DType::float16 ? quantize_to_integers<FromFloat16, kShort, false>
                                              : quantize_to_integers<FromBFloat16, kShort, false>;
  }
  return kernel;
}

#endif  // QUANTFUZZ_FUSED

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
