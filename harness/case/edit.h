// Structural edits that keep a call's inputs in step with each other. They follow the Tiling, not the
// operator.
#pragma once

#include <functional>

#include "harness/case/case.h"

namespace quantfuzz::harness {

// The same pattern of values, cycled or cut to another shape.
Tensor reshaped(const Tensor& tensor, Shape shape);
// The nearest values in another dtype.
Tensor converted(const Tensor& tensor, DType dtype);
// A pattern of one value, in the tensor's dtype and shape.
Tensor filled(const Tensor& like, double value);

// Puts the case under another definition of its operator, as a subject's. False, with the case unchanged, if
// that is another operator, or lacks a dtype, input or attribute value of the case.
bool move_to_contract(Case& input, const Operator& op);
// For a call that names no version: the first definition that can express it.
void use_oldest_contract(Case& input);

// Reshapes each input that lies over x to the shape that x and the attributes give it at this granularity.
void fit_parameters(Call& call, Granularity granularity);

// An x whose tiles `fill` writes, one at a time. After `bands` repeats of the tiling the values repeat too.
Tensor x_by_tiles(const Call& call, const TileIndexer& tiles, std::int64_t bands,
                  const std::function<void(std::span<std::uint64_t>)>& fill);

// The functions below give nothing where the edit does not apply. The call must not be invalid_argument.

// Removes indexes [begin, end) along an axis of x, with the scales and offsets that only they used. Every
// other element keeps its value, unless the result is still large: then the patterns are only cut.
std::optional<Inputs> without_slices(const Call& call, int axis, std::int64_t begin, std::int64_t end);
// Removes entries [begin, end) of group_index, with their scales. Their rows go to a neighbouring group.
std::optional<Inputs> without_groups(const Call& call, std::int64_t begin, std::int64_t end);

}  // namespace quantfuzz::harness
