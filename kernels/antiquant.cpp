// Port of CANN's ascend_antiquant_l300_impl.h.
#include "kernels/arguments.h"
#include "kernels/dtypes.h"
#include "kernels/formulas.h"
#include "kernels/tile_walker.h"

namespace quantfuzz {
namespace {

using namespace internal;

enum class Layout { per_tensor, per_column, per_row, column_groups, row_groups };

// Works out from the scale's shape which elements share a scale. Returns nullopt if the shape does not fit x.
std::optional<Layout> find_layout(Shape x, Shape scale, std::size_t axis, std::int64_t group_size) {
  if (group_size == 0) {
    if (is_one_element(scale)) return Layout::per_tensor;
    if (!has_shape(scale, {x[axis]})) return std::nullopt;
    return axis == 1 ? Layout::per_column : Layout::per_row;
  }
  const std::int64_t groups = x[axis] / group_size + (x[axis] % group_size != 0 ? 1 : 0);
  if (axis == 1 && has_shape(scale, {x[0], groups})) return Layout::column_groups;
  if (axis == 0 && has_shape(scale, {groups, x[1]})) return Layout::row_groups;
  return std::nullopt;
}

Status check_device_asserts(const TensorView& x, Layout layout, std::int64_t group_size) {
  if (group_size % 32 != 0) {
    return {Reason::group_size_not_multiple_of_32, -1, "the device needs group_size to be a multiple of 32"};
  }
  if (layout != Layout::per_column || x.shape[1] >= 32) return {};
  if (x.dtype == DType::int4)
    return {Reason::narrow_int4, -1, "the device needs at least 32 channels of int4"};
  if (x.dtype == DType::int8 && x.shape[0] % 2 != 0) {
    return {Reason::narrow_odd_rows, -1,
            "the device needs an even number of rows for under 32 channels of int8"};
  }
  return {};
}

void walk_row_groups(TileWalker& walker, const Region& tile, std::size_t size, std::size_t columns) {
  for (std::size_t row = tile.rows.begin; row < tile.rows.end;) {
    const std::size_t end = std::min(row + (size - row % size), tile.rows.end);
    walker.per_column({{row, end}, tile.columns}, row / size * columns);
    row = end;
  }
}

}  // namespace

Status antiquant(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
                 const MutableTensorView& y, const AntiquantOptions& options, const Execution& execution) {
  const Status status = check_call(execution, x, y, {{&scale, kScale}, {pointer_to(offset), kOffset}});
  if (!status.ok()) return status;
  if (!is_int8_or_int4(x.dtype) && !is_float8(x.dtype))
    return invalid("x must be int8, int4 or an 8-bit float");
  if (!is_float(scale.dtype)) return invalid("scale must be float32, float16 or bfloat16");
  if (offset && offset->dtype != scale.dtype) return invalid("offset must have the dtype of scale");
  if (y.dtype != scale.dtype && !(scale.dtype == DType::float32 && is_float(y.dtype))) {
    return invalid("y must have the dtype of scale, or be float16 or bfloat16 for a float32 scale");
  }
  if (x.shape.size() != 2) return invalid("x must have rank 2");
  const std::optional<std::size_t> axis = resolve_axis(options.axis, 2);
  if (!axis) return invalid("axis must lie in [-rank, rank)");
  if (options.group_size < 0) return invalid("group_size must not be negative");
  const std::optional<Layout> layout = find_layout(x.shape, scale.shape, *axis, options.group_size);
  if (!layout) {
    return invalid(options.group_size == 0
                       ? "scale must have one element or the shape [x.shape[axis]]"
                       : "scale must have the shape of x, with ceil(length / group_size) along axis");
  }
  if (offset && !offset_fits_scale(offset->shape, scale.shape))
    return invalid("offset must have the shape of scale");
  if (element_count(x.shape) == 0) return {};
  if (options.device_asserts) {
    const Status assertion = check_device_asserts(x, *layout, options.group_size);
    if (!assertion.ok()) return trap(execution, assertion);
  }

  const auto rows = static_cast<std::size_t>(x.shape[0]);
  const auto columns = static_cast<std::size_t>(x.shape[1]);
  const Job job{x, scale, pointer_to(offset), y, columns, antiquant_formula(x.dtype, scale.dtype), execution};
  for_each_part(split_rows_or_columns(rows, columns, execution.cores, 64), [&](const Region& part) {
    TileWalker walker(job);
    walker.for_each_tile(part, [&](const Region& tile) {
      switch (*layout) {
        case Layout::per_tensor: return walker.per_tensor(tile);
        case Layout::per_column: return walker.per_column(tile, 0);
        case Layout::per_row: return walker.per_row(tile, rows);
        case Layout::column_groups: return walker.per_column_group(tile, options.group_size);
        case Layout::row_groups: return walk_row_groups(walker, tile, options.group_size, columns);
      }
    });
  });
  return {};
}

}  // namespace quantfuzz
