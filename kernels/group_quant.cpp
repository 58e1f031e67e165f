// Port of CANN's group_quant_base.h.
#include "kernels/arguments.h"
#include "kernels/dtypes.h"
#include "kernels/group_index.h"
#include "kernels/tile_walker.h"

namespace quantfuzz {
namespace {

using namespace internal;

template <typename Index>
void walk_groups(TileWalker& walker, const Region& tile, std::span<const Index> ends, std::size_t columns) {
  std::size_t row = tile.rows.begin;
  std::size_t group =
      std::upper_bound(ends.begin(), ends.end(), static_cast<std::int64_t>(row)) - ends.begin();
  for (; row < tile.rows.end; ++group) {
    const std::size_t end = std::min(static_cast<std::size_t>(ends[group]), tile.rows.end);
    if (end > row) walker.per_column({{row, end}, tile.columns}, group * columns);
    row = end;
  }
}

template <typename Index>
Status run_groups(const Job& job, const TensorView& group_index) {
  const std::span ends(static_cast<const Index*>(group_index.data), element_count(group_index.shape));
  const std::int64_t rows = job.x.shape[0];
  if (const Status status = check_group_index(group_index, rows); !status.ok())
    return trap(job.execution, status);
  for_each_part(split_rows(rows, job.columns, job.execution.cores), [&](const Region& part) {
    TileWalker walker(job);
    walker.for_each_tile(part, [&](const Region& tile) { walk_groups(walker, tile, ends, job.columns); });
  });
  return {};
}

}  // namespace

Status group_quant(const TensorView& x, const TensorView& scale, const TensorView& group_index,
                   const std::optional<TensorView>& offset, const MutableTensorView& y,
                   const Execution& execution) {
  const Status status = check_call(
      execution, x, y, {{&scale, kScale}, {&group_index, kGroupIndex}, {pointer_to(offset), kOffset}});
  if (!status.ok()) return status;
  if (!is_float(x.dtype)) return invalid("x must be float32, float16 or bfloat16");
  if (!is_float(scale.dtype)) return invalid("scale must be float32, float16 or bfloat16");
  if (group_index.dtype != DType::int32 && group_index.dtype != DType::int64) {
    return invalid("group_index must be int32 or int64");
  }
  if (offset && offset->dtype != scale.dtype) return invalid("offset must have the dtype of scale");
  if (!is_int8_or_int4(y.dtype)) return invalid("y must be int8 or int4");
  if (x.shape.size() != 2) return invalid("x must have rank 2");
  if (group_index.shape.size() != 1) return invalid("group_index must have rank 1");
  if (!has_shape(scale.shape, {group_index.shape[0], x.shape[1]})) {
    return invalid("scale must have a row for each entry of group_index and a column for each column of x");
  }
  if (offset && !is_one_element(offset->shape)) return invalid("offset must have one element");
  if (element_count(x.shape) == 0) return {};

  const Job job{x,
                scale,
                pointer_to(offset),
                y,
                static_cast<std::size_t>(x.shape[1]),
                {multiplication(x.dtype, scale.dtype)},
                execution};
  return group_index.dtype == DType::int32 ? run_groups<std::int32_t>(job, group_index)
                                           : run_groups<std::int64_t>(job, group_index);
}

}  // namespace quantfuzz
