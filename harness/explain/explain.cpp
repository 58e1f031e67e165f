#include "harness/explain/explain.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "harness/base/interrupt.h"
#include "harness/case/halves.h"
#include "harness/case/spelling.h"
#include "harness/explain/condition.h"
#include "harness/explain/fitting.h"
#include "harness/judge/behaviour.h"
#include "harness/judge/compare.h"
#include "harness/judge/diagnosis.h"

namespace quantfuzz::harness {
namespace {

constexpr std::int64_t kMaxProbedElements = 1 << 16;

std::string value_and_bits(DType dtype, std::uint64_t bits) {
  return is_integer(dtype) ? value_text(dtype, bits)
                           : fmt::format("{} ({})", value_text(dtype, bits), bits_text(dtype, bits));
}

std::string intermediate_text(double value) {
  const std::uint64_t bits = encode_nearest(value, DType::float32);
  return decode(DType::float32, bits) == value || std::isnan(value) ? value_text(DType::float32, bits)
                                                                    : fmt::format("{}", value);
}

std::string coordinates_text(const Shape& shape, std::int64_t index) {
  Shape coordinates(shape.size());
  for (std::size_t dim = shape.size(); dim-- > 0; index /= shape[dim]) coordinates[dim] = index % shape[dim];
  return shape_text(coordinates);
}

// Calls the variant that failed. Returns its outputs, or nothing if check_behaviour() finds a failure.
std::optional<Outputs> outputs_of(Judge& judge, const Failure& failure, const Case& input) {
  const auto& variants = judge.subject().variants;
  std::size_t variant = 0;
  while (variant + 1 < variants.size() && variants[variant].name != failure.subject) ++variant;
  Observation observation = judge.runner().run(variant, input, {});
  if (observation.reply.declined() || !check_behaviour({}, judge.subject().validation, observation).empty())
    return std::nullopt;
  return std::move(observation.outputs);
}

// Gives every element the wrong one's operands and says where they pass: "the same value passes at 0 to 7".
std::string position_remark(const Finding& finding, Judge& judge) {
  const Mismatch& mismatch = *finding.failure.mismatch;
  const Case& input = finding.input;
  if (!mismatch.output->is_y() || input.op->computes_scale() || input.x().count() > kMaxProbedElements)
    return "";
  const auto outputs = outputs_of(judge, finding.failure, all_like(input, finding.recipe, mismatch));
  if (!outputs) return "";
  const Tensor& y = outputs->y();
  const auto passes = [&](std::int64_t i) {
    return same_value(y.dtype(), code_at(finding.recipe, y, i), mismatch.expected);
  };
  if (passes(mismatch.index)) return "right when all elements are alike";
  std::int64_t first = 0;
  while (first < y.count() && !passes(first)) ++first;
  if (first == y.count()) return "";
  std::int64_t last = first;
  while (last + 1 < y.count() && passes(last + 1)) ++last;
  const std::int64_t width = y.shape().back();
  const bool in_tail = first % width == 0 && !passes(mismatch.index / width * width + width - 1) &&
                       width - mismatch.index % width < 64;
  const std::string range = first == last
                                ? std::to_string(first)
                                : fmt::format("{} {} {}", first, last == first + 1 ? "and" : "to", last);
  return fmt::format("{}the same value passes at {}", in_tail ? "in the tail; " : "", range);
}

// The right value, or each of them where the recipe leaves a choice unspecified.
std::string expected_text(const Finding& finding, DType dtype) {
  const Mismatch& mismatch = *finding.failure.mismatch;
  if (const auto& range = mismatch.range)
    return fmt::format("{} to {}", value_and_bits(dtype, range->first), value_and_bits(dtype, range->second));
  std::vector<std::string> values = {value_and_bits(dtype, mismatch.expected)};
  for (const Formula& alternative :
       Reference::make(finding.input, finding.recipe, *mismatch.output).alternatives) {
    const std::uint32_t code = evaluate_exactly(alternative, mismatch.operands).code;
    if (!same_value(dtype, code, mismatch.expected) && !contains(values, value_and_bits(dtype, code)))
      values.push_back(value_and_bits(dtype, code));
  }
  return joined(values, " or ");
}

std::string mismatch_line(const Finding& finding, Judge* judge) {
  const Mismatch& mismatch = *finding.failure.mismatch;
  const TensorType spec = *result_type(finding.input, *mismatch.output);
  std::string remark;
  if (finding.failure.kind == FailureKind::unwritten) {
    remark = "never written: that is what the buffer held";
  } else if (finding.failure.kind == FailureKind::strides) {
    remark = "right when every tensor is contiguous";
  } else if (finding.failure.kind == FailureKind::out_of_bounds_read) {
    remark = "it changes with the bytes around the inputs";
  } else if (judge != nullptr && finding.failure.is_wrong_value() &&
             (finding.file.empty() || finding.failure.map.total == 1)) {
    remark = position_remark(finding, *judge);
  } else if (finding.failure.map.total > 1) {
    remark = fmt::format("{} of {} elements are wrong", finding.failure.map.total, element_count(spec.shape));
  }
  const Failure& failure = finding.failure;
  const std::string codes = failure.against.empty()
                                ? fmt::format("expected {}, got", expected_text(finding, spec.dtype))
                                : fmt::format("{} gives {}, and {}", failure.against,
                                              value_and_bits(spec.dtype, mismatch.expected), failure.subject);
  return fmt::format("{}{} of shape {}: {} {}{}", mismatch.output->name,
                     coordinates_text(spec.shape, mismatch.index), shape_text(spec.shape), codes,
                     value_and_bits(spec.dtype, mismatch.got), remark.empty() ? "" : "   (" + remark + ")");
}

// The operands as values and bits, then each intermediate. An internal operand follows its own arithmetic.
std::string arithmetic_line(const Finding& finding, const TensorSpec& result, const Operands& operands) {
  const Case& input = finding.input;
  const std::int64_t index = finding.failure.mismatch->index;
  std::vector<std::string> parts;
  for (const auto& [spec, place] : result.stage->operands) {
    if (!dtype_of(input, *spec)) continue;
    if (spec->role == TensorSpec::kInternal && spec->tiling == per_element && result.tiling == per_element) {
      Evaluator earlier(input, finding.recipe, *spec);
      parts.push_back(arithmetic_line(finding, *spec, earlier.operands(index)));
      if (earlier.reference().formula.steps.empty()) continue;  // It is x itself.
    }
    // A minimum or a maximum is one of the reduced elements, and reads best in their dtype.
    const bool reduced = spec->stage != nullptr && std::holds_alternative<Reduce>(spec->stage->step);
    if (const auto dtype = dtype_of(input, reduced ? *spec->stage->operands[0].spec : *spec))
      parts.push_back(fmt::format("{} = {}", spec->name,
                                  value_and_bits(*dtype, encode_nearest(operands[place], *dtype))));
  }

  const Formula formula = Reference::make(input, finding.recipe, result).formula;
  const Trace trace = evaluate_exactly(formula, operands);
  // Two kernels that are compared need follow no recipe, so its steps would mislead.
  for (std::size_t i = 0; i < formula.steps.size() && finding.failure.against.empty(); ++i) {
    if (formula.steps[i].label.empty()) continue;
    parts.push_back(fmt::format("{} = {}", formula.steps[i].label,
                                intermediate_text(trace.registers[kOperandCount + i])));
  }
  return joined(parts, ", ");
}

std::string group_index_text(const Tensor& index) {
  constexpr std::int64_t kMaxShown = 12;
  if (!is_integer(index.dtype()) || index.count() > kMaxShown) return "";
  return fmt::format(" = {}", shape_text(integer_values(index)));
}

std::string inputs_line(const Case& input) {
  std::vector<std::string> parts;
  const Inputs inputs = can_join_halves(input) ? joined_inputs(input) : input.inputs;
  for (const TensorSpec& spec : input.op->inputs) {
    if (const auto& tensor = inputs[spec]) {
      parts.push_back(fmt::format("{} {} {}{}", spec.name, name(tensor->dtype()), shape_text(tensor->shape()),
                                  spec.kind == TensorKind::index ? group_index_text(*tensor) : ""));
    }
  }
  return joined(parts, ", ");
}

bool passes_when_aligned(const Finding& finding, Judge& judge) {
  const FailureKind kind = finding.failure.kind;
  if (!finding.failure.against.empty() ||
      (!finding.failure.is_wrong_value() && kind != FailureKind::unwritten && kind != FailureKind::crash) ||
      validate(finding.input))
    return false;
  Case aligned = finding.input;
  aligned.placement = {.at_start = true, .views = aligned.placement.views};
  const auto outputs = outputs_of(judge, finding.failure, aligned);
  return outputs && compare(aligned, finding.recipe, *outputs).mismatches.empty();
}

// Lists the settings that are not at their defaults. After shrinking, these are the ones that the bug needs.
std::string conditions_line(const Finding& finding, Judge* judge) {
  const Case& input = finding.input;
  std::vector<std::string> parts;
  for (const Attribute& attribute : attributes()) {
    if (attribute.name != "y_dtype" && !attribute.is_default(input.attrs)) {
      parts.push_back(fmt::format("{} {}", attribute.name, attribute.text(input.attrs)));
    }
  }
  if (input.cores != 1) parts.push_back(fmt::format("{} cores", input.cores));
  if (input.tile_columns != 0) parts.push_back(fmt::format("tiles of {}", input.tile_columns));
  for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
    if (const View view = input.placement.views[slot]; view != View{})
      parts.push_back(fmt::format("{} {}", slot_name(slot), view_text(view)));
  }
  const std::size_t settings = parts.size();
  for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
    const TensorSpec* spec = input.op->in_slot(slot);
    if (input.placement.gaps[slot] != 0 && spec != nullptr && dtype_of(input, *spec))
      parts.push_back(fmt::format("{} misaligned", slot_name(slot)));
  }
  if (judge != nullptr && passes_when_aligned(finding, *judge)) {
    constexpr std::string_view kRemark = " (it passes when all are page-aligned)";
    if (parts.size() == settings) parts.emplace_back("a misaligned tensor");
    parts.back() += kRemark;
  }
  return parts.empty() ? "" : fmt::format("with {}", fmt::join(parts, ", "));
}

void describe(Finding& finding, Judge* judge) {
  const Failure& failure = finding.failure;
  std::vector<std::string> lines = {failure.mismatch ? mismatch_line(finding, judge) : failure.detail};
  if (failure.fault_at) lines.push_back("in " + failure.fault_at->source_place());
  if (failure.mismatch)
    lines.push_back(arithmetic_line(finding, *failure.mismatch->output, failure.mismatch->operands));
  // The operands of a wrong element do not show which group it is in.
  if (!failure.mismatch || failure.mismatch->range || failure.kind == FailureKind::indexing ||
      finding.input.given(TensorKind::index))
    lines.push_back(inputs_line(finding.input));
  if (std::string conditions = conditions_line(finding, judge); !conditions.empty())
    lines.push_back(std::move(conditions));
  if (!finding.condition.empty()) lines.push_back(finding.condition);
  if (failure.kind == FailureKind::history) {
    lines.push_back(fmt::format("it passes in a fresh process, and fails after a call with {}",
                                inputs_line(finding.input.earlier.back())));
  }
  if (failure.kind == FailureKind::nondeterministic)
    lines.emplace_back(
        "repeats of the same call differ, so `replay` tries it many times. If that passes, the failure may "
        "need a long-running process, or under `fuzz` the workers' own folder");
  for (const Preset& preset : presets(latest_version())) {
    if (failure.is_wrong_value() && preset.recipe.name == finding.recipe.name && !preset.limits.empty())
      lines.push_back(fmt::format("note: recipe {} {}", preset.recipe.name, preset.limits));
  }
  if (!finding.shrink_cut_short.empty())
    lines.push_back(
        fmt::format("shrinking ended early ({}), so a simpler case may fail too", finding.shrink_cut_short));
  finding.lines = std::move(lines);
}

std::vector<Cause> likely_causes(const Finding& finding, const Reproducer& original, Judge* judge) {
  const Reproducer shrunk{finding.input, finding.failure};
  if (judge == nullptr) return matching_bugs(shrunk, original, {finding.recipe}, nullptr);
  try {
    return matching_bugs(
        shrunk, original, domain_of(judge->subject().supports, finding.recipe), [&](const Case& input) {
          return judge->subject().takes(input) ? outputs_of(*judge, finding.failure, input) : std::nullopt;
        });
  } catch (const Interrupted&) {
    return likely_causes(finding, original, nullptr);
  }
}

}  // namespace

void explain(Finding& finding, const Reproducer& original, Judge* judge) {
  try {
    // A case from a file is not shrunk, so its lengths say nothing.
    if (judge != nullptr && finding.file.empty()) finding.condition = shape_condition(finding, *judge);
    describe(finding, judge);
  } catch (const Interrupted&) {
    describe(finding, nullptr);
  }
  const FailureKind kind = finding.failure.kind;
  if (finding.failure.mismatch && original.failure.mismatch &&
      (finding.failure.is_wrong_value() || kind == FailureKind::expect)) {
    finding.causes = likely_causes(finding, original, judge);
  }
}

}  // namespace quantfuzz::harness
