#include "harness/generate/work_tiles.h"

#include <algorithm>

#include "harness/generate/directed.h"

namespace quantfuzz::harness {
namespace {

constexpr std::size_t kMaxTilesKept = 4096;
constexpr std::size_t kMaxTilesTried = 32;
constexpr std::int64_t kMaxTileElements = 1 << 18;

constexpr std::size_t kMaxSizesKept = 256;

// A length at an edge of tiles of about `size` elements or bytes. A compiler may turn `n >= 8` into `n > 7`.
std::int64_t draw_length(std::int64_t size, Random& random) {
  const std::int64_t tile = (size + random.pick({0, 0, 0, 0, 1, -1})) / random.pick({1, 1, 1, 1, 1, 1, 2, 4});
  const std::int64_t rest = random.one_in(6) ? random.between(1, random.pick<std::int64_t>({64, tile}))
                                             : random.pick({-1, 0, 0, 1, 1, 2});
  return std::max<std::int64_t>(tile * random.pick({1, 1, 1, 2, 2, 3}) + rest, 1);
}

}  // namespace

CaseSpec case_with(const Space& space, Counted counted, std::int64_t length, Random& random,
                   std::span<const Signature> among) {
  Shape shape = {random.pick({1, 2}), length};
  if (counted == Counted::rows || (counted == Counted::groups && space.has_groups())) shape = {length, 2};
  if (counted == Counted::elements) shape = {1, length};
  CaseSpec spec = traceable_case(space, shape, random, among);
  if (counted == Counted::groups && space.has_groups()) {
    space.use_groups(spec, DType::int32, random);
    spec.group_ends = random_group_ends(length, length, random);
  }
  return spec;
}

void WorkTiles::note_size(std::int64_t size, std::int64_t weight) {
  if (sizes_.size() == kMaxSizesKept && !sizes_.contains(size))
    sizes_.erase(std::ranges::min_element(sizes_, {}, [](const auto& each) { return each.second; }));
  sizes_[size] += weight;
}

std::int64_t WorkTiles::draw_size(Random& random) const {
  if (sizes_.empty()) return 0;
  std::pair<std::int64_t, std::int64_t> best;
  for (std::int64_t tries = random.between(1, 8); tries > 0; --tries) {
    const auto& each = *std::next(sizes_.begin(), random.below(std::ssize(sizes_)));
    if (each.second > best.second) best = each;
  }
  return best.first;
}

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
  if (!sizes_.empty() && (tiles_.empty() || random.one_in(2))) {
    const std::int64_t length = draw_length(draw_size(random), random);
    // A longer case is drawn as much less often as it takes longer.
    if (2 * length > max_elements || random.below(length) > kMaxTileElements / 4) return std::nullopt;
    const Counted counted =
        random.pick({Counted::columns, Counted::columns, Counted::elements, Counted::rows, Counted::groups});
    return case_with(space, counted, length, random);
  }
  if (tiles_.empty()) return std::nullopt;
  const auto& [tile, seen] = *std::next(tiles_.begin(), random.below(std::ssize(tiles_)));
  const auto lengths = edge_lengths(tile.size);
  const std::int64_t length = lengths[random.below(std::ssize(lengths))];
  if (length * std::max<std::int64_t>(tile.width, 2) > max_elements) return std::nullopt;
  return case_for(space, tile, seen, length, random);
}

}  // namespace quantfuzz::harness
