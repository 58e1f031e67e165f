#include "oracle/operator.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace quantfuzz::oracle {
namespace {

std::string check_dtype(std::string_view what, DType dtype, const std::vector<DType>& allowed) {
  if (std::find(allowed.begin(), allowed.end(), dtype) != allowed.end()) return "";
  std::vector<std::string_view> names(allowed.size());
  std::transform(allowed.begin(), allowed.end(), names.begin(), [](DType each) { return name(each); });
  return fmt::format("{} is {}, and must be one of {}", what, name(dtype), fmt::join(names, ", "));
}

std::string check_dtypes(const Call& call) {
  for (const Input input : kInputs) {
    const InputSpec* spec = call.op->find_input(input);
    const auto& tensor = call.inputs[input];
    if (tensor && spec == nullptr) return fmt::format("{} has no input {}", call.op->name, name(input));
    if (!tensor && spec != nullptr && !spec->optional)
      return fmt::format("the input {} is missing", name(input));
    if (!tensor) continue;
    if (auto complaint = check_dtype(name(input), tensor->dtype(), spec->dtypes); !complaint.empty())
      return complaint;
  }
  return check_dtype("y_dtype", call.attrs.y_dtype, call.op->y_dtypes);
}

std::string check_x_shape(const Call& call) {
  const Operator& op = *call.op;
  const int rank = call.x().rank();
  if (rank < op.min_rank || rank > op.max_rank) {
    return op.min_rank == op.max_rank
               ? fmt::format("x has rank {}, and must have {}", rank, op.min_rank)
               : fmt::format("x has rank {}, and must have {} to {}", rank, op.min_rank, op.max_rank);
  }
  if (call.attrs.axis < -rank || call.attrs.axis >= rank) {
    return fmt::format("axis {} is outside [{}, {})", call.attrs.axis, -rank, rank);
  }
  if ((is_packed(call.x().dtype()) || is_packed(call.attrs.y_dtype)) && call.x().shape().back() % 2 != 0) {
    return fmt::format("int4 needs an even last dimension, and x has shape {}", call.x().shape());
  }
  return "";
}

std::string check_operator_rules(const Call& call) { return call.op->check_arguments(call); }

std::string check_parameter_shapes(const Call& call) {
  const auto& scale = call.inputs[Input::scale];
  if (!scale) return "";
  const auto& group_index = call.inputs[Input::group_index];
  const Tiling tiling = tiling_of(call);
  if (tiling.granularity != Granularity::tensor) {
    const Shape wanted = tiling.scale_shape(call.x().shape(), group_index ? group_index->count() : 0);
    if (scale->shape() != wanted) {
      return fmt::format("scale has shape {}, and must have {}{}", scale->shape(), wanted,
                         call.op->has_attribute("axis") ? fmt::format(" for axis {}", call.attrs.axis) : "");
    }
  }
  const auto& offset = call.inputs[Input::offset];
  if (!offset) return "";
  if (tiling.granularity == Granularity::tensor || !tiling.offset_follows_scale()) {
    return offset->is_one_element()
               ? ""
               : fmt::format("offset has shape {}, and must be one element", offset->shape());
  }
  if (offset->shape() == scale->shape()) return "";
  return fmt::format("offset has shape {}, and must have scale's, {}", offset->shape(), scale->shape());
}

std::string check_arguments(const Call& call) {
  for (const auto check : {check_dtypes, check_x_shape, check_operator_rules, check_parameter_shapes}) {
    if (std::string complaint = check(call); !complaint.empty()) return complaint;
  }
  return "";
}

}  // namespace

bool Operator::has_granularity(Granularity wanted) const {
  return std::find(granularities.begin(), granularities.end(), wanted) != granularities.end();
}

const InputSpec* Operator::find_input(Input input) const {
  for (const InputSpec& spec : inputs) {
    if (spec.input == input) return &spec;
  }
  return nullptr;
}

bool Operator::has_attribute(std::string_view attribute) const {
  return attribute == "y_dtype" ||
         std::find(attributes.begin(), attributes.end(), attribute) != attributes.end();
}

const Operator* find_operator(std::string_view name) {
  for (const Operator& op : operators()) {
    if (op.name == name) return &op;
  }
  return nullptr;
}

Refusal validate(const Call& call) {
  if (std::string complaint = check_arguments(call); !complaint.empty())
    return {Reason::invalid_argument, -1, std::move(complaint)};
  if (call.x().count() == 0 || call.op->check_traps == nullptr) return {};
  return call.op->check_traps(call);
}

bool is_invalid(const Call& call) { return !check_arguments(call).empty(); }

Tiling tiling_of(const Call& call) {
  const Operator& op = *call.op;
  return Tiling::make(op.granularity != nullptr ? op.granularity(call) : op.granularities.front(),
                      call.x().rank(), call.attrs);
}

std::optional<OutputSpec> output_spec(const Call& call, Output output) {
  Shape shape = call.x().shape();
  if (output == Output::y) return OutputSpec{call.attrs.y_dtype, std::move(shape)};
  if (call.op->scale_formula == nullptr) return std::nullopt;
  if (!shape.empty()) shape.pop_back();
  return OutputSpec{DType::float32, std::move(shape)};
}

}  // namespace quantfuzz::oracle
