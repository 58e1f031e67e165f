// Known ways to take a tile's maximum over the wrong elements.
#include <fmt/format.h>

#include <cmath>

#include "harness/explain/known_bugs.h"

namespace quantfuzz::harness {
namespace {

constexpr std::int64_t kMaxElements = 1 << 16;

using Values = std::vector<double>;
// Gives the values that the kernel takes the maximum of, from those of the tile.
using Choose = std::function<Values(const Element&, Values tile)>;

double x_at(const Call& call, std::int64_t index) { return decode(call.x().dtype(), call.x().bits(index)); }

Values tile_values(const Call& call, std::int64_t tile) {
  Values values;
  TileIndexer(call, tiling_of(call)).for_each_part(tile, [&](std::int64_t first, std::int64_t length) {
    for (std::int64_t i = first; i < first + length; ++i) values.push_back(x_at(call, i));
  });
  return values;
}

Predict maximum_of(Choose choose) {
  return [choose = std::move(choose)](const Element& element) -> Prediction {
    const Call& call = element.call;
    const bool reduces_x =
        std::ranges::count_if(call.inputs.slots, [](const auto& each) { return each.has_value(); }) == 1;
    if (element.output.kind != TensorKind::scale || !reduces_x || !call.attrs.symmetric ||
        call.x().count() > kMaxElements)
      return std::nullopt;
    double peak = 0;
    for (const double value : choose(element, tile_values(call, element.index))) {
      if (!std::isfinite(value)) return std::nullopt;
      if (std::fabs(value) > std::fabs(peak)) peak = value;
    }
    Operands operands = element.operands;
    const Stage::Operand& first = element.output.stage->operands.front();
    operands[first.place] =
        std::get<Reduce>(first.spec->stage->step).kind == Reduce::kAmax ? std::fabs(peak) : peak;
    return evaluate_exactly(element.formula(), operands).code;
  };
}

// The part of the tile from `begin` to `end`, both given the tile's size.
Predict part(std::function<std::pair<std::size_t, std::size_t>(std::size_t size)> range) {
  return maximum_of([range = std::move(range)](const Element&, const Values& tile) {
    const auto [begin, end] = range(tile.size());
    return Values(tile.data() + std::min(begin, tile.size()), tile.data() + std::min(end, tile.size()));
  });
}

Values every_nth(const Call& call, std::int64_t first, std::int64_t step) {
  Values values;
  for (std::int64_t i = first; i < call.x().count(); i += step) values.push_back(x_at(call, i));
  return values;
}

}  // namespace

std::vector<KnownBug> maximum_bugs() {
  std::vector<KnownBug> bugs;
  const auto add = [&](std::string_view id, std::string words, Predict predict) {
    bugs.push_back({id, std::move(words), std::move(predict), /*takes_other_data=*/true});
  };
  add("signed_maximum", "a maximum of the values, not of their sizes",
      maximum_of([](const Element&, Values tile) {
        for (double& value : tile) value = std::max(value, 0.0);
        return tile;
      }));
  add("signed_maximum", "a maximum of the values, not of their sizes",
      maximum_of([](const Element&, const Values& tile) { return Values{std::ranges::max(tile)}; }));
  add("tensor_maximum", "a maximum over the whole tensor",
      maximum_of([](const Element& e, const Values&) { return every_nth(e.call, 0, 1); }));
  add("column_maximum", "a maximum over the wrong axis", maximum_of([](const Element& e, const Values&) {
        const std::int64_t width = e.call.x().shape().back();
        return every_nth(e.call, e.index % width, width);
      }));
  add("carried_maximum", "a maximum that is carried over from earlier rows",
      maximum_of([](const Element& e, Values tile) {
        for (std::int64_t earlier = 0; earlier < e.index; ++earlier)
          std::ranges::copy(tile_values(e.call, earlier), std::back_inserter(tile));
        return tile;
      }));
  // The shrunk case seldom tells which part is left out, so all these share their words.
  const auto add_part = [&](auto range) {
    add("partial_maximum", "a maximum over only part of the elements", part(range));
  };
  add_part([](std::size_t size) { return std::pair(std::size_t{1}, size); });
  add_part([](std::size_t size) { return std::pair(std::size_t{0}, size - 1); });
  add_part([](std::size_t size) { return std::pair(std::size_t{0}, size / 2); });
  for (std::size_t chunk = 2; chunk <= kMaxElements; chunk *= 2) {
    add_part([=](std::size_t size) { return std::pair(std::size_t{0}, size / chunk * chunk); });
    add_part([=](std::size_t) { return std::pair(std::size_t{0}, chunk); });
    add_part([=](std::size_t size) { return std::pair((size - 1) / chunk * chunk, size); });
  }
  return bugs;
}

}  // namespace quantfuzz::harness
