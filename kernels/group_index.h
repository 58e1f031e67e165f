// group_index, the row at which each group of rows ends. Both functions take a well-formed int32 or int64
// view of rank 1.
#ifndef QUANTFUZZ_KERNELS_GROUP_INDEX_H
#define QUANTFUZZ_KERNELS_GROUP_INDEX_H

#include <cstddef>
#include <cstdint>

#include "quantfuzz/types.h"

namespace quantfuzz::internal {

// Returns the first Trap path of CANN's group_quant_base.h that the entries meet, or ok.
Status check_group_index(const TensorView& group_index, std::int64_t rows);

// The entries must have passed check_group_index.
std::size_t group_of_row(const TensorView& group_index, std::size_t row);

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_GROUP_INDEX_H
