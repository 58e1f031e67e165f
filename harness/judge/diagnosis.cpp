#include "harness/judge/diagnosis.h"

#include <cmath>

#include "harness/generate/geometry.h"

namespace quantfuzz::harness {
namespace {

// Calls the kernel on variations of a case, and looks at the one element that was wrong.
class Probe {
 public:
  Probe(Runner& runner, std::size_t variant, const Recipe& recipe, const Mismatch& mismatch)
      : runner_(runner), variant_(variant), recipe_(recipe), mismatch_(mismatch) {}

  struct Answer {
    std::optional<std::uint32_t> code;  // Nothing if the call did not succeed.
    bool wrong = false;
  };

  Answer ask(const Case& input, const Surroundings& surroundings) {
    const Observation observation = runner_.run(variant_, input, surroundings);
    if (observation.reply.ending != Reply::Ending::returned || observation.reply.code != QF_OK) return {};
    const auto& scale = observation.outputs[Output::scale];
    Evaluator evaluator(input, recipe_, mismatch_.output, scale ? &*scale : nullptr);
    const Tensor& output = *observation.outputs[mismatch_.output];
    std::uint32_t code = 0;
    evaluator.read_codes(output, mismatch_.index, {&code, 1});
    const Operands operands = evaluator.operands(mismatch_.index);
    const Trace trace = evaluator.rule().evaluate_exactly(operands);
    return {code, !trace.unspecified && !same_value(output.dtype(), code, trace.code) &&
                      !evaluator.rule().tolerates(operands, code)};
  }

 private:
  Runner& runner_;
  std::size_t variant_;
  const Recipe& recipe_;
  const Mismatch& mismatch_;
};

// The same call, with these operands for every element.
Case uniform(Case input, double x, double scale, double offset) {
  for (const auto& [role, value] : {std::pair{Input::x, x}, {Input::scale, scale}, {Input::offset, offset}}) {
    if (auto& tensor = input.inputs[role])
      tensor = tensor->with_pattern(Bits{encode_nearest(value, tensor->dtype())});
  }
  return input;
}

}  // namespace

Case all_like(Case input, const Recipe& recipe, const Mismatch& mismatch) {
  const Tensor x = input.x();
  const Evaluator evaluator(input, recipe, Output::y);
  if (!input.inputs[Input::scale]) {
    Bits row(x.shape().back());
    const std::int64_t first = evaluator.scale_index(mismatch.index) * x.shape().back();
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = x.bits(first + static_cast<std::int64_t>(i));
    input.inputs[Input::x] = x.with_pattern(row);
    return input;
  }
  const std::int64_t scale_index = evaluator.scale_index(mismatch.index);
  for (const Input role : {Input::x, Input::scale, Input::offset}) {
    auto& tensor = input.inputs[role];
    if (!tensor) continue;
    const std::int64_t index =
        role == Input::x ? evaluator.stored_index(x.dtype(), mismatch.index) : scale_index % tensor->count();
    tensor = tensor->with_pattern(Bits{tensor->bits(index)});
  }
  return input;
}

FailureKind diagnose(Runner& runner, std::size_t variant, const Case& input, const Recipe& recipe,
                     const Surroundings& surroundings, const Mismatch& mismatch) {
  Probe probe(runner, variant, recipe, mismatch);
  const auto changes = [&](bool fill, bool poison) {
    const auto code = probe
                          .ask(input, {surroundings.mirrored, surroundings.other_fill != fill,
                                       surroundings.other_poison != poison})
                          .code;
    return code && *code != mismatch.got;
  };
  if (changes(true, true)) {
    if (changes(false, false)) return FailureKind::nondeterministic;
    return changes(true, false) ? FailureKind::unwritten : FailureKind::out_of_bounds_read;
  }
  if (mismatch.output == Output::scale) return FailureKind::scale;

  const auto wrong = [&](const Case& variation) { return probe.ask(variation, surroundings).wrong; };
  if (!input.inputs[Input::scale])
    return wrong(all_like(input, recipe, mismatch)) ? mismatch.kind : FailureKind::indexing;

  // Operands that need no rounding in any dtype, and that give 5 (or 10, when dequantizing).
  const Geometry geometry = geometry_of(input);
  if (wrong(uniform(input, geometry.offset_first ? 4 : std::ldexp(4, -geometry.scale_power), 2,
                    recipe.offsets == Recipe::Offsets::codes && is_float8(geometry.quantized) ? 0 : 1))) {
    return FailureKind::value;
  }
  if (!wrong(all_like(input, recipe, mismatch))) return FailureKind::indexing;
  if (mismatch.kind == FailureKind::subnormal && !geometry.offset_first) {
    // Flushing gives zeros, and so does truncation. Is a plain value on the same side of a code wrong too?
    for (const double x : {0.75, -0.75, 0.25, -0.25}) {
      if (wrong(uniform(input, x, 1, 0))) return FailureKind::rounding;
    }
    // A subnormal divisor gives a huge quotient. Does a huge x go wrong in the same way with a plain scale?
    const double expected = decode(input.attrs.y_dtype, mismatch.expected);
    const Case huge = uniform(input, std::copysign(3e38, expected - mismatch.operands[kOffset]), 1,
                              mismatch.operands[kOffset]);
    if (const auto answer = probe.ask(huge, surroundings); answer.wrong && answer.code == mismatch.got) {
      return FailureKind::saturation;
    }
  }
  return mismatch.kind;
}

}  // namespace quantfuzz::harness
