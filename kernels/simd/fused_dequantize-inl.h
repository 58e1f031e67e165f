// Fused kernels that dequantize in registers, with no intermediate buffer.
#if defined(QUANTFUZZ_KERNELS_SIMD_FUSED_DEQUANTIZE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_FUSED_DEQUANTIZE_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_FUSED_DEQUANTIZE_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_FUSED_DEQUANTIZE_INL_H
#endif

#include "kernels/dtypes.h"
#include "kernels/simd/arithmetic-inl.h"
#include "kernels/simd/decode-inl.h"
#include "kernels/simd/encode-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

#if QUANTFUZZ_FUSED

template <class Source, Arithmetic kArithmetic, class Format, bool kPerRun>
HWY_INLINE auto dequantized(const FusedWork& work, const std::byte* x, std::size_t i, VF scale, VF offset) {
  return Format::cast(evaluate<kArithmetic>(Source::read(x + (Source::kBits == 4 ? i / 2 : i)),
                                            parameter<kPerRun>(scale, work.scale, i),
                                            parameter<kPerRun>(offset, work.offset, i)));
}

template <class Source, Arithmetic kArithmetic, class Format, bool kPerRun>
void dequantize(const FusedWork& shared) {
  using Tag = typename Format::Tag;
  constexpr auto at = dequantized<Source, kArithmetic, Format, kPerRun>;
  const FusedWork work = shared;  // No store can alias a local copy, so it stays in registers.
  const std::size_t n = lanes();
  for (std::size_t run = 0; run < work.runs; ++run) {
    const std::byte* const x = work.x + run * work.x_stride;
    std::byte* const y = work.y + run * work.y_stride;
    const VF scale = floats(kPerRun ? work.scale[run] : 1);
    const VF offset = floats(kPerRun ? work.offset[run] : 0);
    for (std::size_t i = 0; i < work.length; i += 4 * n) {
      prefetch(x, (Source::kBits == 4 ? i / 2 : i) + work.prefetch);
      store_all(Tag(), y + i * sizeof(hn::TFromD<Tag>), work.stream, at(work, x, i, scale, offset),
                at(work, x, i + n, scale, offset), at(work, x, i + 2 * n, scale, offset),
                at(work, x, i + 3 * n, scale, offset));
    }
  }
}

// A run of int4 with one scale has only 16 possible results. Computes those once, then looks up the low and
// the high byte of each element's result.
template <Arithmetic kArithmetic, class Format>
void dequantize_int4_by_table(const FusedWork& shared) {
  const FusedWork work = shared;
  const hn::Repartition<std::uint64_t, DF> du64;
  const VU8 low_then_high =
      hn::Dup128VecFromValues(DU8(), 0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15);
  const std::size_t n = lanes();
  alignas(64) std::uint8_t results[2 * kMaxBlock / 4];
  for (std::size_t run = 0; run < work.runs; ++run) {
    for (std::size_t nibble = 0; nibble < 16; nibble += n) {
      const VF code = hn::ConvertTo(DF(), hn::ShiftRight<28>(hn::ShiftLeft<28>(hn::Iota(DI(), nibble))));
      const VF value = evaluate<kArithmetic>(code, floats(work.scale[run]), floats(work.offset[run]));
      store(Format::cast(value), typename Format::Tag(), reinterpret_cast<std::byte*>(results + 2 * nibble));
    }
    const auto positive =
        hn::BitCast(du64, hn::TableLookupBytes(hn::LoadDup128(DU8(), results), low_then_high));
    const auto negative =
        hn::BitCast(du64, hn::TableLookupBytes(hn::LoadDup128(DU8(), results + 16), low_then_high));
    const VU8 low_bytes = hn::BitCast(DU8(), hn::InterleaveLower(du64, positive, negative));
    const VU8 high_bytes = hn::BitCast(DU8(), hn::InterleaveUpper(du64, positive, negative));

    const std::byte* const x = work.x + run * work.x_stride;
    std::byte* const y = work.y + run * work.y_stride;
    for (std::size_t i = 0; i < work.length; i += 4 * n) {
      prefetch(x, i / 2 + work.prefetch);
      const auto pairs = hn::PromoteTo(DU16(), load(hn::Rebind<std::uint8_t, DU16>(), x + i / 2));
      const VU8 nibbles =
          hn::And(hn::BitCast(DU8(), hn::Or(pairs, hn::ShiftLeft<4>(pairs))), hn::Set(DU8(), 0x0F));
      const VU8 low = hn::TableLookupBytes(low_bytes, nibbles);
      const VU8 high = hn::TableLookupBytes(high_bytes, nibbles);
      store_all(DU8(), y + 2 * i, work.stream, hn::InterleaveWholeLower(DU8(), low, high),
                hn::InterleaveWholeUpper(DU8(), low, high));
    }
  }
}

template <class Source, Arithmetic kArithmetic, class Format>
FusedKernel dequantizer() {
  if constexpr (Source::kBits == 4 && sizeof(hn::TFromD<typename Format::Tag>) == 2) {
    return {dequantize_int4_by_table<kArithmetic, Format>, dequantize<Source, kArithmetic, Format, false>};
  } else {
    return {dequantize<Source, kArithmetic, Format, true>, dequantize<Source, kArithmetic, Format, false>};
  }
}

template <class Source>
FusedKernel fused_dequantizer_from(Arithmetic arithmetic, DType y) {
  using enum Arithmetic;
  if (arithmetic == dequantize_half) return dequantizer<Source, dequantize_half, ToFloat16<false>>();
  if (y == DType::float16) return dequantizer<Source, dequantize, ToFloat16<true>>();
  if (y == DType::bfloat16) return dequantizer<Source, dequantize, ToBFloat16>();
  return dequantizer<Source, dequantize, ToFloat32>();
}

#if HWY_TARGET == HWY_AVX3

// A run of 8-bit floats with one scale has only 256 possible results, and at 16 bits each they fit eight
// vectors.
template <Arithmetic kArithmetic, class Format>
void dequantize_bytes_by_table(const FusedWork& shared) {
  const FusedWork work = shared;
  alignas(64) std::array<std::byte, 256> codes;
  alignas(64) std::array<float, 256> values;
  alignas(64) std::array<std::byte, 512> results;
  for (int i = 0; i < 256; i += 64) store(hn::Iota(DU8(), i), DU8(), &codes[i]);
  decoder(work.x_dtype)(codes.data(), 256, values.data());
  for (std::size_t run = 0; run < work.runs; ++run) {
    for (std::size_t i = 0; i < 256; i += 16) {
      const VF value = evaluate<kArithmetic>(hn::Load(DF(), &values[i]), floats(work.scale[run]),
                                             floats(work.offset[run]));
      store(Format::cast(value), typename Format::Tag(), &results[2 * i]);
    }
    const std::byte* const x = work.x + run * work.x_stride;
    std::byte* const y = work.y + run * work.y_stride;
    for (std::size_t i = 0; i < work.length; i += 32) {
      prefetch(x, i + work.prefetch);
      const auto code = hn::PromoteTo(DU16(), load(hn::Rebind<std::uint8_t, DU16>(), x + i));
      const auto index = hn::IndicesFromVec(DU16(), hn::And(code, hn::Set(DU16(), 63)));
      const auto quarter = [&](std::size_t which) HWY_ATTR {
        return hn::TwoTablesLookupLanes(DU16(), load(DU16(), &results[128 * which]),
                                        load(DU16(), &results[128 * which + 64]), index);
      };
      const auto odd = hn::TestBit(code, hn::Set(DU16(), 64));
      store_all(
          DU16(), y + 2 * i, work.stream,
          hn::IfThenElse(hn::TestBit(code, hn::Set(DU16(), 128)), hn::IfThenElse(odd, quarter(3), quarter(2)),
                         hn::IfThenElse(odd, quarter(1), quarter(0))));
    }
  }
}

inline FusedKernel float8_dequantizer(Arithmetic arithmetic, DType y) {
  using enum Arithmetic;
  if (y == DType::float32) return {};
  return {.per_run = arithmetic == dequantize_half
                         ? dequantize_bytes_by_table<dequantize_half, ToFloat16<false>>
                     : y == DType::float16 ? dequantize_bytes_by_table<dequantize, ToFloat16<true>>
                                           : dequantize_bytes_by_table<dequantize, ToBFloat16>,
          .min_length = 512};
}

#endif  // HWY_TARGET == HWY_AVX3

inline FusedKernel fused_dequantizer(DType x, Arithmetic arithmetic, DType y) {
  if (!kFma) {
    return x == DType::int8 && y == DType::float32
               ? dequantizer<FromByte<std::int8_t>, Arithmetic::dequantize, ToFloat32>()
               : FusedKernel{};
  }
  if (x == DType::int8) return fused_dequantizer_from<FromByte<std::int8_t>>(arithmetic, y);
  if (x == DType::int4) return fused_dequantizer_from<FromInt4>(arithmetic, y);
#if HWY_TARGET == HWY_AVX3
  if (is_float8(x)) return float8_dequantizer(arithmetic, y);
#endif
  return {};
}

#endif  // QUANTFUZZ_FUSED

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
