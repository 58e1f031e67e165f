// Converts a stored array to the row-major, little-endian form that the oracle reads, in scratch_bytes().
#pragma once

#include <functional>

#include "harness/base/mapped_bytes.h"
#include "harness/files/stored_array.h"

namespace quantfuzz::harness {

using ShareDone = std::function<void(double)>;

// Whether the array is not yet row-major and little-endian.
bool needs_reordering(const StoredArray& array);
SharedBytes reordered(const StoredArray& array, const ShareDone& on_progress);

// Packs int4 values that have a byte each: -8 to 7, or their nibbles, 0 to 15. Throws InputError for other
// bytes, or a mixture of the two forms.
SharedBytes packed_int4(std::string_view bytes, bool high_nibble_first, const ShareDone& on_progress);

}  // namespace quantfuzz::harness
