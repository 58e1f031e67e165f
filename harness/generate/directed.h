// The directed cases: the fixed list that `check` starts with. They come in families, each aimed at one way
// that kernels break.
#pragma once

#include <functional>
#include <map>

#include "harness/generate/space.h"

namespace quantfuzz::harness {

using Finish = std::function<void(Case&, Random&)>;

struct DirectedCase {
  CaseSpec spec;
  Finish finish;  // Optional: sets chosen values, or makes the call invalid.
  // Calls made right after this case, at the same addresses where their sizes allow, to expose stale caches.
  std::vector<CaseSpec> successors;
  // If set, replaces `successors`: the case runs a second time, with only this edit made to its values.
  Finish edit_for_repeat;
  // The successors draw the same random numbers, so an input of the same dtype mostly has the same values.
  bool keeps_values = false;
};

inline std::int64_t calls_after(const DirectedCase& directed) {
  return directed.edit_for_repeat ? 1 : std::ssize(directed.successors);
}

using Family = std::vector<DirectedCase>;

enum class Sizes : std::uint8_t {
  small,  // Up to about 100,000 elements.
  large,  // Also layers of 2^24 elements, more than 65,536 rows or groups, and rows longer than 2^20.
  huge,   // Also more than 2^31 elements.
};

// All families, interleaved by cost so that a run that stops early has spent equal time on each. The cases
// refer to `space`, which must outlive them.
// With `as_release1`, only that release's families.
std::vector<DirectedCase> directed_cases(const Space& space, Sizes sizes, bool as_release1 = false);

// directed_values.cpp
Family every_signature(const Space& space, Random& random);
Family every_boundary(const Space& space, Random& random);
Family critical_values_everywhere(const Space& space, Random& random);
Family near_ties(const Space& space, Random& random);
// Fills x with every code of y, every midpoint and their neighbours, as far as they fit.
void aim_at_every_boundary(Case& input, const Space& space, Random& random);

// directed_edges.cpp
Family edge_operands(const Space& space, Random& random);
Family scale_sizes(const Space& space, Random& random);
Family token_rows(const Space& space, Random& random);
// Gives the case scales of about that size, or the values that lead to them.
void fill_with_scales_of(double size, Case& input, const Space& space, Random& random);
// Fills the inputs with the ends of their ranges: each x with each scale or offset, or as degenerate rows.
void fill_with_edges(Case& input, const Space& space, Random& random);

// directed_near_misses.cpp
Family almost_special(const Space& space, Random& random);
Family almost_uniform(const Space& space, Random& random);
Family balanced_parameters(const Space& space, Random& random);
Family almost_repeated(const Space& space, Random& random);

// directed_shapes.cpp
Family lengths(const Space& space, Random& random);
Family unknown_tiles(const Space& space, Random& random);
Family odd_shapes(const Space& space, Random& random);
Family large_shapes(const Space& space, Random& random);
Family named_tiles(const Space& space, Random& random);
Family huge_shapes(const Space& space, Random& random);

// directed_layers.cpp
Family layers(const Space& space, Random& random);

// directed_conjunctions.cpp
Family conjunctions(const Space& space, Random& random);
Family large_conjunctions(const Space& space, Random& random);
Family round_shapes(const Space& space, Random& random);
// Makes the last element of each tile its largest by far.
void put_peaks_last(Case& input, const Space& space, Random& random);

// directed_groups.cpp
Family groups(const Space& space, Random& random);
Family large_groups(const Space& space, Random& random);

// directed_tiles.cpp
Family tile_grids(const Space& space, Random& random);
Family tile_peaks(const Space& space, Random& random);
Family tile_scales(const Space& space, Random& random);
Family degenerate_factors(const Space& space, Random& random);

// directed_executions.cpp
Family core_counts(const Space& space, Random& random);
Family alignments(const Space& space, Random& random);
Family similar_calls(const Space& space, Random& random);
Family similar_longer_calls(const Space& space, Random& random);

// directed_traps.cpp
Family traps(const Space& space, Random& random);
Family invalid_arguments(const Space& space, Random& random);
Family invalid_pairs(const Space& space, Random& random);

// Helpers for the families.

// A case that exposes indexing bugs: its results are in range and its scales all differ. The signature is
// drawn from `among`, or from the whole space if that is empty.
CaseSpec traceable_case(const Space& space, Shape shape, Random& random,
                        std::span<const Signature> among = {});
// A traceable_case() for each granularity and axis that the space has for this shape.
std::vector<CaseSpec> each_tiling(const Space& space, const Shape& shape, Random& random,
                                  std::span<const Signature> among = {});
void add_each_tiling(Family& family, const Space& space, const Shape& shape, Random& random,
                     std::span<const Signature> among = {});
// A traceable_case() with a layer's tiles, and values that repeat after a few rows, which makes it cheap to
// judge.
CaseSpec layer_case(const Space& space, Shape shape, Random& random, std::span<const Signature> among = {});
// Values of x below 1 in size, to repeat around a tile's peak. Their number is a prime.
std::array<std::uint64_t, 61> small_values(const ValuePicker& picker, Random& random);
// Gives each element of a matrix a scale of its own, as far as the operator can.
void use_finest_tiling(CaseSpec& spec, const Space& space);

// The space's signatures, grouped by the value that `key` gives for each.
template <class Key>
auto grouped_by(const Space& space, const Key& key) {
  std::map<decltype(key(Signature{})), std::vector<Signature>> classes;
  for (const Signature& signature : space.signatures()) classes[key(signature)].push_back(signature);
  return classes;
}

}  // namespace quantfuzz::harness
