// Cases at the edges of a kernel's work tiles: those that it reports, and sizes that may be one.
#pragma once

#include <map>
#include <set>

#include "harness/generate/space.h"

namespace quantfuzz::harness {

// The last length leaves a tile that is neither the first nor full.
inline std::array<std::int64_t, 5> edge_lengths(std::int64_t size) {
  return {std::max<std::int64_t>(size - 1, 1), size, size + 1, 2 * size, 2 * size + 1};
}

// What a size may count.
enum class Counted : std::uint8_t { columns, rows, elements, groups };
// A small case with that many of them. It has that many columns instead if the space has no groups.
CaseSpec case_with(const Space& space, Counted counted, std::int64_t length, Random& random,
                   std::span<const Signature> among = {});

class WorkTiles {
 public:
  // Notes the rows and the columns that the kernel took at a time for this input. Either may be 0.
  void note(const Case& input, std::int64_t rows, std::int64_t columns);
  // Notes a number that the kernel compared with or divided by, or that the user named.
  void note_size(std::int64_t size, std::int64_t weight = 1);
  [[nodiscard]] bool empty() const { return tiles_.empty() && sizes_.empty(); }
  // One of those numbers, more likely one that was often noted. 0 if there is none.
  [[nodiscard]] std::int64_t draw_size(Random& random) const;

  // Each of the likeliest tile sizes and its neighbours, with the dtypes and cores that it was seen with.
  [[nodiscard]] std::vector<CaseSpec> edge_cases(const Space& space, Random& random) const;
  // One such case, if a size is known that gives at most `max_elements`.
  [[nodiscard]] std::optional<CaseSpec> draw(const Space& space, std::int64_t max_elements,
                                             Random& random) const;

 private:
  struct Tile {
    std::int64_t size;
    std::int64_t width;  // Of the rows, if `size` counts rows. Otherwise 0.
    DType x_dtype, y_dtype;
    Granularity granularity;
    auto operator<=>(const Tile&) const = default;
  };
  struct Sightings {
    std::set<std::int64_t> lengths;  // Of the dimension that was split.
    std::int32_t cores = kMaxCores;  // The fewest.
    std::int64_t axis = -1;
  };

  static CaseSpec case_for(const Space& space, const Tile& tile, const Sightings& seen, std::int64_t length,
                           Random& random);

  std::map<Tile, Sightings> tiles_;
  std::map<std::int64_t, std::int64_t> sizes_;  // With their weights.
};

}  // namespace quantfuzz::harness
