// Structural edits that keep a call's inputs consistent. They use each input's Tiling, so fit any operator.
#pragma once

#include <functional>

#include "harness/case/case.h"

namespace quantfuzz::harness {

// The tensor's values, repeated or truncated to fill another shape.
Tensor reshaped(const Tensor& tensor, Shape shape);
// A tensor with the dtype and shape of `like`, and `value` in every element.
Tensor filled(const Tensor& like, double value);

// Switches the case to `op`, another version of its operator, such as a subject's. Returns false and changes
// nothing if `op` is a different operator, or lacks a dtype, input or attribute value of the case.
bool convert_to_version(Case& input, const Operator& op);
// For a call that names no version: switches to the oldest version of its operator that can express it.
void use_oldest_contract(Case& input, int at_least);

// Reshapes each input tiled over x, such as the scale, to fit x and the attributes at this granularity.
void fit_parameters(Call& call, Granularity granularity);

// The shape that the operator wants of a scale or an offset, if x and the attributes settle that.
std::optional<Shape> parameter_shape(const Call& call, const TensorSpec& spec);
// Gives an input that shape if it is flat, or shaped to broadcast against x as arrays of NumPy do.
void drop_broadcast_dimensions(Call& call, const TensorSpec& spec);

// Builds x by calling `fill` on each tile. The values repeat after `bands` * tiles.repeat_length() elements.
Tensor x_by_tiles(const Call& call, const TileIndexer& tiles, std::int64_t bands,
                  const std::function<void(std::span<std::uint64_t>)>& fill);

// The functions below give nothing where the edit does not apply. The call must not be invalid_argument.

// Removes indexes [begin, end) along an axis of x, with the scales and offsets that only they used. Other
// elements keep their values, except in a large result, where the stored values are only truncated.
std::optional<Inputs> without_slices(const Call& call, int axis, std::int64_t begin, std::int64_t end);
// Removes entries [begin, end) of group_index, with their scales. Their rows go to a neighbouring group.
std::optional<Inputs> without_groups(const Call& call, std::int64_t begin, std::int64_t end);

}  // namespace quantfuzz::harness
