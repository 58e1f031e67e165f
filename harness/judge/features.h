// Coverage features: what each case exercised, for the table of what a run reached.
#pragma once

#include <cstdint>
#include <string_view>

#include "harness/case/case.h"
#include "oracle/evaluator.h"

namespace quantfuzz::harness {

// Things that happen to one element.
enum class ValueFeature : std::uint8_t {
  tie_down,  // Exactly between two codes, and rounded towards zero.
  tie_up,
  near_tie,  // Within two float32 ULPs of a tie.
  exact,
  saturated_low,
  saturated_high,
  beyond_int32,
  nan,
  infinity,
  negative_zero,
  subnormal_x,
  subnormal_y,
  negative_scale,
  degenerate_scale,  // Zero, subnormal, Inf or NaN.
};
inline constexpr int kValueFeatureCount = static_cast<int>(ValueFeature::degenerate_scale) + 1;

// Things that are true of a whole case.
enum class ShapeFeature : std::uint8_t {
  empty,
  short_rows,      // Under 16.
  whole_vectors,   // A multiple of 64.
  tail,            // Over 64, and no multiple of 16.
  long_rows,       // Over 8,192.
  very_long_rows,  // Over 2^20.
  many_rows,       // Over 65,536.
  square,
  several_cores,
  spare_cores,  // More cores than rows.
  small_tiles,
  misaligned,
  empty_first_group,
  empty_middle_group,
  empty_last_group,
  many_groups,  // Over 256.
  partial_block,
};
inline constexpr int kShapeFeatureCount = static_cast<int>(ShapeFeature::partial_block) + 1;

std::string_view name(ValueFeature value_feature);
std::string_view name(ShapeFeature shape_feature);
bool can_happen(ValueFeature value_feature, const Operator& op);
bool can_happen(ShapeFeature shape_feature, const Operator& op);

struct Features {
  Reason refusal = Reason::ok;
  std::uint32_t shapes = 0;          // A bit for each ShapeFeature.
  std::uint32_t value_features = 0;  // A bit for each ValueFeature.

  [[nodiscard]] bool has(ShapeFeature shape_feature) const {
    return (shapes >> static_cast<int>(shape_feature) & 1) != 0;
  }
  [[nodiscard]] bool has(ValueFeature value_feature) const;

  void note_case(const Case& input, const Refusal& oracle_refusal);
  // Notes the strip of y that `evaluator` has just worked out.
  void note_strip(const Call& call, const Evaluator& evaluator, int count, const Evaluator::Answers& answers);
};

}  // namespace quantfuzz::harness
