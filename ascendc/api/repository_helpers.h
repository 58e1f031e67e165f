// The small helpers that kernels in the vendor's operator repositories include as "../inc/platform.h" and
// "../inc/kernel_utils.h". Those paths exist only after the vendor's build has copied the files.
#pragma once

#include "base_math.h"
#include "kernel_operator.h"

namespace platform {

using Ops::Base::GetUbBlockSize, Ops::Base::GetVRegSize;  // NOLINT(misc-unused-using-decls)
constexpr bool IsDataCopyPadSupport() { return __NPU_ARCH__ == 2201; }

}  // namespace platform

namespace PlatformSocInfo = platform;  // NOLINT(misc-unused-alias-decls)

namespace ops {

using Ops::Base::CeilAlign, Ops::Base::CeilDiv, Ops::Base::FloorDiv;  // NOLINT(misc-unused-using-decls)
template <class A, class B>
using IsSame = std::is_same<A, B>;
template <class T>
constexpr T Ceil(T a, T b) {
  return CeilDiv(a, b);
}
template <class T>
constexpr T Aligned(T value, T alignment) {
  return alignment == 0 ? value : CeilAlign(value, alignment);
}

}  // namespace ops
