#include "harness/judge/hazards.h"

#include <fmt/format.h>

#include <cmath>

#include "harness/case/spelling.h"
#include "oracle/evaluator.h"

namespace quantfuzz::harness {
namespace {

// What arithmetic in bfloat16 may lose in a few steps, which is no hazard.
constexpr double kRelativeSlack = 0x1p-6;

// The same meaning of scale and offset, with no rounding, flushing or special case on the way to y.
Recipe ideal(const Recipe& recipe) {
  return {.version = recipe.version,
          .intermediate = Recipe::Intermediate::float64,
          .antiquant_intermediate = Recipe::AntiquantIntermediate::float64,
          .antiquant_offset = recipe.antiquant_offset,
          .flush = Recipe::Flush::none,
          .token_scale = Recipe::TokenScale::divide,
          .nibbles = recipe.nibbles,
          .peak_code = recipe.peak_code,
          .global_scale = recipe.global_scale,
          .offset_form = recipe.offset_form};
}

// The bounds of `data=ordinary`. Beyond them a caller's scale or offset counts as degenerate.
bool is_usable(TensorKind kind, double value) {
  const double size = std::fabs(value);
  return kind == TensorKind::offset ? size <= 256
                                    : size <= 0x1p24 && (kind == TensorKind::data || size >= 0x1p-24);
}

// The wider of the two gaps beside a code.
double step_at(DType dtype, std::uint64_t code) {
  const std::int64_t place = ordinal(dtype, code);
  const auto gap = [&](std::int64_t by) {
    return std::fabs(decode(dtype, from_ordinal(dtype, place + by)) - decode(dtype, code));
  };
  // The two zeros of a float are neighbours.
  return std::max({gap(-1), gap(1), decode(dtype, code) == 0 ? info(dtype).least_value : 0});
}

class HazardSearch {
 public:
  HazardSearch(const Call& call, const Recipe& recipe, const Outputs& outputs)
      : call_(call),
        recipe_(ideal(recipe)),
        outputs_(outputs),
        inverse_(inverse_of(call)),
        tiles_(call, tiling_of(call)) {}

  std::vector<Failure> run() {
    for (const Stage& stage : call_.op->stages) {
      if (stage.result.role == TensorSpec::kOutput && outputs_[stage.result]) search(stage.result);
    }
    return std::move(found_);
  }

 private:
  void search(const TensorSpec& output) {
    const Tensor& got = *outputs_[output];
    const double lowest = lowest_value(got.dtype());
    const double highest = highest_value(got.dtype());
    Evaluator evaluator(call_, recipe_, output, outputs_, Tier::fast);
    Evaluator::Answers answers;
    std::array<std::uint32_t, Evaluator::kStripSize> codes;
    for (std::int64_t begin = 0; begin < evaluator.count(); begin += Evaluator::kStripSize) {
      const int count = evaluator.strip_length(begin);
      evaluator.evaluate(begin, count, answers);
      read_codes(recipe_, got, begin, {codes.data(), static_cast<std::size_t>(count)});
      // A kernel that clips with a scale of its own choosing must still not return NaN.
      const bool must_be_finite = output.is_y() && call_.op->computes_scale() && !is_integer(got.dtype());
      for (int i = 0; i < count; ++i) {
        const double wanted = answers.values[i];
        const bool clips = !(wanted >= lowest && wanted <= highest);
        if (clips ? !must_be_finite : codes[i] == answers.codes[i]) continue;
        examine({&output, begin + i, answers.codes[i], codes[i], evaluator.strip().operands(i)}, wanted,
                clips);
      }
    }
  }

  void examine(Mismatch element, double wanted, bool clips) {
    const TensorSpec& output = *element.output;
    const DType dtype = outputs_[output]->dtype();
    const double got = decode(dtype, element.got);
    element.kind = std::isfinite(got) ? FailureKind::round_trip : FailureKind::non_finite;
    if (find_by(found_, element.kind, &Failure::kind) != nullptr) return;
    if (std::isfinite(got) && (clips || !output.is_y() || !misses(element, got, wanted))) return;
    // Rounding may carry a result that is nearly too large past the end of the range.
    if (!std::isfinite(got) && !(output.is_y() && call_.op->computes_scale()) &&
        std::fabs(wanted) * (1 + kRelativeSlack) > highest_value(dtype))
      return;
    if (output.is_y() &&
        !(std::isfinite(element.operands[kScale]) && std::isfinite(element.operands[kOffset])))
      return;
    if (!call_.op->computes_scale() && !is_usable(TensorKind::scale, element.operands[kScale])) return;
    if (!has_usable_inputs(output.is_y() ? element.index : tiles_.first_element(element.index))) return;

    std::string detail =
        fmt::format("element {} of {} is {}", element.index, output.name, value_text(dtype, element.got));
    if (!clips) detail += fmt::format(", and should be about {:.6g}", wanted);
    if (output.is_y()) {
      detail += fmt::format(": x = {:.9g}, scale = {:.9g}", element.operands[kX], element.operands[kScale]);
      if (element.operands[kOffset] != 0)
        detail += fmt::format(", offset = {:.9g}", element.operands[kOffset]);
    }
    found_.push_back({element.kind, "", std::move(detail), element});
  }

  // Whether y is further from its exact value than one step and the rounding of the operands explain.
  [[nodiscard]] bool misses(const Mismatch& element, double got, double wanted) const {
    const double scale = std::fabs(element.operands[kScale]);
    const double offset = std::fabs(element.operands[kOffset]);
    const double error = std::fabs(got - wanted);
    double terms =
        std::fabs(wanted) + 2 * (inverse_.offset_first ? std::fabs(element.operands[kX]) * scale : offset);
    if (recipe_.offset_form == Recipe::OffsetForm::minimum && !inverse_.offset_first) terms += offset / scale;
    double slack = kRelativeSlack;
    if (call_.op->computes_scale()) {
      // The codes may come from the scale as it was before it was stored.
      const DType dtype = *dtype_of(call_, *call_.op->y().stage->operand_in(kScale));
      if (!is_exponent_only(dtype)) slack += step_at(dtype, encode_nearest(scale, dtype)) / scale;
    }
    // A device may flush subnormals.
    const bool is_negligible = error * (inverse_.scale_power == -1 ? scale : 1) < 0x1p-126;
    return !is_negligible && error > step_at(call_.attrs.y_dtype, element.got) + slack * terms;
  }

  // Whether all that goes into this element is finite, and none of the caller's parameters is degenerate.
  bool has_usable_inputs(std::int64_t element) {
    if (!call_.op->computes_scale()) return is_usable_at(element, 1);
    const std::int64_t tile = tiles_.tile_of(element);
    if (tile == unusable_tile_) return false;
    bool usable = true;
    const std::int64_t width = call_.x().shape().back();
    const bool takes_rows = reduces(call_, Reduce::kMeanSquare);
    tiles_.for_each_part(tile, [&](std::int64_t first, std::int64_t length) {
      usable = usable && (takes_rows ? is_usable_at(first / width * width, std::max(length, width))
                                     : is_usable_at(first, length));
    });
    if (!usable) unusable_tile_ = tile;
    return usable;
  }

  [[nodiscard]] bool is_usable_at(std::int64_t first, std::int64_t length) const {
    // Where x goes through other arithmetic first, a huge value may rightly overflow in it.
    const bool is_direct =
        call_.op->y().stage->operand_in(kX)->role == TensorSpec::kInput ||
        std::ranges::count_if(call_.inputs.slots, [](const auto& each) { return each.has_value(); }) == 1;
    for (const TensorSpec& spec : call_.op->inputs) {
      const auto& tensor = call_.inputs[spec];
      if (!tensor || spec.tiling == nullptr) continue;
      const TileIndexer indexer(call_, tiling_of(call_, spec));
      for (std::int64_t i = first; i < std::min(first + length, call_.x().count()); ++i) {
        const double value =
            decode(tensor->dtype(), code_at(recipe_, *tensor, indexer.tile_of(i) % tensor->count()));
        if (spec.kind == TensorKind::data && is_direct ? !std::isfinite(value) : !is_usable(spec.kind, value))
          return false;
      }
    }
    return true;
  }

  const Call& call_;
  Recipe recipe_;
  const Outputs& outputs_;
  Inverse inverse_;
  TileIndexer tiles_;
  std::int64_t unusable_tile_ = -1;
  std::vector<Failure> found_;
};

}  // namespace

std::vector<Failure> find_hazards(const Call& call, const Recipe& recipe, const Outputs& outputs) {
  return call.x().count() == 0 ? std::vector<Failure>() : HazardSearch(call, recipe, outputs).run();
}

}  // namespace quantfuzz::harness
