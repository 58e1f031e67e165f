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
// Under g++ before 14, Highway marks its portable target EMU128 as broken and falls back to its scalar
// target. That one lacks operations that we need, so keep EMU128.
#define HWY_BROKEN_EMU128 0

#endif  // QUANTFUZZ_KERNELS_SIMD_CONFIG_H
