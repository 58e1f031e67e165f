// What quantize and antiquant share in version 2. docs/block-operators.md is the contract.
#include <fmt/format.h>

#include "oracle/operators/definitions.h"

namespace quantfuzz::oracle {
namespace {

// With a block, one offset may serve the whole tensor.
Tiling per_tile_or_tensor(const Call& call, Granularity granularity) {
  const auto& offset = call.given(TensorKind::offset);
  return granularity == Granularity::tile && offset && offset->is_one_element() ? Tiling{}
                                                                                : per_tile(call, granularity);
}

}  // namespace

Operator with_blocks(Operator op) {
  std::vector<DType> offsets = float_dtypes();
  for (const DType dtype : element_dtypes()) {
    if (is_integer(dtype)) offsets.push_back(dtype);
  }
  offsets.push_back(DType::int32);
  op.version = 2;
  op.inputs = {op.inputs.front(), scale_input(block_scale_dtypes()),
               offset_input(offsets, per_tile_or_tensor), global_scale_input()};
  std::get<Map>(op.stages.back().step).operands.emplace_back("global_scale");
  op.attributes.emplace_back("block");
  op.granularities.push_back(Granularity::tile);
  op.min_rank = 1;
  op.max_rank = 8;
  return op;
}

std::string check_block_arguments(const Call& call) {
  if (call.attrs.block) return "";
  const DType scale_dtype = call.given(TensorKind::scale)->dtype();
  if (info(scale_dtype).bits == 8) return fmt::format("a {} scale needs a block", name(scale_dtype));
  return has_global_scale(call) ? "global_scale needs a block" : "";
}

}  // namespace quantfuzz::oracle
