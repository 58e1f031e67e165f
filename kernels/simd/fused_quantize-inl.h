// Fused kernels that quantize floats to 8 or 4 bits in registers. For speed they avoid division and do not
// handle special values. They detect each block whose result that could change, and pass it to
// FusedWork::redo, which recomputes it on the general path.
#if defined(QUANTFUZZ_KERNELS_SIMD_FUSED_QUANTIZE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_FUSED_QUANTIZE_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_FUSED_QUANTIZE_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_FUSED_QUANTIZE_INL_H
#endif

#include <algorithm>
#include <limits>

#include "kernels/dtypes.h"
#include "kernels/simd/decode-inl.h"
#include "kernels/simd/encode-inl.h"
#include "kernels/simd/float8_table-inl.h"
#include "kernels/simd/fused_pairs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

#if QUANTFUZZ_FUSED

// The contract's division flushes subnormals. With a scale in this range, any value that it would flush is
// far too small to change a code.
HWY_INLINE hn::Mask<DF> is_ordinary(VF scale) {
  return hn::And(hn::Ge(scale, floats(0x1p-40F)), hn::Le(scale, floats(0x1p40F)));
}

// Returns 1 / scale, or NaN to force a redo where corrected_quotient() could give a wrong code. With a
// negative scale it would get the sign of a zero wrong. With a tiny offset, the sign of a zero code depends
// on whether the quotient was flushed.
HWY_INLINE VF reciprocal_of(VF scale, VF offset) {
  const auto harmless = hn::Or(hn::Ge(hn::Abs(offset), floats(0x1p-30F)), hn::Eq(offset, floats(0)));
  return hn::IfThenElse(hn::And(is_ordinary(scale), harmless), hn::Div(floats(1), scale),
                        floats(std::numeric_limits<float>::quiet_NaN()));
}

inline void find_reciprocals(const float* scale, const float* offset, std::size_t count, float* reciprocals) {
  for (std::size_t i = 0; i < count; i += lanes()) {
    hn::StoreU(reciprocal_of(hn::LoadU(DF(), scale + i), hn::LoadU(DF(), offset + i)), DF(), reciprocals + i);
  }
}

// The correctly rounded quotient, from the reciprocal and one correction by the remainder (Markstein's
// method). tests/kernels/division_test.cpp tries every pair of significands that could go wrong. An infinite
// quotient comes out as NaN.
HWY_INLINE VF corrected_quotient(VF x, VF scale, VF reciprocal) {
  // Without an FMA, divide. The reciprocal then serves only to force a redo.
  if constexpr (!kFma) return hn::Div(x, hn::Or(scale, hn::VecFromMask(DF(), hn::IsNaN(reciprocal))));
  const VF estimate = hn::Mul(x, reciprocal);
  return hn::NegMulAdd(hn::MulSub(estimate, scale, x), reciprocal, estimate);
}

// How a scale or an offset varies. `fixed` is one value for all runs. `narrow_position` is one value for each
// position, stored in x's 16-bit dtype.
enum class Per { none, fixed, run, position, narrow_position };

// Computes the values of one run before their cast. The members are scalars because SVE forbids vectors in a
// struct; the compiler moves the broadcasts out of the loop.
template <class Source, Arithmetic kArithmetic, Per kScale, Per kOffset>
class ScaledRun {
 public:
  HWY_INLINE ScaledRun(const FusedWork& work, std::size_t run)
      : x_(work.x + run * work.x_stride),
        ahead_(work.prefetch),
        scales_(work.scale),
        offsets_(work.offset),
        narrow_offsets_(work.narrow_offset),
        reciprocals_(work.reciprocal),
        scale_(work.scale[kScale == Per::run ? run : 0]),
        offset_(work.offset[kOffset == Per::run ? run : 0]),
        reciprocal_(kDivides && kScale == Per::run
                        ? hn::GetLane(reciprocal_of(floats(scale_), floats(offset_)))
                        : 0) {}

  [[nodiscard]] QUANTFUZZ_REPEATED VF at(std::size_t i) const {
    const VF x = Source::read(x_ + i * kBytes);
    const VF scale = parameter<kScale != Per::position>(floats(scale_), scales_, i);
    const VF offset = kOffset == Per::narrow_position
                          ? Source::read(narrow_offsets_ + i * kBytes)
                          : parameter<kOffset != Per::position>(floats(offset_), offsets_, i);
    if constexpr (kArithmetic == Arithmetic::multiply_short) return hn::MulAdd(x, scale, offset);
    const VF scaled =
        kDivides ? corrected_quotient(
                       x, scale, parameter<kScale != Per::position>(floats(reciprocal_), reciprocals_, i))
                 : hn::Mul(x, scale);
    return kOffset == Per::none ? scaled : hn::Add(scaled, offset);
  }

  HWY_INLINE void prefetch_after(std::size_t i, std::size_t count) const {
    if (ahead_ == 0) return;
    for (std::size_t line = 0; line < count * kBytes; line += 64) prefetch(x_, i * kBytes + ahead_ + line);
  }

 private:
  static constexpr bool kDivides = kArithmetic == Arithmetic::divide;
  static constexpr std::size_t kBytes = Source::kBits / 8;

  const std::byte* x_;
  std::size_t ahead_;
  const float* scales_;
  const float* offsets_;
  const std::byte* narrow_offsets_;
  const float* reciprocals_;
  float scale_;
  float offset_;
  float reciprocal_;
};

// A run whose values are rounded down, up or towards zero. Each of these is a floor between two changes of
// sign.
template <class Run>
class DirectedRun : public Run {
 public:
  HWY_INLINE DirectedRun(const FusedWork& work, std::size_t run)
      : Run(work, run),
        always_(work.round_mode == RoundMode::ceil ? -0.0F : 0.0F),
        if_negative_(work.round_mode == RoundMode::trunc ? -0.0F : 0.0F) {}

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the kernel is a template, and needs no
  // virtual call.
  [[nodiscard]] QUANTFUZZ_REPEATED VF at(std::size_t i) const {
    const VF v = Run::at(i);
    const VF flip = hn::OrAnd(floats(always_), v, floats(if_negative_));
    return hn::Xor(hn::Floor(hn::Xor(v, flip)), flip);
  }

 private:
  float always_;  // The sign bit, if that change of sign applies.
  float if_negative_;
};

template <class Run>
HWY_INLINE VI16 integers_at(const Run& values, std::size_t i) {
  return pack(DI16(), convert_nearest(values.at(i)), convert_nearest(values.at(i + lanes())));
}

HWY_INLINE bool has_lowest(VI16 v) { return !hn::AllFalse(DI16(), hn::Eq(v, hn::Set(DI16(), -0x8000))); }

// Each iteration takes two blocks, which fill one vector of int4. A run of bytes may end in a single block.
// int8, uint8 and int4 share this kernel, because a well-predicted branch costs less than three copies of the
// code.
template <class Run>
void quantize_to_integers(const FusedWork& shared) {
  const FusedWork work = shared;  // A copy that no store can alias stays in registers.
  const std::size_t block = 4 * lanes();
  const std::size_t paired = work.length & ~(2 * block - 1);
  for (std::size_t run = 0; run < work.runs; ++run) {
    const Run values(work, run);
    std::byte* const y = work.y + run * work.y_stride;
    for (std::size_t i = 0; i < paired; i += 2 * block) {
      values.prefetch_after(i, 2 * block);
      const VI16 a = integers_at(values, i);
      const VI16 b = integers_at(values, i + block / 2);
      const VI16 c = integers_at(values, i + block);
      const VI16 d = integers_at(values, i + block * 3 / 2);
      // NaN and overflow have become the lowest integer, which triggers a redo. A valid value that low is
      // redone too, which costs only time.
      if (work.y_dtype == DType::int4) {
        const VI8 first = pack(DI8(), a, b);
        const VI8 second = pack(DI8(), c, d);
        if (HWY_LIKELY(BiasedInt4::serves(first, second))) {
          const VU8 raised = ToInt4::paired_nibbles(BiasedInt4::nibbles(first), BiasedInt4::nibbles(second));
          store_all(DU8(), y + i / 2, work.stream, BiasedInt4::lowered(raised));
        } else {
          work.redo(shared, run, i, 2 * block);
        }
        continue;
      }
      if (HWY_UNLIKELY(has_lowest(hn::Min(hn::Min(a, b), hn::Min(c, d))))) {
        work.redo(shared, run, i, 2 * block);
      } else if (work.y_dtype == DType::int8) {
        store_all(DU8(), y + i, work.stream, ToInt8::clamped_codes(a, b), ToInt8::clamped_codes(c, d));
      } else {
        store_all(DU8(), y + i, work.stream, ToUInt8::clamped_codes(a, b), ToUInt8::clamped_codes(c, d));
      }
    }
    if (paired == work.length) continue;
    const VI16 a = integers_at(values, paired);
    const VI16 b = integers_at(values, paired + block / 2);
    if (HWY_UNLIKELY(has_lowest(hn::Min(a, b)))) {
      work.redo(shared, run, paired, block);
    } else {
      store_all(DU8(), y + paired, work.stream,
                work.y_dtype == DType::int8 ? ToInt8::clamped_codes(a, b) : ToUInt8::clamped_codes(a, b));
    }
  }
}

// This kernel always saturates. per_token_quant uses it for non-saturating casts too, because none of that
// operator's values overflows when is_ordinary(scale) holds.
template <class Source, class Numbers, Per kPer>
HWY_NOINLINE void float8_from_floats(const FusedWork& work, std::size_t run, std::size_t begin,
                                     std::size_t end) {
  const ScaledRun<Source, Arithmetic::divide, kPer, kPer> values(work, run);
  const std::size_t n = lanes();
  std::byte* const y = work.y + run * work.y_stride;
  const bool stream = work.stream;
  // The contract flushes a negative subnormal quotient to -0, and adding an offset of +0 then gives +0. This
  // kernel does not flush and would give -0, so with an offset it redoes each block that has the code of -0.
  const bool redo_negative_zero = work.has_offset;
  // The cast is a long chain of dependent steps, so the next block's quotients are started before it.
  VF next_a = values.at(begin);
  VF next_b = values.at(begin + n);
  VF next_c = values.at(begin + 2 * n);
  VF next_d = values.at(begin + 3 * n);
  for (std::size_t i = begin; i < end; i += 4 * n) {
    values.prefetch_after(i, 4 * n);
    const std::size_t next = std::min(i + 4 * n, end - 4 * n);
    const VF a = next_a;
    const VF b = next_b;
    const VF c = next_c;
    const VF d = next_d;
    next_a = values.at(next);
    next_b = values.at(next + n);
    next_c = values.at(next + 2 * n);
    next_d = values.at(next + 3 * n);
    const VI8 codes = Numbers::codes(a, b, c, d);
    if (HWY_UNLIKELY(!hn::AllFalse(DF(), hn::Or(hn::IsEitherNaN(a, b), hn::IsEitherNaN(c, d))) ||
                     (redo_negative_zero && !hn::AllFalse(DI8(), hn::Eq(codes, bytes(0x80)))))) {
      work.redo(work, run, i, 4 * n);
    } else {
      store_all(DU8(), y + i, stream, in_order(codes));
    }
  }
}

// Casts the start of a run with a Float8Table, for as long as that is faster. Returns how many elements it
// cast.
template <class Source, class Numbers>
HWY_INLINE std::size_t float8_by_table(const FusedWork& shared, std::size_t run) {
  using Table = Float8Table<Source, Numbers>;
  const FusedWork work = shared;
  if (work.has_offset || work.length < Table::kMinLength) return 0;
  if (!hn::AllTrue(DF(), is_ordinary(floats(work.scale[run])))) return 0;
  Table table;
  table.build(work.scale[run]);
  if (!table.covers_anything()) return 0;

  const std::byte* const x = work.x + run * work.x_stride;
  std::byte* const y = work.y + run * work.y_stride;
  const std::size_t block = 4 * lanes();
  std::size_t misses = 0;
  for (std::size_t i = 0; i < work.length; i += block) {
    for (std::size_t line = 0; line < 2 * block; line += 64) prefetch(x, 2 * i + work.prefetch + line);
    if (VU8 codes; HWY_LIKELY(table.try_cast(x + 2 * i, codes))) {
      store_all(DU8(), y + i, work.stream, codes);
      continue;
    }
    // With many results that are subnormal or saturate, the misses cost more than the table saves.
    if (++misses > 16 + i / block / 8) return i;
    float8_from_floats<Source, Numbers, Per::run>(shared, run, i, i + block);
  }
  return work.length;
}

template <class Source, class Numbers, Per kPer>
void quantize_to_float8(const FusedWork& work) {
  for (std::size_t run = 0; run < work.runs; ++run) {
    std::size_t done = 0;
    if constexpr (kPer == Per::run && Source::kBits == 16 && requires { Numbers::kMantissaBits; }) {
      done = float8_by_table<Source, Numbers>(work, run);
    }
    if (done < work.length) float8_from_floats<Source, Numbers, kPer>(work, run, done, work.length);
  }
}

// Only division gets a fused kernel: these kernels are the slowest to compile, and multiplication loses less
// speed on the general path.
template <class Source, class Numbers>
FusedKernel float8_kernel(Arithmetic arithmetic) {
  if (arithmetic != Arithmetic::divide) return {};
  return {quantize_to_float8<Source, Numbers, Per::run>, quantize_to_float8<Source, Numbers, Per::position>};
}

template <class Source, Arithmetic kArithmetic, Per kScale, Per kOffset>
inline constexpr FusedKernel::Function kToIntegers =
    quantize_to_integers<ScaledRun<Source, kArithmetic, kScale, kOffset>>;

template <class Source, Arithmetic kArithmetic>
FusedKernel::Function integer_multiplier_per_position(Offsets offsets) {
  return offsets == Offsets::many ? kToIntegers<Source, kArithmetic, Per::position, Per::position>
                                  : kToIntegers<Source, kArithmetic, Per::position, Per::fixed>;
}

// Each specialization here speeds up a common call by 10% or more, and each adds to the build time.
template <class Source>
FusedKernel integer_kernel(Arithmetic arithmetic, Offsets offsets, DType y) {
  using enum Arithmetic;
  FusedKernel kernel{.blocks_per_step = y == DType::int4 ? 2U : 1U};
  if (arithmetic == divide) {
    kernel.per_run = offsets == Offsets::none ? kToIntegers<Source, divide, Per::run, Per::none>
                                              : kToIntegers<Source, divide, Per::run, Per::run>;
    kernel.per_position = kToIntegers<Source, divide, Per::position, Per::position>;
    return kernel;
  }
  constexpr Arithmetic kShort = Source::kBits == 16 ? multiply_short : multiply;
  kernel.per_run = offsets == Offsets::none ? kToIntegers<Source, multiply, Per::run, Per::none>
                                            : kToIntegers<Source, multiply, Per::run, Per::run>;
  kernel.per_position = arithmetic == multiply_short
                            ? integer_multiplier_per_position<Source, kShort>(offsets)
                            : integer_multiplier_per_position<Source, multiply>(offsets);
  if constexpr (Source::kBits == 16) {
    if (arithmetic == multiply_short)
      kernel.per_position_with_narrow_offsets =
          kToIntegers<Source, multiply_short, Per::position, Per::narrow_position>;
  }
  return kernel;
}

template <class Source>
FusedKernel fused_quantizer_from(Arithmetic arithmetic, Offsets offsets, DType y) {
  switch (y) {
    case DType::int8:
    case DType::uint8:
    case DType::int4: return integer_kernel<Source>(arithmetic, offsets, y);
    case DType::float8_e4m3fn: return float8_kernel<Source, E4M3Numbers<true>>(arithmetic);
    case DType::float8_e5m2: return float8_kernel<Source, E5M2Numbers<true>>(arithmetic);
    case DType::hifloat8: return float8_kernel<Source, HiFloat8Cast<true>>(arithmetic);
    default: return {};
  }
}

inline FusedKernel fused_quantizer(DType x, Arithmetic arithmetic, Offsets offsets, DType y) {
  FusedKernel kernel;
  if (kFma) {
    kernel = x == DType::float32   ? fused_quantizer_from<FromFloat32>(arithmetic, offsets, y)
             : x == DType::float16 ? fused_quantizer_from<FromFloat16>(arithmetic, offsets, y)
                                   : fused_quantizer_from<FromBFloat16>(arithmetic, offsets, y);
  } else if (x == DType::float32 && is_one_of(y, {DType::int8, DType::uint8, DType::int4})) {
    kernel = integer_kernel<FromFloat32>(arithmetic, offsets, y);
  }
  if (arithmetic == Arithmetic::divide) kernel.find_reciprocals = find_reciprocals;
  if (kFma && x == DType::bfloat16 && arithmetic == Arithmetic::multiply_short && offsets != Offsets::many &&
      y == DType::int4) {
    kernel.by_pairs = quantize_pairs;
    kernel.split_pairs = split_pairs;
  }
  return kernel;
}

template <class Source>
FusedKernel directed_kernel(DType y) {
  return {.per_run =
              quantize_to_integers<DirectedRun<ScaledRun<Source, Arithmetic::multiply, Per::run, Per::run>>>,
          .per_position = quantize_to_integers<
              DirectedRun<ScaledRun<Source, Arithmetic::multiply, Per::position, Per::position>>>,
          .blocks_per_step = y == DType::int4 ? 2U : 1U};
}

// For floor, ceil and trunc. Division has no such kernel, because there flushing a tiny quotient changes its
// code.
inline FusedKernel directed_quantizer(DType x, Arithmetic arithmetic, DType y) {
  const bool multiplies = arithmetic == Arithmetic::multiply || arithmetic == Arithmetic::multiply_short;
  if (!kFma || !multiplies || !is_int8_or_int4(y)) return {};
  return x == DType::float32   ? directed_kernel<FromFloat32>(y)
         : x == DType::float16 ? directed_kernel<FromFloat16>(y)
                               : directed_kernel<FromBFloat16>(y);
}

#endif  // QUANTFUZZ_FUSED

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
