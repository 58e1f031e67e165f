// Highway 1.3 installs its thread pool's header without two headers that it includes. This stub declares what
// that header uses, in functions that we never call. The stub's folder is last on the include path, so the
// real header is used wherever it exists.
#ifndef QUANTFUZZ_KERNELS_STAND_INS_HWY_BIT_SET_H
#define QUANTFUZZ_KERNELS_STAND_INS_HWY_BIT_SET_H

#include <cstddef>

namespace hwy {

template <std::size_t kSize>
struct BitSet4096 {
  void Set(std::size_t index);
  [[nodiscard]] std::size_t Count() const;
};

}  // namespace hwy

#endif  // QUANTFUZZ_KERNELS_STAND_INS_HWY_BIT_SET_H
