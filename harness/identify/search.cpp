#include "harness/identify/search.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace quantfuzz::harness {
namespace {

// The values to try for one field.
struct Candidates {
  const RecipeField* field;
  std::vector<float> values;
};
using FieldSet = std::vector<Candidates>;

std::size_t digits(float value) {
  const std::string text = fmt::format("{}", value);
  const std::string mantissa = text.substr(0, text.find('e'));
  return mantissa.size() - std::min(mantissa.find_first_not_of("0."), mantissa.size());
}

Candidates number_candidates(std::string_view name, std::vector<float> values) {
  std::erase_if(values, [](float value) { return !(value > 0) || std::isinf(value); });
  // Several neighbours may give the same scale. The one that a person wrote has the fewest digits.
  std::ranges::sort(values,
                    [](float a, float b) { return std::pair(digits(a), a) < std::pair(digits(b), b); });
  values.erase(std::unique(values.begin(), values.end()), values.end());
  values.push_back(0);
  return {find_recipe_field(name), std::move(values)};
}

bool is_zero_tile(const Call& call, const TensorSpec& scale, std::int64_t tile) {
  bool zero = true;
  TileIndexer(call, tiling_of(call, scale)).for_each_part(tile, [&](std::int64_t first, std::int64_t length) {
    for (std::int64_t i = first; zero && i < first + length; ++i)
      zero = decode(call.x().dtype(), call.x().bits(i)) == 0;
  });
  return zero;
}

// Candidates for the recipe's numeric fields. A floor shows as the smallest scale that the kernel returns.
std::vector<FieldSet> number_blocks(const Evidence& evidence) {
  std::map<DType, float> smallest;
  std::vector<float> of_zero_row;
  for (const Evidence::Sample& sample : evidence.samples()) {
    const Case& input = sample.observed.input;
    for (const OutputStrip& strip : sample.strips) {
      if (strip.output->kind != TensorKind::scale) continue;
      const Tensor& scales = *sample.observed.outputs[*strip.output];
      for (std::int64_t row = strip.begin; row < std::min(strip.begin + 256, scales.count()); ++row) {
        const auto scale = std::fabs(static_cast<float>(decode(scales.dtype(), scales.bits(row))));
        if (!(scale > 0)) continue;
        float& least = smallest.try_emplace(input.attrs.y_dtype, scale).first->second;
        least = std::min(least, scale);
        if (of_zero_row.empty() && is_zero_tile(input, *strip.output, row)) of_zero_row.push_back(scale);
      }
    }
  }
  std::vector<float> scale_floors;
  std::vector<float> amax_floors;
  for (const auto& [dtype, scale] : smallest) {
    scale_floors.push_back(scale);
    const double range = highest_value(dtype) - lowest_value(dtype);
    std::vector divisors = {highest_value(dtype)};
    if (evidence.version() > 1)
      divisors.insert(divisors.end(), {range / 2, range, (range - 1) / 2, (range + 1) / 2});
    for (const double divisor : divisors) {
      const std::int64_t place = ordinal(DType::float32, encode_nearest(scale * divisor, DType::float32));
      for (int step = -2; step <= 2; ++step)
        amax_floors.push_back(
            static_cast<float>(decode(DType::float32, from_ordinal(DType::float32, place + step))));
    }
  }
  std::vector<FieldSet> blocks = {{number_candidates("amax_floor", amax_floors)},
                                  {number_candidates("scale_floor", scale_floors)}};
  // With one output dtype the two floors are equivalent, so try the one with fewer digits first.
  if (digits(blocks[1][0].values[0]) < digits(blocks[0][0].values[0])) std::swap(blocks[0], blocks[1]);
  blocks.push_back({number_candidates("zero_row_scale", of_zero_row)});
  return blocks;
}

// Three or four choices that may help only when changed together.
std::vector<FieldSet> coupled_blocks(int version) {
  std::vector<std::vector<std::string_view>> names = {
      {"division", "fused", "intermediate", "offset_order"},
      {"offset_order", "ties", "integer_overflow"},
      {"antiquant_intermediate", "antiquant_offset", "nibbles", "float16_overflow"},
      {"division", "token_scale", "token_codes", "flush"},
      {"zero_row", "amax_nan", "integer_nan", "float_nan"}};
  if (version > 1) {
    names.insert(names.end(), {{"peak_code", "token_scale", "scale_intermediate"},
                               {"global_scale", "division", "token_scale"},
                               {"offset_form", "offset_order", "token_codes", "ties"},
                               {"division", "token_codes", "ties", "intermediate"}});
  }
  std::vector<FieldSet> blocks;
  for (const auto& together : names) {
    FieldSet& block = blocks.emplace_back();
    for (const std::string_view name : together)
      block.push_back({find_recipe_field(name), find_recipe_field(name)->strict_values(version)});
  }
  return blocks;
}

// Every pair of the fields that can change the result of some sample.
std::vector<FieldSet> pair_blocks(std::vector<FieldSet> singles, const Evidence& evidence,
                                  const Recipe& recipe) {
  std::erase_if(singles, [&](const FieldSet& block) {
    return std::all_of(block[0].values.begin(), block[0].values.end(), [&](float value) {
      return evidence.equivalent(block[0].field->with(recipe, value), recipe);
    });
  });
  std::vector<FieldSet> pairs;
  for (std::size_t i = 0; i < singles.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) pairs.push_back({singles[j][0], singles[i][0]});
  }
  return pairs;
}

class Descent {
 public:
  Descent(Evidence& evidence, Recipe start)
      : evidence_(evidence), best_(std::move(start)), score_(evidence.score(best_)) {}

  // Returns whether any of the blocks gave a better recipe.
  bool improve(const std::vector<FieldSet>& blocks) {
    const auto before = score_.cost;
    for (const FieldSet& block : blocks) try_all(Recipe(best_), block);
    return score_.cost < before;
  }

  [[nodiscard]] const Recipe& best() const { return best_; }

 private:
  void try_all(const Recipe& recipe, std::span<const Candidates> candidates) {
    if (score_.clean()) return;
    if (!candidates.empty()) {
      for (const float value : candidates[0].values)
        try_all(candidates[0].field->with(recipe, value), candidates.subspan(1));
    } else if (const Score score = evidence_.score(recipe, score_.cost[0]); score.cost < score_.cost) {
      best_ = recipe;
      score_ = score;
    }
  }

  Evidence& evidence_;
  Recipe best_;
  Score score_;
};

}  // namespace

std::vector<const RecipeField*> differences(const Recipe& a, const Recipe& b) {
  std::vector<const RecipeField*> found;
  for (const RecipeField& field : recipe_fields()) {
    if (field.of(a) != field.of(b)) found.push_back(&field);
  }
  return found;
}

Recipe best_recipe(Evidence& evidence, Recipe start) {
  std::vector<FieldSet> singles;
  for (const RecipeField& field : recipe_fields()) {
    if (auto values = field.strict_values(evidence.version()); values.size() > 1)
      singles.push_back({{&field, std::move(values)}});
  }
  for (FieldSet& block : number_blocks(evidence)) singles.push_back(std::move(block));
  const std::vector<FieldSet> coupled = coupled_blocks(evidence.version());
  Descent descent(evidence, std::move(start));
  while (descent.improve(singles) || descent.improve(coupled) ||
         descent.improve(pair_blocks(singles, evidence, descent.best()))) {
  }
  return descent.best();
}

Recipe moved_towards(Recipe recipe, const Recipe& goal, const AcceptChange& accept) {
  for (bool moved = true; moved;) {
    moved = false;
    // In reverse order, so that the numeric and domain fields change before the main arithmetic choices.
    const std::vector<const RecipeField*> remaining = differences(recipe, goal);
    for (auto field = remaining.rbegin(); field != remaining.rend(); ++field) {
      Recipe after = (*field)->with(recipe, (*field)->of(goal));
      if (!accept(**field, recipe, after)) continue;
      recipe = std::move(after);
      moved = true;
    }
  }
  return recipe;
}

}  // namespace quantfuzz::harness
