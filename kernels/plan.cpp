// Calls that are checked once and run many times. If a call is one run of a fused kernel, its plan holds that
// kernel's arguments, ready but for x and y. Any other call, and any run that meets a value which the kernel
// cannot handle, goes through the operator itself.
#include <hwy/aligned_allocator.h>

#include <functional>
#include <string>
#include <vector>

#include "kernels/arguments.h"
#include "kernels/float_environment.h"
#include "kernels/formulas.h"

namespace quantfuzz {
namespace internal {

// In a larger call the checks no longer matter, and the operator's prefetching does.
constexpr std::size_t kMaxDirectElements = std::size_t{1} << 18;

// A view with its own copy of the shape and, for a parameter, of the data.
class KeptView {
 public:
  KeptView(const TensorView& view, bool with_data)
      : dtype_(view.dtype),
        shape_(view.shape.begin(), view.shape.end()),
        size_(byte_size(bit_width(dtype_), element_count(shape_))) {
    const auto* const bytes = static_cast<const std::byte*>(view.data);
    if (with_data && size_ != 0) data_.assign(bytes, bytes + size_);
  }

  [[nodiscard]] TensorView view() const { return at(data_.data()); }
  [[nodiscard]] TensorView at(const void* data) const { return {data, dtype_, shape_}; }
  [[nodiscard]] MutableTensorView mutable_at(void* data) const { return {data, dtype_, shape_}; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  DType dtype_;
  std::vector<std::int64_t> shape_;
  std::size_t size_;
  std::vector<std::byte> data_;
};

}  // namespace internal

using namespace internal;

struct Plan::Call {
  using Operator = std::function<Status(const TensorView& x, const TensorView& scale,
                                        const std::optional<TensorView>& offset, const MutableTensorView& y,
                                        const Execution& execution)>;

  Call(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
       const MutableTensorView& y, const Execution& execution, Operator op)
      : x_(x, false),
        y_(read_only(y), false),
        scale_(scale, true),
        target_(execution.target),
        execution_(execution),
        operator_(std::move(op)) {
    if (offset) offset_.emplace(*offset, true);
    execution_.target = target_;
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() = default;

  // Calls `function`, and sets `kept` to that call, or to null if it is refused. A call without a formula is
  // one that no single run of a fused kernel can do.
  template <class Function, class Options>
  static Status make(std::shared_ptr<const Call>& kept, Function* function, const TensorView& x,
                     const TensorView& scale, const std::optional<TensorView>& offset,
                     const MutableTensorView& y, const Options& options, const Execution& execution,
                     const std::optional<Formula>& formula) {
    kept.reset();
    if (const Status status = function(x, scale, offset, y, options, execution); !status.ok()) return status;
    auto call = std::make_shared<Call>(
        x, scale, offset, y, execution,
        [function, options](auto& in, auto& scales, auto& offsets, auto& out, auto& how) {
          return function(in, scales, offsets, out, options, how);
        });
    if (formula) call->find_kernel(*formula, options.axis);
    kept = std::move(call);
    return {};
  }

  // Prepares the fused kernel, if one run of it does the whole call. `axis` is that of a scale for each
  // channel.
  void find_kernel(const Formula& formula, std::int64_t axis) {
    const TensorView x = x_.at(nullptr);
    const DType y = y_.at(nullptr).dtype;
    const std::size_t count = element_count(x.shape);
    const bool per_tensor = is_one_element(scale_.view().shape);
    if (count == 0 || count > kMaxDirectElements || execution_.cores != 1) return;
    if (!per_tensor && resolve_axis(axis, x.shape.size()) != x.shape.size() - 1) return;
    const Strips strips(execution_);
    const FusedKernel fused = strips.simd.fused(x.dtype, formula.arithmetic,
                                                !offset_     ? Offsets::none
                                                : per_tensor ? Offsets::one
                                                             : Offsets::many,
                                                y, formula.round_mode);
    const std::size_t length = per_tensor ? count : x.shape.back();
    const FusedKernel::Function kernel = fused.for_runs(per_tensor, length);
    if (kernel == nullptr || length % (strips.simd.block * fused.blocks_per_step) != 0) return;

    const DefaultFloatEnvironment environment;
    const std::size_t parameters = per_tensor ? 1 : length;
    const std::size_t padded = std::max(parameters, strips.simd.block);
    staged_ = hwy::AllocateAligned<float>(3 * padded);
    if (!staged_) throw std::bad_alloc();
    float* const scales = staged_.get();
    float* const offsets = scales + padded;
    float* const reciprocals = offsets + padded;
    std::fill_n(scales, 3 * padded, -0.0F);  // See Staged.
    strips.widen(scale_.view(), 0, parameters, scales);
    if (formula.square_scale) strips.simd.adjust(Adjustment::square, scales, padded);
    if (offset_) strips.widen(offset_->view(), 0, parameters, offsets);
    if (fused.find_reciprocals != nullptr) fused.find_reciprocals(scales, offsets, padded, reciprocals);

    kernel_ = kernel;
    x_misalignment_ = byte_size(bit_width(x.dtype), 1) - 1;
    y_misalignment_ = byte_size(bit_width(y), 1) - 1;
    work_ = {.length = length,
             .runs = count / length,
             .x_stride = byte_size(bit_width(x.dtype), length),
             .y_stride = byte_size(bit_width(y), length),
             .scale = scales,
             .offset = offsets,
             .reciprocal = reciprocals,
             .x_dtype = x.dtype,
             .y_dtype = y,
             .round_mode = formula.round_mode,
             .has_offset = offset_.has_value(),
             .redo = [](const FusedWork& work, std::size_t, std::size_t, std::size_t) {
               *static_cast<bool*>(work.context) = false;
             }};
  }

  // False if the operator is needed, to compute the result or to say what is wrong with the pointers.
  [[nodiscard]] bool run_kernel(const void* x, void* y) const {
    const auto from = reinterpret_cast<std::uintptr_t>(x);
    const auto to = reinterpret_cast<std::uintptr_t>(y);
    if (kernel_ == nullptr || from == 0 || to == 0 ||
        ((from & x_misalignment_) | (to & y_misalignment_)) != 0 || to - from < x_.size() ||
        from - to < y_.size())
      return false;
    const DefaultFloatEnvironment environment;
    bool complete = true;
    FusedWork work = work_;
    work.x = static_cast<const std::byte*>(x);
    work.y = static_cast<std::byte*>(y);
    work.context = &complete;
    kernel_(work);
    return complete;
  }

  [[gnu::noinline]] Status run_operator(const void* x, void* y) const {
    return operator_(x_.at(x), scale_.view(), offset_ ? std::optional(offset_->view()) : std::nullopt,
                     y_.mutable_at(y), execution_);
  }

 private:
  KeptView x_;
  KeptView y_;
  KeptView scale_;
  std::optional<KeptView> offset_;
  std::string target_;
  Execution execution_;
  Operator operator_;

  FusedKernel::Function kernel_ = nullptr;
  FusedWork work_{};
  std::uintptr_t x_misalignment_ = 0;  // The bits of an address that must be 0.
  std::uintptr_t y_misalignment_ = 0;
  hwy::AlignedFreeUniquePtr<float[]> staged_;
};

Status Plan::quantize(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
                      const MutableTensorView& y, const QuantizeOptions& options,
                      const Execution& execution) {
  return Call::make(call_, quantfuzz::quantize, x, scale, offset, y, options, execution,
                    quantize_formula(x.dtype, scale.dtype, options));
}

Status Plan::antiquant(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
                       const MutableTensorView& y, const AntiquantOptions& options,
                       const Execution& execution) {
  return Call::make(
      call_, quantfuzz::antiquant, x, scale, offset, y, options, execution,
      options.group_size == 0 ? std::optional(antiquant_formula(x.dtype, scale.dtype)) : std::nullopt);
}

Status Plan::run(const void* x, void* y) const {
  if (!call_) return invalid("the plan holds no call");
  return call_->run_kernel(x, y) ? Status{} : call_->run_operator(x, y);
}

}  // namespace quantfuzz
