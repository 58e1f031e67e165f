// Cases at the edges of the work tiles that a kernel says it uses.
#pragma once

#include <map>
#include <set>

#include "harness/generate/space.h"

namespace quantfuzz::harness {

class WorkTiles {
 public:
  // Notes the rows and the columns that the kernel took at a time for this input. Either may be 0.
  void note(const Case& input, std::int64_t rows, std::int64_t columns);
  [[nodiscard]] bool empty() const { return tiles_.empty(); }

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
};

}  // namespace quantfuzz::harness
