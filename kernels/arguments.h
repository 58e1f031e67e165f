// The checks of arguments that the operators share.
#ifndef QUANTFUZZ_KERNELS_ARGUMENTS_H
#define QUANTFUZZ_KERNELS_ARGUMENTS_H

#include <cstddef>
#include <initializer_list>

#include "quantfuzz/kernels.h"

namespace quantfuzz::internal {

using Shape = std::span<const std::int64_t>;

inline constexpr std::size_t kMaxRank = 8;

// The error messages for one tensor. Status::message must have static storage and so cannot be formatted at
// run time, which is why each tensor has its own set.
struct TensorMessages {
  const char* dtype;
  const char* shape;
  const char* overflow;
  const char* null;
  const char* misaligned;
  const char* overlap;
};

#define QUANTFUZZ_TENSOR_FAULTS(name)                \
  {name " has an unknown dtype",                     \
   name " has a negative dimension or a null shape", \
   name "'s size overflows",                         \
   name " has elements but its data is null",        \
   name " is not aligned to its element",            \
   name " overlaps an output"}
inline constexpr TensorMessages kX = QUANTFUZZ_TENSOR_FAULTS("x");
inline constexpr TensorMessages kY = QUANTFUZZ_TENSOR_FAULTS("y");
inline constexpr TensorMessages kScale = QUANTFUZZ_TENSOR_FAULTS("scale");
inline constexpr TensorMessages kOffset = QUANTFUZZ_TENSOR_FAULTS("offset");
inline constexpr TensorMessages kGroupIndex = QUANTFUZZ_TENSOR_FAULTS("group_index");
inline constexpr TensorMessages kGlobalScale = QUANTFUZZ_TENSOR_FAULTS("global_scale");
inline constexpr TensorMessages kSmooth = QUANTFUZZ_TENSOR_FAULTS("smooth");
#undef QUANTFUZZ_TENSOR_FAULTS

struct Operand {
  const TensorView* view;  // Null for an optional input that is absent.
  const TensorMessages& faults;
};

constexpr Status invalid(const char* message) { return {Reason::invalid_argument, -1, message}; }

// Returns the refusal, or executes a trap instruction if the caller asked for the device's behaviour.
Status trap(const Execution& execution, const Status& refusal);

// The checks that every Ascend C operator starts with: the Execution is usable, the views are well formed, y
// has the shape of x, a row of int4 fills whole bytes, and no other tensor overlaps y.
Status check_call(const Execution& execution, const TensorView& x, const MutableTensorView& y,
                  std::initializer_list<Operand> others);

// The checks that the block functions share: the Execution is usable, the views are well formed, and no other
// tensor overlaps an output.
Status check_tensors(const Execution& execution, std::initializer_list<Operand> inputs,
                     std::initializer_list<Operand> outputs);

// Checks the dtype and shape of an optional global scale, whose view is well formed.
Status check_global_scale(const std::optional<TensorView>& global_scale);

// The value of a global scale that has passed its check. An absent one is 1, which changes no result.
float global_scale_value(const std::optional<TensorView>& global_scale);

// Whether two well-formed views share a byte.
bool overlap(const TensorView& a, const TensorView& b);

// Does not check for overflow, so the shape must have passed check_call or check_tensors.
std::size_t element_count(Shape shape);

bool same_shape(Shape a, Shape b);
bool has_shape(Shape shape, std::initializer_list<std::int64_t> dimensions);
bool is_one_element(Shape shape);

// Whether the shapes are equal, or both have one element.
bool offset_fits_scale(Shape offset, Shape scale);

// The axis counted from the front, if it is in range.
std::optional<std::size_t> resolve_axis(std::int64_t axis, std::size_t rank);

bool supports_round_mode(DType y, RoundMode mode);

inline const TensorView* pointer_to(const std::optional<TensorView>& view) { return view ? &*view : nullptr; }
inline TensorView read_only(const MutableTensorView& view) { return {view.data, view.dtype, view.shape}; }

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_ARGUMENTS_H
