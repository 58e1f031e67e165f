#include "harness/generate/opening.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "harness/case/edit.h"
#include "harness/case/spelling.h"
#include "harness/generate/coverage.h"
#include "harness/generate/generated.h"

namespace quantfuzz::harness {
namespace {

constexpr std::size_t kCases = 600;
constexpr int kCandidates = 64;
constexpr std::size_t kPairEvery = 10;
constexpr std::int64_t kMaxPairedElements = 1 << 16;
// Far more distinct values than other cases have, since here each call must count.
constexpr std::int64_t kPeriod = 8191;

enum class Values : std::uint8_t { near_ties, exact_ties, mixed, extremes, edges, every_boundary, peaks };

struct Choice {
  Shape shape;
  // How much the shape is wanted again. Most are there for one path of a kernel, and the rest for many
  // values.
  double appeal;
};

std::vector<Choice> palette(const Space& space, const OpeningOptions& options) {
  std::vector<Choice> all;
  for (const Shape& shape : space.shapes()) all.push_back({shape, element_count(shape) <= 1 << 20 ? 1 : 0.5});
  if (!all.empty()) return all;
  // A row of 15,361 leaves one element after tiles of any power of two up to 1,024, or of 3 or 5 times one.
  all = {{{81, 94}, 1}, {{6, 15361}, 0.5}};
  if (options.tall) all.push_back({{65539, 2}, 0.3});
  all.insert(all.end(), {{{9, 7168}, 0.3},
                         {{23, 287}, 1},
                         {{64, 64}, 0.7},
                         {{5, 6}, 0.4},
                         {{720, 10}, 0.5},
                         {{1, 4102}, 0.5},
                         {{3, 5, 70}, 0.5},
                         {{0, 128}, 0.1},
                         {{2, 15360}, 0.3},
                         {{1, 1}, 0.1},
                         {{131, 258}, 0.5},
                         {{1030}, 0.3},
                         {{3, 0}, 0.1},
                         {{2, 40962}, 0.3}});
  if (space.ranks().back() > 3) all.push_back({Shape(space.ranks().back(), 2), 0.2});
  if (options.sizes > Sizes::small) all.insert(all.end(), {{{515, 1030}, 0.15}, {{2, (1 << 20) + 70}, 0.1}});
  return all;
}

// Gives each tile its maximum at another place: the last, both sides of each power of two, then all the rest.
void move_peaks(Case& input, const Space& space, Random& random) {
  const ValuePicker picker(input, space.domain(), random);
  const bool finite =
      space.domain().data != DataRange::any || space.domain().recipe.tiles != Recipe::Tiles::any;
  std::int64_t number = 0;
  const std::int64_t start = random.below(1 << 20);
  input.inputs.x() =
      x_by_tiles(input, TileIndexer(input, tiling_of(input)), 1021, [&](std::span<std::uint64_t> tile) {
        const auto size = std::ssize(tile);
        for (std::int64_t i = 0; i < size; ++i)
          tile[i] = i < kUsualPeriod ? picker.fit_x(random.sign() * random.unit()) : tile[i - kUsualPeriod];
        const auto seam = static_cast<std::int64_t>(std::bit_floor(tile.size() - 1) >>
                                                    std::min<std::int64_t>((number - 1) / 2, 62));
        const std::int64_t place = number == 0  ? size - 1
                                   : seam >= 16 ? seam - number % 2
                                                : (start + number * 37) % size;
        const double peak = !finite && number > 8 && random.one_in(4) ? random.pick({kNan, kNan, kInfinity})
                                                                      : 3 + random.unit();
        // Encoding need not keep the sign of a NaN.
        tile[place] = picker.fit_x(peak) | (random.one_in(2) ? (bit_mask(input.x().dtype()) >> 1) + 1 : 0);
        ++number;
      });
}

DirectedCase with_values(CaseSpec spec, Values values, const Space& space, Random& random) {
  using S = ScaleStyle;
  using O = OffsetStyle;
  const auto with = [&](void (*fill)(Case&, const Space&, Random&)) -> Finish {
    return [&space, fill](Case& input, Random& own) {
      if (input.x().count() > 0) fill(input, space, own);
    };
  };
  switch (values) {
    case Values::near_ties:
      spec.style = {Aim::boundary, S::fine, random.pick({O::positive, O::negative, O::mixed})};
      break;
    case Values::exact_ties:
      spec.style = {Aim::mixed, random.pick({S::one, S::power_of_two, S::round_number}),
                    random.pick({O::positive, O::negative, O::zero})};
      break;
    case Values::mixed: spec.style = {Aim::mixed, S::mixed, O::mixed}; break;
    case Values::extremes:
      spec.style = {Aim::mixed, S::wide, random.pick({O::mixed, O::large})};
      if (space.domain().data != DataRange::ordinary) break;
      // For ordinary data that style gives only scales near 1.
      return {spec, with([](Case& input, const Space& own, Random& values) {
                fill_with_scales_of(std::ldexp(1, values.pick({-23, -23, -18, -12, 10, 22})), input, own,
                                    values);
              })};
    case Values::edges: return {spec, with(fill_with_edges)};
    case Values::every_boundary:
      spec.style = {Aim::ordinary, S::one, O::zero};
      return {spec, with(aim_at_every_boundary)};
    case Values::peaks: return {spec, with(move_peaks)};
  }
  return {spec};
}

class Opening {
 public:
  Opening(const Space& space, const OpeningOptions& options)
      : space_(space),
        palette_(palette(space, options)),
        uses_(palette_.size()),
        coverage_(space),
        random_(options.seed) {}

  DirectedCase next() {
    const std::size_t shape = next_shape();
    std::optional<Candidate> best;
    for (int i = 0; i < kCandidates; ++i) {
      Candidate each = draw(shape);
      if (!best || each.gain > best->gain) best = std::move(each);
    }
    coverage_.add(best->settings);
    ++uses_[shape];
    if (random_.one_in(2)) vary_execution(best->spec, random_);
    DirectedCase made = with_values(std::move(best->spec), best->values, space_, random_);
    if (++made_ % kPairEvery == 0 && element_count(made.spec.shape) <= kMaxPairedElements)
      made.successors = {similar_to(made.spec, shape)};
    if (!made.successors.empty()) made.finish = nullptr;
    return made;
  }

 private:
  struct Candidate {
    CaseSpec spec;
    Values values;
    Coverage::Settings settings;
    double gain;
  };

  // A call with the same shapes and addresses shows a stale cache. It has other values and groups, and often
  // other modes or tiles too.
  CaseSpec similar_to(const CaseSpec& first, std::size_t shape) {
    CaseSpec spec = first;
    if (!spec.group_ends.empty())
      spec.group_ends = random_group_ends(row_count(spec.shape), std::ssize(spec.group_ends), random_);
    for (int tries = random_.one_in(3) ? 0 : kCandidates; tries > 0; --tries) {
      const CaseSpec other = draw(shape).spec;
      if (other.signature.dtypes != first.signature.dtypes || other.signature.attrs == first.signature.attrs)
        continue;
      spec.signature = other.signature;
      spec.axis = other.axis;
      break;
    }
    return spec;
  }

  // The first four in order. Then each gets a share of the calls that suits its appeal.
  std::size_t next_shape() const {
    if (made_ < std::min<std::size_t>(4, palette_.size())) return made_;
    const auto wait = [&](std::size_t i) {
      return (uses_[i] + 0.3) / (palette_[i].appeal * palette_[i].appeal);
    };
    return std::ranges::min(std::views::iota(std::size_t{0}, palette_.size()), {}, wait);
  }

  Values draw_values(const CaseSpec& spec, bool is_new_shape) {
    const bool computes_scale = space_.op().computes_scale();
    const bool holds_many = spec.shape.back() >= 23 && row_count(spec.shape) >= 23;
    // A new shape is there for its indexes, which extreme values would hide.
    if (made_ > 0 && (is_new_shape || element_count(spec.shape) > 1 << 16))
      return computes_scale && (is_new_shape || random_.one_in(2)) ? Values::peaks : Values::near_ties;
    const auto values = static_cast<Values>(random_.below(computes_scale ? 7 : 6));
    const bool suits = values == Values::edges
                           ? holds_many && space_.domain().data != DataRange::ordinary
                           : values != Values::every_boundary || info(spec.signature.x_dtype()).bits > 8;
    return suits ? values : Values::mixed;
  }

  Candidate draw(std::size_t shape) {
    CaseSpec spec = space_.draw(palette_[shape].shape, random_);
    spec.max_stored = kPeriod;
    // The device's asserts refuse many shapes.
    if (spec.signature.attrs.device_asserts && !random_.one_in(8))
      spec.signature = random_.pick(space_.signatures());
    if (random_.one_in(6)) spec.group_size = random_.pick<std::int64_t>({515, 65539});
    if (spec.shape.size() > 2 && random_.one_in(2)) spec.block = {2, 2, spec.block.back()};
    const std::int64_t rows = row_count(spec.shape);
    if (spec.signature.has(TensorKind::index))
      spec.group_ends = random_group_ends(
          rows, random_.pick<std::int64_t>({3, 9, 41, spec.shape.back() < 100 ? 2100 : 5}), random_);
    const Values values = draw_values(spec, uses_[shape] == 0);
    if (values == Values::edges) use_finest_tiling(spec, space_);
    if (values == Values::edges && space_.op().computes_scale() && random_.one_in(2)) spec.block = {1, 0};

    const bool has_axis = spec.granularity == Granularity::channel || spec.granularity == Granularity::block;
    const auto rank = static_cast<int>(spec.shape.size());
    const std::int64_t along = has_axis ? std::min(rank - normalized_axis(spec.axis, rank), 3) : 0;
    const std::int64_t tiles = spec.granularity == Granularity::tile
                                   ? 1 + std::min<std::int64_t>(spec.block.front(), 2) * 3 +
                                         std::min<std::int64_t>(spec.block.back(), 2)
                                   : 0;
    Coverage::Settings settings =
        coverage_.settings_of({static_cast<std::int64_t>(values), static_cast<std::int64_t>(shape),
                               static_cast<std::int64_t>(spec.granularity) + 8 * along + 32 * tiles},
                              spec.signature);
    // One scale for a whole call leaves most kinds of scale and of index untried.
    const bool has_one_scale = spec.granularity == Granularity::tensor || tiles == 1;
    const double gain = coverage_.gain(settings) * (has_one_scale ? 0.7 : 1);
    return {std::move(spec), values, std::move(settings), gain};
  }

  const Space& space_;
  std::vector<Choice> palette_;
  std::vector<int> uses_;
  Coverage coverage_;
  Random random_;
  std::size_t made_ = 0;
};

// The cases that aim at validation. The rules that they break take turns, since some have hundreds of cases.
Family refusals(const Space& space, Random& random) {
  constexpr std::size_t kWordsOfRule = 3;
  std::map<std::string, std::int64_t> seen;
  std::multimap<std::int64_t, DirectedCase> by_turn;
  for (const auto make : {traps, invalid_arguments, invalid_pairs}) {
    Family family = make(space, random);
    random.shuffle(family);
    family.resize(std::min(family.size(), space.shapes().empty() ? kCases : kCases / 20));
    for (DirectedCase& each : family) {
      // CaseStream would draw other values, on which it may depend whether a case is refused.
      Random own(random.next());
      Case input = space.build(each.spec, own);
      if (each.finish) each.finish(input, own);
      const Refusal refusal = validate(input);
      if ((!refusal && make != traps) || !space.admits(input)) continue;
      const std::vector<std::string_view> words = split(refusal.message, " -0123456789[],");
      const std::string rule = refusal.reason == Reason::invalid_argument
                                   ? joined(std::span(words).first(std::min(words.size(), kWordsOfRule)), " ")
                                   : fmt::format("{} {}", name(refusal.reason), refusal.position > 64);
      const std::int64_t turn = seen[rule]++ + (input.x().count() == 0 && seen["empty"]++ > 1 ? 1 : 0);
      each.finish = [input](Case& built, Random&) { built = input; };
      by_turn.emplace(turn, std::move(each));
    }
  }
  Family all;
  for (auto& [turn, each] : by_turn) all.push_back(std::move(each));
  return all;
}

}  // namespace

std::vector<DirectedCase> opening_cases(const Space& space, const OpeningOptions& options) {
  constexpr std::size_t kRefusalEvery = 3;
  if (space.empty()) return {};
  Random random(options.seed);
  Family refused = space.takes_invalid() ? refusals(space, random) : Family{};
  Opening opening(space, options);
  std::vector<DirectedCase> cases;
  for (std::size_t i = 1, next = 0; i <= kCases; ++i)
    cases.push_back(i % kRefusalEvery == 0 && next < refused.size() ? std::move(refused[next++])
                                                                    : opening.next());
  return cases;
}

}  // namespace quantfuzz::harness
