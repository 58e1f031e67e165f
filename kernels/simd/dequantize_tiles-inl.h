// The fused kernel that dequantizes a row of tiles in registers. It takes no shortcuts, and so serves any
// values.
#if defined(QUANTFUZZ_KERNELS_SIMD_DEQUANTIZE_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_DEQUANTIZE_TILES_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_DEQUANTIZE_TILES_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_DEQUANTIZE_TILES_INL_H
#endif

#include "kernels/simd/decode-inl.h"
#include "kernels/simd/encode-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

#if QUANTFUZZ_FUSED

// All dtypes share the kernel, because two well-predicted branches cost less than 18 copies of the code.
inline void dequantize_tiles(const TileRow& shared, DType y) {
  const TileRow row = shared;  // No store can alias a local copy, so it stays in registers.
  const std::size_t n = lanes();
  const std::uint64_t step = n * row.tiles_per_element;
  std::uint64_t position = row.skipped * row.tiles_per_element;
  for (std::size_t i = 0; i < row.count; i += 4 * n) {
    VF a;
    VF b;
    VF c;
    VF d;
    const auto read = [&]<class Source>(Source) HWY_ATTR {
      const std::byte* const x = row.x + i * Source::kBits / 8;
      prefetch(x, row.prefetch);
      read_block<Source>(x, a, b, c, d);
    };
    switch (row.dtype) {
      case DType::int8: read(FromByte<std::int8_t>()); break;
      case DType::uint8: read(FromByte<std::uint8_t>()); break;
      case DType::uint4: read(FromUInt4()); break;
      case DType::float8_e4m3fn: read(FromE4M3()); break;
      case DType::float8_e5m2: read(FromE5M2()); break;
      default: read(FromE2M1()); break;
    }
    const auto restore = [&](VF& v) HWY_ATTR {
      const std::size_t tile = position >> 32;
      v = hn::Mul(hn::Sub(v, floats(row.offset[tile])), floats(row.scale[tile]));
      position += step;
    };
    restore(a);
    restore(b);
    restore(c);
    restore(d);
    const auto write = [&]<class Format>(Format) HWY_ATTR {
      using Tag = typename Format::Tag;
      store_all(Tag(), row.y + i * sizeof(hn::TFromD<Tag>), row.stream, Format::cast(a), Format::cast(b),
                Format::cast(c), Format::cast(d));
    };
    switch (y) {
      case DType::float32: write(ToFloat32()); break;
      case DType::float16: write(ToFloat16<false>()); break;
      default:
        store_all(DI16(), row.y + 2 * i, row.stream, ToPlainBFloat16::cast_pair(a, b),
                  ToPlainBFloat16::cast_pair(c, d));
    }
  }
}

#endif  // QUANTFUZZ_FUSED

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
