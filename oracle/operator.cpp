#include "oracle/operator.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "oracle/basics.h"
#include "oracle/formula_writer.h"

namespace quantfuzz::oracle {
namespace {

std::string check_dtype(std::string_view what, DType dtype, const std::vector<DType>& allowed) {
  if (contains(allowed, dtype)) return "";
  std::vector<std::string_view> names(allowed.size());
  std::transform(allowed.begin(), allowed.end(), names.begin(), [](DType each) { return name(each); });
  return fmt::format("{} is {}, and must be one of {}", what, name(dtype), fmt::join(names, ", "));
}

std::string check_dtypes(const Call& call) {
  for (const TensorSpec& spec : call.op->inputs) {
    const auto& tensor = call.inputs[spec];
    if (!tensor && !spec.optional) return fmt::format("the input {} is missing", spec.name);
    if (!tensor) continue;
    if (auto complaint = check_dtype(spec.name, tensor->dtype(), spec.dtypes); !complaint.empty())
      return complaint;
  }
  for (const TensorSpec& spec : call.op->outputs) {
    const auto dtype = dtype_of(call, spec);
    if (dtype && std::ranges::count(spec.dtypes, *dtype) == 0)
      return check_dtype(fmt::format("{}_dtype", spec.name), *dtype, spec.dtypes);
  }
  return "";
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
  if (const Block& block = call.attrs.block) {
    if (std::ssize(block.extents()) != rank)
      return fmt::format("block is {}, and must have an extent for each of x's {} dimensions",
                         block.extents(), rank);
    return std::ranges::min(block.extents()) < 0
               ? fmt::format("block is {}, and no extent may be negative", block.extents())
               : "";
  }
  if (op.granularities.front() == Granularity::tile) return "block is required";
  if ((is_packed(call.x().dtype()) || is_packed(call.attrs.y_dtype)) && call.x().shape().back() % 2 != 0) {
    return fmt::format("int4 needs an even last dimension, and x has shape {}", call.x().shape());
  }
  return "";
}

std::string check_operator_rules(const Call& call) {
  return call.op->check_arguments != nullptr ? call.op->check_arguments(call) : "";
}

std::string check_parameter_shapes(const Call& call) {
  for (const TensorSpec& spec : std::span(call.op->inputs).subspan(1)) {
    const auto& tensor = call.inputs[spec];
    if (!tensor || spec.tiling == nullptr) continue;
    const Tiling tiling = tiling_of(call, spec);
    if (tiling.granularity == Granularity::tensor) {
      if (!tensor->is_one_element())
        return fmt::format("{} has shape {}, and must be one element", spec.name, tensor->shape());
    } else if (const Shape wanted = tiling.shape(call); tensor->shape() != wanted) {
      return fmt::format("{} has shape {}, and must have {}{}", spec.name, tensor->shape(), wanted,
                         tiling.granularity == Granularity::tile
                             ? fmt::format(" for block {}", call.attrs.block.extents())
                         : call.op->has_attribute("axis") ? fmt::format(" for axis {}", call.attrs.axis)
                                                          : "");
    }
  }
  return "";
}

std::string check_arguments(const Call& call) {
  for (const auto check : {check_dtypes, check_x_shape, check_operator_rules, check_parameter_shapes}) {
    if (std::string complaint = check(call); !complaint.empty()) return complaint;
  }
  return "";
}

}  // namespace

bool Operator::has_granularity(Granularity wanted) const { return contains(granularities, wanted); }

const TensorSpec* Operator::given(TensorKind kind) const {
  return in_slot(given_numbers[static_cast<std::size_t>(kind)]);
}

const TensorSpec* Operator::in_slot(std::size_t slot) const {
  return find_by(is_input_slot(slot) ? inputs : outputs, slot, &TensorSpec::slot);
}

bool reduces(const Call& call, Reduce::Kind kind) {
  return std::ranges::any_of(call.op->stages, [&](const Stage& stage) {
    const auto* reduce = std::get_if<Reduce>(&stage.step);
    return reduce != nullptr && reduce->kind == kind && dtype_of(call, stage.result);
  });
}

const TensorSpec* Operator::second_half() const { return find_by(inputs, true, &TensorSpec::lies_in_x); }

const TensorSpec* Operator::find_input(std::string_view input) const {
  return find_by(inputs, input, &TensorSpec::name);
}

bool Operator::has_attribute(std::string_view attribute) const {
  return attribute == "y_dtype" || contains(attributes, attribute);
}

const Operator& Operator::in_version(int wanted) const {
  return widened != nullptr && widened->version <= wanted ? widened->in_version(wanted) : *this;
}

Refusal validate(const Call& call) {
  if (std::string complaint = check_arguments(call); !complaint.empty())
    return {Reason::invalid_argument, -1, std::move(complaint)};
  if (call.x().count() == 0 || call.op->check_traps == nullptr) return {};
  return call.op->check_traps(call);
}

bool is_invalid(const Call& call) { return !check_arguments(call).empty(); }

Granularity granularity_of(const Call& call) {
  return call.op->granularity != nullptr ? call.op->granularity(call) : call.op->granularities.front();
}

std::optional<DType> dtype_of(const Call& call, const TensorSpec& spec) {
  if (spec.role != TensorSpec::kInput)
    return spec.dtype_in != nullptr ? spec.dtype_in(call) : spec.dtypes.front();
  return call.inputs[spec] ? std::optional(call.inputs[spec]->dtype()) : std::nullopt;
}

std::optional<TensorType> result_type(const Call& call, const TensorSpec& result) {
  const std::optional<DType> dtype = dtype_of(call, result);
  if (!dtype) return std::nullopt;
  return TensorType{*dtype,
                    result.tiling == per_element ? call.x().shape() : tiling_of(call, result).shape(call)};
}

Formula formula_of(const Call& call, const Recipe& recipe, const TensorSpec& result) {
  FormulaWriter writer(call, recipe, *result.stage);
  return std::get<Map>(result.stage->step).write(writer, call, recipe);
}

}  // namespace quantfuzz::oracle
