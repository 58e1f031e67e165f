#include "harness/judge/diagnosis.h"

#include <algorithm>
#include <cmath>

#include "harness/case/edit.h"
#include "harness/judge/symptom.h"

namespace quantfuzz::harness {
namespace {

using Kind = FailureKind;

// A value that is exact in every dtype, and still exact after adding an offset of 1.
constexpr double kPlain = 4;

void repeat_values(std::optional<Tensor>& tensor, std::initializer_list<double> values) {
  if (!tensor) return;
  Bits bits;
  for (const double value : values) bits.push_back(encode_nearest(value, tensor->dtype()));
  tensor = tensor->with_repeated_bits(bits);
}

// The same call, with `data` repeated through x, and other inputs that change no value. With `doubled`, that
// element's own factors are 2, so a kernel that reads another element's factors gives another result.
Case with_data(Case input, std::initializer_list<double> data, std::optional<std::int64_t> doubled = {}) {
  for (const TensorSpec& spec : input.op->inputs) {
    auto& tensor = input.inputs[spec];
    if (spec.kind == TensorKind::data) repeat_values(tensor, data);
    if (spec.kind == TensorKind::offset) repeat_values(tensor, {0});
    if (spec.kind != TensorKind::scale || !tensor) continue;
    Bits bits(doubled ? tensor->count() : 1, encode_nearest(1, tensor->dtype()));
    if (doubled)
      bits[TileIndexer(input, tiling_of(input, spec)).tile_of(*doubled)] = encode_nearest(2, tensor->dtype());
    tensor = tensor->with_repeated_bits(bits);
  }
  return input;
}

// Calls the kernel on variations of a case, and looks at the one element that was wrong.
class Diagnosis {
 public:
  Diagnosis(Runner& runner, std::size_t variant, const Case& input, const Recipe& recipe,
            const MemorySetup& setup, const Mismatch& mismatch)
      : runner_(runner),
        variant_(variant),
        input_(input),
        recipe_(recipe),
        setup_(setup),
        mismatch_(mismatch),
        inverse_(inverse_of(input)) {}

  // Tests the kernel on the simplest inputs first, since the first test that fails is nearest to the cause.
  Kind kind() {
    if (is_right_when_dense()) return Kind::strides;
    if (const auto blamed = blame_memory_setup()) return *blamed;
    if (!mismatch_.output->is_y()) return mismatch_.kind;
    if (input_.op->computes_scale()) return kind_in_tile();

    if (fails_on_trivial_operands(kPlain) || fails_on_trivial_operands(-kPlain)) return Kind::value;
    if (!ask(all_like(input_, recipe_, mismatch_)).wrong()) return Kind::indexing;
    const Formula formula = Reference::make(input_, recipe_, *mismatch_.output).formula;
    const Trace trace = evaluate_exactly(formula, mismatch_.operands);
    // Test the cast alone. A narrow x may miss the first two values by a code, so try the expected one too.
    for (const double value : {trace.value, trace.registers[formula.rounded_early.value_or(formula.result)],
                               decode(input_.attrs.y_dtype, mismatch_.expected)}) {
      if (const Answer alone = ask_cast(value); alone.wrong()) return kind_in_cast(alone);
    }
    if (const auto blamed = blame_an_operand()) return *blamed;
    return mismatch_.kind == Kind::subnormal ? subnormal_or_rounding() : mismatch_.kind;
  }

 private:
  struct Answer {
    std::optional<std::uint32_t> code;  // Nothing if the call was not made or did not succeed.
    std::optional<Kind> symptom;        // If the code is wrong.
    double value = 0;                   // What should have gone into the cast.
    double expected = 0;

    [[nodiscard]] bool wrong() const { return symptom.has_value(); }
    [[nodiscard]] bool far_off() const { return wrong() && symptom != Kind::rounding; }
  };

  Answer ask(const Case& input) { return runner_.subject().takes(input) ? ask(input, setup_) : Answer{}; }

  Answer ask(const Case& input, const MemorySetup& setup) {
    const Observation observation = runner_.run(variant_, input, setup);
    if (observation.reply.ending != Reply::Ending::returned || observation.reply.code != QF_OK) return {};
    Evaluator evaluator(input, recipe_, *mismatch_.output, observation.outputs);
    const Tensor& output = *observation.outputs[*mismatch_.output];
    const std::uint32_t code = code_at(recipe_, output, mismatch_.index);
    const Operands operands = evaluator.operands(mismatch_.index);
    const Reference& reference = evaluator.reference();
    const Trace trace = reference.evaluate_exactly(operands);
    Answer answer{code, std::nullopt, trace.value, decode(output.dtype(), trace.code)};
    if (!evaluator.admits(mismatch_.index, code))
      answer.symptom = symptom_of(reference.formula, trace,
                                  {mismatch_.output, mismatch_.index, trace.code, code, operands});
    return answer;
  }

  // The same call, with these operands for every element.
  [[nodiscard]] Case uniform(double x, double scale, double offset) const {
    Case input = with_data(input_, {x});
    repeat_values(input.given(TensorKind::scale), {scale});
    repeat_values(input.given(TensorKind::offset), {offset});
    return input;
  }

  // Whether the kernel is wrong even on trivial operands: a product or quotient of size `term`, a scale of 2
  // with the wrong element's sign, and an offset of 1 (0 if that element's offset is 0).
  bool fails_on_trivial_operands(double term) {
    const bool offset_is_code =
        recipe_.offsets == Recipe::Offsets::codes && is_narrow_float(inverse_.quantized);
    const double x = inverse_.offset_first ? term : std::ldexp(term, -inverse_.scale_power);
    const Answer answer = ask(uniform(x, std::signbit(mismatch_.operands[kScale]) ? -2 : 2,
                                      offset_is_code || mismatch_.operands[kOffset] == 0 ? 0 : 1));
    return answer.wrong() && !is_extreme(input_.attrs.y_dtype, answer.expected);
  }

  // A power of two that multiplies by about `factor`, as far as the scale's dtype reaches.
  [[nodiscard]] double scale_for(double factor) const {
    if (!std::isnormal(factor)) return 1;
    const Format format = info(input_.given(TensorKind::scale)->dtype()).format;
    return std::ldexp(
        1, std::clamp(std::ilogb(factor) / inverse_.scale_power, format.min_exponent, format.max_exponent));
  }

  // Calls the kernel with operands whose exact arithmetic feeds about `value` into the cast.
  Answer ask_cast(double value) {
    if (inverse_.offset_first) return ask(uniform(std::copysign(1, value), std::fabs(value), 0));
    const bool short_range = info(input_.x().dtype()).format.max_exponent < kFloat32.max_exponent;
    const double scale = short_range ? scale_for(value) : 1;
    return ask(uniform(value / std::pow(scale, inverse_.scale_power), scale, -0.0));
  }

  bool is_right_when_dense() {
    if (!has_views(input_)) return false;
    Case dense = input_;
    dense.placement.views = {};
    const Answer answer = ask(dense);
    return answer.code && !answer.wrong();
  }

  std::optional<Kind> blame_memory_setup() {
    const auto changes = [&](bool fill, bool poison) {
      const MemorySetup other{setup_.mirrored, setup_.other_fill != fill, setup_.other_poison != poison};
      return ask(input_, other).code.value_or(mismatch_.got) != mismatch_.got;
    };
    if (!changes(true, true)) return std::nullopt;
    if (changes(false, false)) return Kind::nondeterministic;
    return changes(true, false) ? Kind::unwritten : Kind::out_of_bounds_read;
  }

  // A fused result depends on more than its own tile of x, so equal tiles need not give equal codes.
  [[nodiscard]] bool is_fused() const { return Evaluator(input_, recipe_, *mismatch_.output).has_ranges(); }

  // For a computed scale, which depends on the whole tile, so the wrong element cannot be tested alone.
  Kind kind_in_tile() {
    if (ask(with_data(input_, {1})).far_off()) return Kind::value;
    const bool takes_other_data =
        (!is_fused() && !ask(all_like(input_, recipe_, mismatch_)).wrong()) ||
        ask(with_data(input_, {1, -6, 3, -4, 5, -2, 7}, mismatch_.index)).far_off() ||
        ask(with_data(input_, {-1, 6, -3, 4, -5, 2, -7}, mismatch_.index)).far_off();
    return takes_other_data ? Kind::indexing : mismatch_.kind;
  }

  // Classifies a bug in the cast. One element's symptom can mislead, so more values are tried to confirm it.
  Kind kind_in_cast(const Answer& seen) {
    const DType dtype = input_.attrs.y_dtype;
    if (seen.symptom == Kind::nan) return Kind::nan;
    if (is_extreme(dtype, seen.expected)) {
      const Answer huge = ask_cast(std::copysign(0x1p100, seen.expected));
      if (huge.wrong() && huge.code == seen.code) return Kind::saturation;
    }
    const double normal = smallest_normal(dtype);
    if (seen.value != 0 && std::fabs(seen.value) < normal && decode(dtype, *seen.code) == 0) {
      const Answer large_subnormal = ask_cast(normal / 2);
      if (large_subnormal.wrong() && decode(dtype, *large_subnormal.code) == 0) return Kind::subnormal;
    }
    if (seen.symptom == Kind::subnormal) return subnormal_or_rounding();
    // A value that needs no rounding cannot be misrounded.
    if (seen.symptom == Kind::rounding && input_.attrs.round_mode == RoundMode::round &&
        info(dtype).bits <= 8 && seen.expected != 0 && ask_cast(seen.expected).wrong())
      return is_extreme(dtype, seen.expected) ? Kind::saturation : Kind::value;
    return *seen.symptom;
  }

  // A rounding bug can give the same codes as flushing, so say `subnormal` only if normal values are right.
  Kind subnormal_or_rounding() {
    for (const double value : {0.75, -0.75, 0.25, -0.25, 0.5, -0.5, 1.5, 0x1p-100, -0x1p-100}) {
      if (const Answer answer = ask_cast(value); answer.wrong()) return *answer.symptom;
    }
    return Kind::subnormal;
  }

  // Tests each operand with trivial values for the others. A misread one is classified by its own value.
  std::optional<Kind> blame_an_operand() {
    const auto misread = [&](double x, double scale, double offset) {
      const Answer answer = ask(uniform(x, scale, offset));
      if (!answer.far_off()) return false;
      // Blame the operand only if the cast alone is right. That test is inconclusive near the end of the
      // range if a narrow x cannot give the exact value.
      const Answer alone = ask_cast(answer.value);
      const DType dtype = input_.attrs.y_dtype;
      const bool near_the_end =
          info(dtype).bits <= 8 && is_extreme(dtype, answer.expected) && !is_extreme(dtype, answer.value / 2);
      return !alone.wrong() && (alone.value == answer.value || !near_the_end);
    };
    const auto kind_of = [&](TensorKind kind, double operand) {
      if (std::isnan(operand)) return Kind::nan;
      if (operand != 0 && std::fabs(operand) < smallest_normal(input_.given(kind)->dtype()))
        return Kind::subnormal;
      return kind == TensorKind::data && std::isinf(operand) ? Kind::saturation : Kind::value;
    };
    const double x = mismatch_.operands[kX];
    const double scale = mismatch_.operands[kScale];
    const double offset = mismatch_.operands[kOffset];
    if (misread(x, scale_for(kPlain / std::min(std::fabs(x), highest_value(input_.x().dtype()))), 0))
      return kind_of(TensorKind::data, x);
    const bool aimable = !inverse_.offset_first && std::isnormal(scale);
    if (misread(aimable ? kPlain / std::pow(std::fabs(scale), inverse_.scale_power) : 1, scale, 0))
      return kind_of(TensorKind::scale, scale);
    for (const double plain_x : {kPlain, -kPlain, kPlain - offset}) {
      if (offset != 0 && misread(plain_x, 1, offset)) return kind_of(TensorKind::offset, offset);
    }
    return std::nullopt;
  }

  Runner& runner_;
  std::size_t variant_;
  const Case& input_;
  const Recipe& recipe_;
  const MemorySetup& setup_;
  const Mismatch& mismatch_;
  Inverse inverse_;
};

}  // namespace

Case with_plain_values(const Case& input) { return with_data(input, {1, 2}); }

Case all_like(Case input, const Recipe& recipe, const Mismatch& mismatch) {
  const Call original = input;
  for (const TensorSpec& spec : input.op->inputs) {
    auto& tensor = input.inputs[spec];
    // A computed scale depends on every input's values across the tile, so those must stay.
    if (!tensor || spec.tiling == nullptr || input.op->computes_scale()) continue;
    const std::int64_t index = TileIndexer(original, tiling_of(original, spec)).tile_of(mismatch.index);
    tensor = tensor->with_repeated_bits(Bits{code_at(recipe, *tensor, index)});
  }
  if (!input.op->computes_scale()) return input;

  const TileIndexer tiles(original, tiling_of(original));
  input.inputs.x() = x_by_tiles(original, tiles, 1, [&](std::span<std::uint64_t> tile) {
    auto next = tile.begin();
    while (next != tile.end()) {
      tiles.for_each_part(tiles.tile_of(mismatch.index), [&](std::int64_t first, std::int64_t length) {
        for (std::int64_t i = first; i < first + length && next != tile.end(); ++i)
          *next++ = original.x().bits(i);
      });
    }
  });
  return input;
}

FailureKind diagnose(Runner& runner, std::size_t variant, const Case& input, const Recipe& recipe,
                     const MemorySetup& setup, const Mismatch& mismatch) {
  return Diagnosis(runner, variant, input, recipe, setup, mismatch).kind();
}

}  // namespace quantfuzz::harness
