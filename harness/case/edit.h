// Structural edits that keep a call's inputs in step with each other. They follow the Tiling, not the
// operator.
#pragma once

#include "harness/case/case.h"

namespace quantfuzz::harness {

// The same pattern of values, cycled or cut to another shape.
Tensor reshaped(const Tensor& tensor, Shape shape);
// The nearest values in another dtype.
Tensor converted(const Tensor& tensor, DType dtype);
std::vector<std::int64_t> integer_values(const Tensor& tensor);

// The functions below give nothing where the edit does not apply. The call must not be invalid_argument.

// Removes indexes [begin, end) along an axis of x, with the scales and offsets that only they used. Every
// other element keeps its value, unless the result is still large: then the patterns are only cut.
std::optional<Inputs> without_slices(const Call& call, int axis, std::int64_t begin, std::int64_t end);
// Removes entries [begin, end) of group_index, with their scales. Their rows go to a neighbouring group.
std::optional<Inputs> without_groups(const Call& call, std::int64_t begin, std::int64_t end);

}  // namespace quantfuzz::harness
