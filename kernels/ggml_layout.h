// The sizes of ggml's blocks, each a float16 scale followed by the codes.
#ifndef QUANTFUZZ_KERNELS_GGML_LAYOUT_H
#define QUANTFUZZ_KERNELS_GGML_LAYOUT_H

#include <cstddef>

#include "quantfuzz/kernels.h"

namespace quantfuzz::internal {

inline constexpr std::size_t kGgmlElements = 32;
inline constexpr std::size_t kGgmlScaleBytes = 2;

// Returns 0 if `type` is not a valid enumerator.
constexpr std::size_t ggml_block_bytes(GgmlType type) {
  switch (type) {
    case GgmlType::q4_0: return kGgmlScaleBytes + kGgmlElements / 2;
    case GgmlType::q8_0: return kGgmlScaleBytes + kGgmlElements;
  }
  return 0;
}

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_GGML_LAYOUT_H
