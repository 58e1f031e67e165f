// Chooses the Highway targets. Include it before any header of Highway.
#ifndef QUANTFUZZ_KERNELS_SIMD_CONFIG_H
#define QUANTFUZZ_KERNELS_SIMD_CONFIG_H

// One target for each vector width and instruction set. The later AVX-512 and Arm targets add nothing that we
// use.
#ifndef QUANTFUZZ_TARGETS
#define QUANTFUZZ_TARGETS (HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_SVE | HWY_NEON_WITHOUT_AES)
#endif

#define HWY_COMPILE_ALL_ATTAINABLE
#define HWY_DISABLED_TARGETS (~((QUANTFUZZ_TARGETS) | HWY_EMU128))
// Highway distrusts its portable target under g++ before 14. The scalar one that it would pick lacks ops that
// we need.
#define HWY_BROKEN_EMU128 0

#endif  // QUANTFUZZ_KERNELS_SIMD_CONFIG_H
