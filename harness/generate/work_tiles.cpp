#include "harness/generate/work_tiles.h"

#include <algorithm>

#include "harness/generate/directed.h"

namespace quantfuzz::harness {
namespace {

constexpr std::size_t kMaxTilesKept = 4096;
constexpr std::size_t kMaxTilesTried = 32;
constexpr std::int64_t kMaxTileElements = 1 << 18;

// The last length leaves a tile that is neither the first nor full.
std::array<std::int64_t, 5> edge_lengths(std::int64_t size) {
  return {std::max<std::int64_t>(size - 1, 1), size, size + 1, 2 * size, 2 * size + 1};
}

}  // namespace

void WorkTiles::note(const Case& input, std::int64_t rows, std::int64_t columns) {
  if ((rows <= 0 && columns <= 0) || validate(input) || input.x().rank() == 0 || input.x().count() == 0)
    return;
  const std::int64_t width = input.x().shape().back();
  const auto add = [&](std::int64_t size, std::int64_t row_width, std::int64_t length) {
    if (size < 2 || size >= length || size > kMaxTileElements / std::max<std::int64_t>(row_width, 1)) return;
    const Tile tile{size, row_width, input.x().dtype(), input.attrs.y_dtype, granularity_of(input)};
    if (tiles_.size() == kMaxTilesKept && !tiles_.contains(tile)) return;
    Sightings& seen = tiles_[tile];
    if (seen.lengths.size() < kMaxTilesTried) seen.lengths.insert(length);
    if (input.cores > seen.cores) return;
    seen.cores = input.cores;
    seen.axis = input.attrs.axis == -1 || input.attrs.axis == input.x().rank() - 1 ? -1 : 0;
  };
  add(rows, width, input.x().count() / width);
  add(columns, 0, width);
}

CaseSpec WorkTiles::case_for(const Space& space, const Tile& tile, const Sightings& seen, std::int64_t length,
                             Random& random) {
  std::vector<Signature> among;
  std::ranges::copy_if(space.signatures(), std::back_inserter(among), [&](const Signature& each) {
    return each.x_dtype() == tile.x_dtype && each.attrs.y_dtype == tile.y_dtype;
  });
  CaseSpec spec =
      traceable_case(space, tile.width > 0 ? Shape{length, tile.width} : Shape{2, length}, random, among);
  spec.granularity = tile.granularity;
  spec.axis = seen.axis;
  spec.cores = seen.cores;
  return spec;
}

std::vector<CaseSpec> WorkTiles::edge_cases(const Space& space, Random& random) const {
  // A size that local memory sets recurs for many lengths. One that only shares out a length does not.
  std::vector<const std::pair<const Tile, Sightings>*> ranked;
  ranked.reserve(tiles_.size());
  for (const auto& each : tiles_) ranked.push_back(&each);
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const auto* each) { return each->second.lengths.size(); });
  ranked.resize(std::min(ranked.size(), kMaxTilesTried));
  std::vector<CaseSpec> specs;
  for (const auto* each : ranked) {
    for (const std::int64_t length : edge_lengths(each->first.size))
      specs.push_back(case_for(space, each->first, each->second, length, random));
  }
  return specs;
}

std::optional<CaseSpec> WorkTiles::draw(const Space& space, std::int64_t max_elements, Random& random) const {
  if (tiles_.empty()) return std::nullopt;
  const auto& [tile, seen] = *std::next(tiles_.begin(), random.below(std::ssize(tiles_)));
  const auto lengths = edge_lengths(tile.size);
  const std::int64_t length = lengths[random.below(std::ssize(lengths))];
  if (length * std::max<std::int64_t>(tile.width, 2) > max_elements) return std::nullopt;
  return case_for(space, tile, seen, length, random);
}

}  // namespace quantfuzz::harness
