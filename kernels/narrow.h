// The operators' casts on their own, for the exhaustive sweeps. Not installed.
#ifndef QUANTFUZZ_KERNELS_NARROW_H
#define QUANTFUZZ_KERNELS_NARROW_H

#include <span>
#include <string_view>

#include "quantfuzz/types.h"

namespace quantfuzz::internal {

struct NarrowCast {
  DType to;
  RoundMode mode;
  // With `saturate` false, a cast to an integer follows per_token_quant: finite values clamp, and Inf and NaN
  // give 0.
  bool saturate;
};

// Every cast from float32 that some operator uses.
std::span<const NarrowCast> narrow_casts();

// Casts `in` with the operators' own vector code, on the calling thread. An odd count of int4 leaves the last
// nibble 0. A cast that narrow_casts() lacks is an invalid argument.
Status narrow(std::span<const float> in, void* out, DType to, RoundMode mode, bool saturate,
              std::string_view target);

// The dtypes to which the block functions have a cast of their own. Those casts keep NaN, or give 0 in a
// format without it, and saturate unless the format has 16 bits. Codes of 4 bits are packed.
std::span<const DType> block_casts();
// `in` holds a multiple of 1,024 values.
Status narrow_as_blocks_do(std::span<const float> in, void* out, DType to, std::string_view target);

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_NARROW_H
