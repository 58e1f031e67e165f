// A test-only version 3 of the contract, linked into this folder's programs. It is written as a real one
// would be, to show that a new operator, a new number format or more dtypes for an operator need no edit to
// the harness.
#include "oracle/formula_writer.h"
#include "oracle/operators/definitions.h"
#include "oracle/registry.h"

namespace quantfuzz::oracle {

Operator define_manual_example();  // Compiled from docs/adding-an-operator.md.

namespace {

constexpr int kVersion = 3;

// The number of the tensor with that slot name, or the next free one. A real definition states its numbers;
// these cannot, because a real operator may take them later.
std::size_t number_for(TensorSpec::Role role, std::string_view slot_name) {
  std::size_t next = 0;
  for (const Slot& slot : all_slots()) {
    if (slot.name == slot_name) return slot.spec->number;
    if (slot.spec->role == role) next = slot.spec->number + 1;
  }
  return next;
}

void add_formats() {
  using enum MiniFloat::Specials;
  const auto next = [] { return static_cast<DType>(number_formats().size()); };
  add_number_format({next(), "float8_e4m3b11fnuz", "", MiniFloat(4, 3, 11, nan_for_negative_zero), kVersion});
  add_number_format({next(), "float8_e3m4", "", MiniFloat(3, 4, 3, ieee), kVersion});
  add_number_format({next(), "int7", "", Integer(7, Integer::kSigned), kVersion});
}

// scale = (hi - lo) / (number of steps between the codes), or 1 where that is 0.
Formula scale_formula(FormulaWriter& writer, const Call& call, const Recipe& /*recipe*/) {
  const Register minus_lo = writer.append({.op = Step::Op::negate, .a = writer.operand("lo")});
  const Register steps =
      writer.constant(highest_value(call.attrs.y_dtype) - lowest_value(call.attrs.y_dtype));
  const Register scale =
      writer.divide(writer.add(writer.operand("hi"), minus_lo, "hi-lo"), steps, "(hi-lo)/steps");
  return writer.finish(
      writer.append({.op = Step::Op::if_zero, .a = scale, .b = writer.constant(1), .c = scale}),
      {DType::float32});
}

// offset = lowest code - lo / scale
Formula offset_formula(FormulaWriter& writer, const Call& call, const Recipe& /*recipe*/) {
  const Register quotient = writer.divide(writer.operand("lo"), writer.operand("scale"), "lo/scale");
  const Register negated = writer.append({.op = Step::Op::negate, .a = quotient});
  return writer.finish(writer.add(writer.constant(lowest_value(call.attrs.y_dtype)), negated, "offset"),
                       {DType::float32});
}

Formula y_formula(FormulaWriter& writer, const Call& /*call*/, const Recipe& /*recipe*/) {
  const Register x = writer.x();
  return writer.quantized(writer.over_scale(x, writer.scale()));
}

// Asymmetric quantization, with a scale and an offset for each `group_size` elements along `axis`.
Operator define_tile_quant() {
  const TensorSpec offset{TensorSpec::kOutput, number_for(TensorSpec::kOutput, "y_offset"), "offset",
                          TensorKind::offset, per_tile};
  return {.name = "tile_quant",
          .version = kVersion,
          .inputs = {x_input({DType::float32})},
          .stages = {{internal("lo"), Reduce{Reduce::kMin, "x"}},
                     {internal("hi"), Reduce{Reduce::kMax, "x"}},
                     {scale_output(), Map{{"lo", "hi"}, scale_formula}},
                     {offset, Map{{"lo", "scale"}, offset_formula}},
                     {y_output({DType::int8, DType::uint8}),
                      Map{{"x", "scale", "offset"}, y_formula, quantizes_with_power<-1>}}},
          .attributes = {"axis", "group_size"},
          .max_rank = 4,
          .granularities = {Granularity::block},
          .check_arguments = [](const Call& call) -> std::string {
            return call.attrs.group_size > 0 ? "" : "group_size must be positive";
          }};
}

// y = (x + offset) * scale, where the usual order is x * scale + offset.
Operator define_shifted_quant() {
  const auto formula = [](FormulaWriter& writer, const Call& /*call*/, const Recipe& /*recipe*/) {
    const Register x = writer.x();
    const Register sum = writer.add(x, writer.operand("offset"), "x+offset");
    return writer.quantized({sum, writer.scale(), "(x+offset)*scale"});
  };
  const auto inverse = [](const Call& call) { return Inverse{true, 1, call.attrs.y_dtype}; };
  TensorSpec offset = offset_input({DType::float32});
  offset.optional = false;
  return {.name = "shifted_quant",
          .version = kVersion,
          .inputs = {x_input({DType::float32}), scale_input({DType::float32}), offset},
          .stages = {{y_output({DType::int8}), Map{{"x", "scale", "offset"}, formula, inverse}}},
          .granularities = {Granularity::tensor}};
}

// quantize, with each new format as a dtype of y.
Operator define_wider_quantize() {
  Operator op = define_block_quantize();
  op.version = kVersion;
  for (const NumberFormat& format : number_formats()) {
    if (format.version == kVersion) op.stages.back().result.dtypes.push_back(format.dtype);
  }
  return op;
}

// Under a name of its own, so that a reader can add the example as it is written.
Operator define_smoothed_quant() {
  Operator op = define_manual_example();
  op.name = "manual_example";
  return op;
}

[[maybe_unused]] const bool kAdded = [] {
  add_formats();
  add_operator(define_tile_quant());
  add_operator(define_smoothed_quant());
  add_operator(define_shifted_quant());
  add_operator(define_wider_quantize());
  return true;
}();

}  // namespace
}  // namespace quantfuzz::oracle
