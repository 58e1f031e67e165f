// Ports of CANN's quantize_per_channel_regbase.h and ascend_quant_v2_fp16.h. The two share a file because
// they map scales to elements in the same way.
#include "kernels/arguments.h"
#include "kernels/dtypes.h"
#include "kernels/formulas.h"
#include "kernels/tile_walker.h"

namespace quantfuzz {
namespace {

using namespace internal;

// How an Ascend C kernel splits its work over cores. The port splits it in the same way.
struct SplitRule {
  Split (*split)(std::size_t rows, std::size_t columns, std::size_t cores, std::size_t unit);
  std::size_t column_unit;
};

Status run_along_axis(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
                      const MutableTensorView& y, std::int64_t signed_axis, const Formula& formula,
                      const SplitRule& rule, const Execution& execution) {
  if (x.shape.empty() || x.shape.size() > kMaxRank) return invalid("x must have rank 1 to 8");
  const std::optional<std::size_t> axis = resolve_axis(signed_axis, x.shape.size());
  if (!axis) return invalid("axis must lie in [-rank, rank)");
  const bool per_tensor = is_one_element(scale.shape);
  if (!per_tensor && !has_shape(scale.shape, {x.shape[*axis]})) {
    return invalid("scale must have one element or the shape [x.shape[axis]]");
  }
  if (offset && !offset_fits_scale(offset->shape, scale.shape))
    return invalid("offset must have the shape of scale");
  if (!supports_round_mode(y.dtype, formula.round_mode)) {
    return invalid(
        "round_mode must be round; or floor, ceil or trunc for int8 and int4; or hybrid for hifloat8");
  }
  const std::size_t count = element_count(x.shape);
  if (count == 0) return {};

  const auto channels = static_cast<std::size_t>(x.shape[*axis]);
  const std::size_t inner = element_count(x.shape.subspan(*axis + 1));
  const std::size_t columns = per_tensor ? x.shape.back() : inner == 1 ? channels : inner;
  const Job job{x, scale, pointer_to(offset), y, columns, formula, execution};
  for_each_part(rule.split(count / columns, columns, execution.cores, rule.column_unit),
                [&](const Region& part) {
                  TileWalker walker(job);
                  walker.for_each_tile(part, [&](const Region& tile) {
                    if (per_tensor) {
                      walker.per_tensor(tile);
                    } else if (inner == 1) {
                      walker.per_column(tile, 0);
                    } else {
                      walker.per_row(tile, channels);
                    }
                  });
                });
  return {};
}

}  // namespace

Status quantize(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
                const MutableTensorView& y, const QuantizeOptions& options, const Execution& execution) {
  const Status status = check_call(execution, x, y, {{&scale, kScale}, {pointer_to(offset), kOffset}});
  if (!status.ok()) return status;
  const auto is_whole_byte_integer = [](DType dtype) {
    return dtype == DType::int8 || dtype == DType::uint8 || dtype == DType::int32;
  };
  if (!is_float(x.dtype)) return invalid("x must be float32, float16 or bfloat16");
  if (!is_float(scale.dtype)) return invalid("scale must be float32, float16 or bfloat16");
  if (offset && !is_float(offset->dtype) && !is_whole_byte_integer(offset->dtype)) {
    return invalid("offset must be float32, float16, bfloat16, int8, uint8 or int32");
  }
  if (!is_whole_byte_integer(y.dtype) && y.dtype != DType::int4 && !is_float8(y.dtype)) {
    return invalid("y must be int8, uint8, int4, int32 or an 8-bit float");
  }
  if (options.scale_op != ScaleOp::divide && options.scale_op != ScaleOp::multiply) {
    return invalid("scale_op must be divide or multiply");
  }
  const Formula formula = quantize_formula(x.dtype, scale.dtype, options);
  return run_along_axis(x, scale, offset, y, options.axis, formula, {split_rows_or_columns, 64}, execution);
}

Status ascend_quant(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
                    const MutableTensorView& y, const AscendQuantOptions& options,
                    const Execution& execution) {
  const Status status = check_call(execution, x, y, {{&scale, kScale}, {pointer_to(offset), kOffset}});
  if (!status.ok()) return status;
  if (!is_float(x.dtype)) return invalid("x must be float32, float16 or bfloat16");
  if (scale.dtype != x.dtype) return invalid("scale must have the dtype of x");
  if (offset && offset->dtype != x.dtype) return invalid("offset must have the dtype of x");
  if (!is_int8_or_int4(y.dtype)) return invalid("y must be int8 or int4");
  const Formula formula{
      .arithmetic = options.sqrt_mode ? Arithmetic::multiply_twice : multiplication(x.dtype, scale.dtype),
      .round_mode = options.round_mode};
  return run_along_axis(x, scale, offset, y, options.axis, formula, {split_within_rows, 256}, execution);
}

}  // namespace quantfuzz
