#include <fmt/format.h>

#include <algorithm>

#include "oracle/formula_writer.h"
#include "oracle/operators/definitions.h"

namespace quantfuzz::oracle {
namespace {

constexpr std::int64_t kInt32Batch = 256;

std::string check_arguments(const Call& call) {
  if (call.given(TensorKind::index)->rank() != 1) return "group_index must have rank 1";
  return check_offset_has_scale_dtype(call);
}

Formula y_formula(FormulaWriter& writer, const Call& /*call*/, const Recipe& /*recipe*/) {
  return writer.quantized({writer.x(), writer.scale(), "x*scale"});
}

}  // namespace

Refusal check_group_index(const Call& call) {
  if (!call.given(TensorKind::index)) return {};
  const Tensor& index = *call.given(TensorKind::index);
  const std::int64_t rows = row_count(call.x().shape());
  const std::int64_t groups = index.count();
  const std::vector<std::int64_t> ends = integer_values(index);
  const auto entry = [&](std::int64_t i) { return i < 0 ? 0 : ends[i]; };
  const auto trap = [&](Reason reason, std::int64_t i) {
    return Refusal{
        reason, i,
        fmt::format("group_index[{}] is {}, after {}; x has {} rows", i, entry(i), entry(i - 1), rows)};
  };
  if (groups == 0) return {Reason::no_groups, -1, "group_index is empty"};

  // Each rule is checked on a whole batch before the next rule, which decides the trap when several apply.
  const std::int64_t batch = index.dtype() == DType::int32 ? kInt32Batch : 1;
  for (std::int64_t first = 0; groups > 1 && first < groups; first += batch) {
    const std::int64_t end = std::min(first + batch, groups);
    for (std::int64_t i = first; i < end; ++i) {
      if (entry(i) < 0) return trap(Reason::group_index_negative, i);
    }
    for (std::int64_t i = first; i < end; ++i) {
      if (entry(i) > rows) return trap(Reason::group_index_exceeds_rows, i);
    }
    for (std::int64_t i = first; i < end; ++i) {
      if (entry(i) < entry(i - 1)) return trap(Reason::group_index_decreasing, i);
    }
  }
  return entry(groups - 1) == rows ? Refusal{} : trap(Reason::group_index_last_mismatch, groups - 1);
}

Operator define_group_quant() {
  return {.name = "group_quant",
          .inputs = {x_input(float_dtypes()), scale_input(float_dtypes()), group_index_input(),
                     offset_input(float_dtypes(), per_tensor)},
          .stages = {{y_output({DType::int8, DType::int4}),
                      Map{{"x", "scale", "offset"}, y_formula, quantizes_with_power<1>}}},
          .min_rank = 2,
          .max_rank = 2,
          .granularities = {Granularity::ragged},
          .traps = group_index_traps(),
          .source_tiles = {4096, 8192},
          .check_arguments = check_arguments,
          .check_traps = check_group_index};
}

}  // namespace quantfuzz::oracle
