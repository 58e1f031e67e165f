// Chooses the attribute `block`, and a shape that suits it.
#pragma once

#include "harness/case/filter.h"
#include "harness/generate/random.h"

namespace quantfuzz::harness {

// The extents of a matrix's tiles: often those that real kernels use, and sometimes any.
Shape random_extents(Random& random);

// The ranks that the filter's blocks have; nothing if it leaves the block open.
std::optional<std::vector<int>> ranks_of_blocks(const Filter& filter);

// The block of this rank that is `requested`, aligned to the last dimensions, or else one that the filter
// allows.
Block fit_block(const Operator& op, const Filter& filter, const Shape& requested, int rank, Random& random);

// Changes `shape` to have a short last tile, or to have none, if the filter asks for either.
void fit_to_block(Shape& shape, const Block& block, const Filter& filter, std::int64_t max_growth);

// Halves dimensions, from the first, until there are at most `most` elements. Each stays a multiple of its
// entry in `multiples`.
void shorten(Shape& shape, const Shape& multiples, std::int64_t most);

}  // namespace quantfuzz::harness
