// The qualifiers and chip macros that the device's compiler defines. A kernel has them before its first
// #include.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier): the names are Ascend C's.
#define __aicore__
#define __global__
#define __gm__
#define __ubuf__
#define __local_mem__
#define __simd_vf__
#define __simd_callee__
#define __no_simd_vf_fusion__
#define __vector__
#define __mix__(cube, vector)
#define __VEC_SCOPE__
#if __NPU_ARCH__ == 2002
#define __CCE_AICORE__ 200
#define __DAV_M200__ 1
#elif __NPU_ARCH__ == 2201
#define __CCE_AICORE__ 220
#define __DAV_C220_VEC__ 1
#elif __NPU_ARCH__ == 3510
#define __CCE_AICORE__ 310
#define __DAV_C310__ 1
#else
#define __CCE_AICORE__ 300
#endif
// NOLINTEND(bugprone-reserved-identifier)
