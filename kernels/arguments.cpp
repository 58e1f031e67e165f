#include "kernels/arguments.h"

#include <algorithm>

#include "kernels/dtypes.h"
#include "kernels/simd/table.h"

namespace quantfuzz::internal {
namespace {

Status check_execution(const Execution& execution) {
  if (execution.cores < 1) return invalid("cores must be at least 1");
  if (execution.tile_columns < 0) return invalid("tile_columns must not be negative");
  if (find_table(execution.target) != nullptr) return {};
  for (const Target& target : targets()) {
    if (target.name == execution.target) return invalid("this CPU cannot run the target");
  }
  return invalid("the target is not one of targets()");
}

Status check_view(const TensorView& view, const TensorMessages& faults) {
  const std::size_t bits = bit_width(view.dtype);
  if (bits == 0) return invalid(faults.dtype);
  if (!view.shape.empty() && view.shape.data() == nullptr) return invalid(faults.shape);
  const auto element_bytes = static_cast<std::ptrdiff_t>(byte_size(bits, 1));
  std::ptrdiff_t size = element_bytes;
  bool empty = false;
  bool overflows = false;
  for (const std::int64_t dimension : view.shape) {
    if (dimension < 0) return invalid(faults.shape);
    empty |= dimension == 0;
    overflows |= __builtin_mul_overflow(size, dimension, &size);
  }
  if (empty) return {};
  if (overflows) return invalid(faults.overflow);
  if (view.data == nullptr) return invalid(faults.null);
  if ((reinterpret_cast<std::uintptr_t>(view.data) & (element_bytes - 1)) != 0)
    return invalid(faults.misaligned);
  return {};
}

Status check_ascend_view(const TensorView& view, const TensorMessages& faults) {
  return is_ascend_dtype(view.dtype) ? check_view(view, faults) : invalid(faults.dtype);
}

}  // namespace

Status trap(const Execution& execution, const Status& refusal) {
  if (execution.device_trap) __builtin_trap();
  return refusal;
}

Status check_call(const Execution& execution, const TensorView& x, const MutableTensorView& y,
                  std::initializer_list<Operand> others) {
  const TensorView output = read_only(y);
  if (const Status status = check_execution(execution); !status.ok()) return status;
  if (const Status status = check_ascend_view(x, kX); !status.ok()) return status;
  if (const Status status = check_ascend_view(output, kY); !status.ok()) return status;
  for (const Operand& other : others) {
    if (other.view == nullptr) continue;
    if (const Status status = check_ascend_view(*other.view, other.faults); !status.ok()) return status;
  }
  if (!same_shape(x.shape, y.shape)) return invalid("y must have the shape of x");
  if ((x.dtype == DType::int4 || y.dtype == DType::int4) && !x.shape.empty() && x.shape.back() % 2 != 0) {
    return invalid("the last dimension of an int4 tensor must be even");
  }
  if (overlap(x, output)) return invalid(kX.overlap);
  for (const Operand& other : others) {
    if (other.view != nullptr && overlap(*other.view, output)) return invalid(other.faults.overlap);
  }
  return {};
}

Status check_tensors(const Execution& execution, std::initializer_list<Operand> inputs,
                     std::initializer_list<Operand> outputs) {
  if (const Status status = check_execution(execution); !status.ok()) return status;
  // The outputs come first, so that each tensor is compared only with views that have passed their checks.
  for (const std::initializer_list<Operand>& operands : {outputs, inputs}) {
    for (const Operand& operand : operands) {
      if (operand.view == nullptr) continue;
      if (const Status status = check_view(*operand.view, operand.faults); !status.ok()) return status;
      for (const Operand& output : outputs) {
        if (&output == &operand) break;
        if (output.view != nullptr && overlap(*operand.view, *output.view))
          return invalid(operand.faults.overlap);
      }
    }
  }
  return {};
}

Status check_global_scale(const std::optional<TensorView>& global_scale) {
  if (!global_scale) return {};
  if (global_scale->dtype != DType::float32) return invalid("global_scale must be float32");
  if (!is_one_element(global_scale->shape)) return invalid("global_scale must have one element");
  return {};
}

float global_scale_value(const std::optional<TensorView>& global_scale) {
  return global_scale ? *static_cast<const float*>(global_scale->data) : 1;
}

bool overlap(const TensorView& a, const TensorView& b) {
  const auto a_begin = reinterpret_cast<std::uintptr_t>(a.data);
  const auto b_begin = reinterpret_cast<std::uintptr_t>(b.data);
  const std::size_t a_size = byte_size(bit_width(a.dtype), element_count(a.shape));
  const std::size_t b_size = byte_size(bit_width(b.dtype), element_count(b.shape));
  if (a_size == 0 || b_size == 0) return false;
  return a_begin <= b_begin ? b_begin - a_begin < a_size : a_begin - b_begin < b_size;
}

std::size_t element_count(Shape shape) {
  std::size_t count = 1;  // The product can overflow only if a later dimension is 0.
  for (const std::int64_t dimension : shape) count *= static_cast<std::size_t>(dimension);
  return count;
}

// With a predicate, std::equal does not call memcmp, which is slower for a few dimensions.
bool same_shape(Shape a, Shape b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](std::int64_t x, std::int64_t y) { return x == y; });
}

bool has_shape(Shape shape, std::initializer_list<std::int64_t> dimensions) {
  return same_shape(shape, {dimensions.begin(), dimensions.size()});
}

bool is_one_element(Shape shape) { return shape.empty() || (shape.size() == 1 && shape[0] == 1); }

bool offset_fits_scale(Shape offset, Shape scale) {
  return same_shape(offset, scale) || (is_one_element(offset) && is_one_element(scale));
}

std::optional<std::size_t> resolve_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) return std::nullopt;
  return axis < 0 ? axis + count : axis;
}

bool supports_round_mode(DType y, RoundMode mode) {
  switch (mode) {
    case RoundMode::round: return true;
    case RoundMode::floor:
    case RoundMode::ceil:
    case RoundMode::trunc: return is_int8_or_int4(y);
    case RoundMode::hybrid: return y == DType::hifloat8;
  }
  return false;
}

}  // namespace quantfuzz::internal
