#include "harness/generate/tile_operands.h"

#include <cmath>

#include "harness/generate/value_picker.h"
#include "oracle/reference.h"

namespace quantfuzz::harness {
namespace {

// Takes the rounding out of each step that depends on x.
Formula without_rounding_of_x(Formula formula) {
  std::array<bool, kMaxRegisters> depends{true};
  for (std::size_t i = 0; i < formula.steps.size(); ++i) {
    Step& step = formula.steps[i];
    // An operand that a step does not use is register 0 too, so only `a`, and `c` of a choice, are followed.
    const bool is_choice = step.op == Step::Op::if_zero;
    depends[kOperandCount + i] = step.op != Step::Op::constant && depends[is_choice ? step.c : step.a];
    if (!depends[kOperandCount + i]) continue;
    step.format = kFloat64;
    if (step.op == Step::Op::round_to_integer) step.op = Step::Op::convert;
  }
  return formula;
}

}  // namespace

TileOperands::TileOperands(const Call& call, const Recipe& recipe)
    : call_(call),
      formulas_(call.op->stages.size()),
      results_(formulas_.size()),
      unrounded_y_(without_rounding_of_x(Reference::make(call, recipe, call.op->y()).formula)),
      added_half_(recipe.ties == Recipe::Ties::add_half && is_integer(call.attrs.y_dtype) ? 0.5 : 0) {
  for (std::size_t i = 0; i < formulas_.size(); ++i) {
    const Stage& stage = call.op->stages[i];
    if (std::holds_alternative<Map>(stage.step) && stage.result.tiling != per_element &&
        dtype_of(call, stage.result))
      formulas_[i] = Reference::make(call, recipe, stage.result).formula;
  }
}

Operands TileOperands::operands_of(const Stage& stage) const {
  Operands operands{};
  for (const auto& [spec, place] : stage.operands) {
    if (spec->stage != nullptr) {
      operands[place] = results_[spec->stage - call_.op->stages.data()];
    } else if (const auto& tensor = call_.inputs[*spec]) {
      operands[place] = value_of(tensor->dtype(), tensor->bits(0));
    }
  }
  return operands;
}

Operands TileOperands::operator()(double peak, double other) {
  const std::array reduced = {std::min(peak, other), std::max(peak, other), std::fabs(peak), peak,
                              0.0};  // By Reduce::Kind.
  for (std::size_t i = 0; i < formulas_.size(); ++i) {
    const Stage& stage = call_.op->stages[i];
    if (const auto* reduce = std::get_if<Reduce>(&stage.step)) results_[i] = reduced[reduce->kind];
    if (!formulas_[i]) continue;
    const Trace trace = evaluate_exactly(*formulas_[i], operands_of(stage));
    results_[i] = value_of(formulas_[i]->cast.dtype, trace.code);
    if (stage.result.kind == TensorKind::scale) unrounded_scale_ = trace.value;
  }
  return operands_of(*call_.op->y().stage);
}

double TileOperands::unrounded_scale(double peak, double other) {
  (*this)(peak, other);
  return unrounded_scale_;
}

TileOperands::Line TileOperands::line(double peak, double other) {
  Operands operands = (*this)(peak, other);
  operands[kX] = 0;
  const double at_zero = evaluate_exactly(unrounded_y_, operands).value;
  operands[kX] = peak;
  return {peak / (evaluate_exactly(unrounded_y_, operands).value - at_zero), at_zero - added_half_};
}

}  // namespace quantfuzz::harness
