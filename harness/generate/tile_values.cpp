#include "harness/generate/tile_values.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "harness/case/edit.h"
#include "harness/generate/fused_values.h"
#include "harness/generate/tile_operands.h"
#include "harness/generate/values.h"

namespace quantfuzz::harness {
namespace {

// Positions for a tile's extreme, mostly where a loop may miss it: the ends, the last vector, a chunk's edge.
std::array<std::int64_t, 6> places_for_extreme(std::int64_t size, Random& random) {
  const std::int64_t anywhere = random.below(size);
  const std::int64_t near_end = size - 1 - anywhere % std::min<std::int64_t>(size, 16);
  const std::int64_t at_boundary = size > 1 ? random_chunk_boundary(size, random) - random.below(2) : 0;
  return {0, size - 1, near_end, at_boundary, anywhere, anywhere};
}

class TileFiller {
 public:
  TileFiller(const Call& call, const Style& style, const ValueDomain& domain, ValuePicker& picker,
             Random& random, std::int64_t max_stored)
      : call_(call),
        style_(style),
        domain_(domain),
        picker_(picker),
        random_(random),
        max_stored_(max_stored),
        dtype_(call.x().dtype()),
        sign_((bit_mask(dtype_) >> 1) + 1),
        has_minimum_(reduces(call, Reduce::kMin)),
        // A seed must keep giving version 1's cases, which are aimed at the default recipe.
        operands_(call, call.op->version > 1 ? domain.recipe : Recipe{}) {}

  // As version 1 fills a row: only its maximum matters.
  void fill_row(std::span<std::uint64_t> tile) {
    const std::uint64_t amax = picker_.amax(style_.scales);
    const double peak = value_of(dtype_, amax);
    const Operands operands = operands_(peak, -peak);
    fill_inside(tile, {static_cast<float>(operands[kScale]), operands[kOffset]}, amax, std::nullopt);
    const auto places = places_for_extreme(std::ssize(tile), random_);
    const bool negative = random_.one_in(2);
    tile[random_.pick(places)] = amax | (negative ? sign_ : 0);
  }

  void fill_tile(std::span<std::uint64_t> tile) {
    const double sign = random_.sign();
    // The other extreme, as a share of the peak. A positive one makes a tile of one sign.
    const bool has_other = has_minimum_ || random_.one_in(8);
    const double share =
        has_other ? random_.pick({-1.0, 0.0, -random_.unit(), -random_.unit(), random_.unit()}) : -1;
    const std::uint64_t amax = pick_amax(sign, share);
    const double peak = sign * value_of(dtype_, amax);
    const std::uint64_t other_bits = picker_.fit_x(peak * share);
    const double other = value_of(dtype_, other_bits);
    fill_inside(tile, operands_.line(peak, other), amax,
                has_other ? std::optional(std::pair(peak, other)) : std::nullopt);
    if (has_other) tile[place_in(tile)] = other_bits;
    tile[place_in(tile)] = amax | (sign < 0 ? sign_ : 0);
    if (style_.aim > Aim::boundary && domain_.data != DataRange::ordinary && random_.one_in(6))
      degrade(tile, peak);
  }

 private:
  std::int64_t place_in(std::span<std::uint64_t> tile) {
    return random_.pick(places_for_extreme(std::ssize(tile), random_));
  }

  // Fills the tile with values smaller than `amax` and, if they are given, between the two `extremes`.
  void fill_inside(std::span<std::uint64_t> tile, TileOperands::Line line, std::uint64_t amax,
                   std::optional<std::pair<double, double>> extremes) {
    const auto is_inside = [&](std::uint64_t bits) {
      return (bits & ~sign_) < amax &&
             (!extremes || (value_of(dtype_, bits) - extremes->second) * extremes->first > 0);
    };
    for (std::uint64_t& bits : tile.first(std::min(std::ssize(tile), max_stored_))) {
      bits = picker_.x(style_.aim, std::isfinite(line.scale) ? line.scale : 1, line.offset);
      if (!is_inside(bits)) bits = picker_.x(Aim::ordinary, static_cast<float>(line.scale / 2), line.offset);
      if (is_inside(bits)) continue;
      bits = extremes ? picker_.fit_x(std::lerp(extremes->first, extremes->second, random_.unit()))
                      : bits & sign_;
    }
    for (std::int64_t i = max_stored_; i < std::ssize(tile); ++i) tile[i] = tile[i - max_stored_];
  }

  // An exponent of the style's size: near 0, or anywhere in `format` and often at its ends.
  int exponent_in(Format format) {
    const bool wide = style_.scales >= ScaleStyle::wide && domain_.data != DataRange::ordinary;
    if (!wide) return static_cast<int>(random_.between(std::max(format.min_exponent, -9), 8));
    const int lowest = format.min_exponent - format.precision;
    if (random_.one_in(2)) return static_cast<int>(random_.between(lowest, format.max_exponent));
    return static_cast<int>(random_.one_in(3) ? format.max_exponent - random_.below(3)
                                              : format.min_exponent + random_.between(-format.precision, 18));
  }

  // A maximum at a binade's edge, or where some rule for a power-of-two scale takes the next exponent.
  double at_threshold() {
    const NumberFormat& element = info(call_.attrs.y_dtype);
    const double top = std::ldexp(element.highest_value, -element.format.max_exponent);
    const double significand =
        random_.pick({1.0, 1.0, 1.0, 1.5, 1.75, 2 - std::ldexp(1, -element.format.precision), top, top,
                      top * std::numbers::sqrt2});
    return std::ldexp(significand, exponent_in(info(dtype_).format));
  }

  // A scale that is a code of its dtype or lies halfway to the next, the ends of its range among them.
  double scale_at_boundary(DType dtype) {
    std::int64_t place =
        ordinal(dtype, bits_of(std::ldexp(1 + random_.unit(), exponent_in(info(dtype).format)), dtype));
    if (style_.scales >= ScaleStyle::wide && domain_.data != DataRange::ordinary && random_.one_in(4))
      place = random_.pick<std::int64_t>(
          {0, 0, 1, ordinal(dtype, bits_of(smallest_normal(dtype), dtype)) - 1, highest_ordinal(dtype)});
    return random_.one_in(4) ? value_of(dtype, from_ordinal(dtype, place)) : midpoint_above(dtype, place);
  }

  std::uint64_t pick_amax(double sign, double share) {
    const DType scale_dtype = *dtype_of(call_, *call_.op->y().stage->operand_in(kScale));
    const Recipe& recipe = domain_.recipe;
    const bool exponent_only = is_exponent_only(scale_dtype);
    const std::uint64_t usual = picker_.amax(style_.scales);
    if (!style_.aims_peaks || style_.aim == Aim::ordinary || style_.scales == ScaleStyle::one ||
        random_.one_in(exponent_only ? 4 : 2))
      return usual;

    // The peak whose unrounded scale is 1, as the recipe's own formula gives it.
    const double unit_peak = std::fabs(1 / operands_.unrounded_scale(sign, sign * share));
    double amax = 0;
    if (const double floor = std::max<double>(recipe.amax_floor, recipe.scale_floor * unit_peak);
        floor > 0 && domain_.data != DataRange::ordinary && random_.one_in(6)) {
      amax = floor * random_.pick({1.0, 1.0, 0.9, 1.1, 0.01});
    } else if (exponent_only || random_.one_in(4)) {
      amax = at_threshold();
    } else {
      // A power of two puts every tie of the codes on a value that even a narrow x holds.
      amax = unit_peak * (random_.one_in(3) ? std::ldexp(1, exponent_in(info(scale_dtype).format))
                                            : scale_at_boundary(scale_dtype));
    }
    if (!(amax > 0 && amax <= highest_value(dtype_))) return usual;
    const std::int64_t place =
        ordinal(dtype_, bits_of(amax, dtype_)) + random_.pick({0, 0, 0, 1, -1, -1, 2, -2});
    return from_ordinal(dtype_, std::max<std::int64_t>(place, 1));
  }

  // Makes the tile zero or constant, repeats its peak with the other sign, or adds NaN or Inf.
  void degrade(std::span<std::uint64_t> tile, double peak) {
    const bool finite = domain_.recipe.tiles != Recipe::Tiles::any && !random_.one_in(8);
    switch (random_.below(finite ? 4 : 7)) {
      case 0:
        std::ranges::generate(
            tile, [&, both = random_.one_in(2)] { return both && random_.one_in(2) ? sign_ : 0; });
        break;
      case 1: std::ranges::fill(tile, picker_.fit_x(random_.one_in(4) ? -0.0 : peak)); break;
      case 2:
      case 3: tile[place_in(tile)] = picker_.fit_x(-peak); break;
      case 4: tile[place_in(tile)] = picker_.fit_x(kNan) | (random_.one_in(2) ? sign_ : 0); break;
      case 5: tile[place_in(tile)] = picker_.fit_x(std::copysign(kInfinity, peak)); break;
      default: std::ranges::fill(tile, picker_.fit_x(kNan));
    }
  }

  const Call& call_;
  const Style& style_;
  const ValueDomain& domain_;
  ValuePicker& picker_;
  Random& random_;
  std::int64_t max_stored_;
  DType dtype_;
  std::uint64_t sign_;
  bool has_minimum_;
  TileOperands operands_;
};

// Divides x by each input that multiplies it before the reductions, so that the products are the aimed
// values.
void undo_factors(Call& call, const ValuePicker& picker) {
  const Stage* stage = call.op->y().stage->operand_in(kX)->stage;
  const TensorSpec* spec = stage != nullptr ? stage->operand_in(kScale) : nullptr;
  if (spec == nullptr || spec->role != TensorSpec::kInput || !call.inputs[*spec]) return;
  const Tensor& factors = *call.inputs[*spec];
  const TileIndexer indexer(call, tiling_of(call, *spec));
  Bits bits = call.x().pattern();
  for (std::int64_t i = 0; i < std::ssize(bits); ++i) {
    const double factor = value_of(factors.dtype(), factors.bits(indexer.tile_of(i)));
    if (std::isnormal(factor)) bits[i] = picker.fit_x(value_of(call.x().dtype(), bits[i]) / factor);
  }
  call.inputs.x() = call.x().with_repeated_bits(bits);
}

}  // namespace

void fill_tiles(Call& call, const Style& style, const ValueDomain& domain, ValuePicker& picker,
                Random& random, std::int64_t max_stored) {
  TileFiller filler(call, style, domain, picker, random, max_stored);
  const TileIndexer tiles(call, tiling_of(call));
  const std::int64_t length = tiles.repeat_length();
  const std::int64_t bands = length > 1 << 19 ? 2 : std::max<std::int64_t>(3, 2 * max_stored / length | 1);
  if (call.op->version == 1) {
    call.inputs.x() =
        x_by_tiles(call, tiles, bands, [&](std::span<std::uint64_t> row) { filler.fill_row(row); });
    return;
  }
  // A band may hold a million tiles, so they repeat too.
  std::vector<Bits> made;
  std::size_t next = 0;
  call.inputs.x() = x_by_tiles(call, tiles, bands, [&](std::span<std::uint64_t> tile) {
    const std::size_t place = next++ % max_stored;
    if (place < made.size() && made[place].size() == tile.size())
      return static_cast<void>(std::ranges::copy(made[place], tile.begin()));
    filler.fill_tile(tile);
    if (place == made.size()) made.emplace_back(tile.begin(), tile.end());
  });
  undo_factors(call, picker);
  aim_producer(call, style, domain, picker, random);
}

}  // namespace quantfuzz::harness
