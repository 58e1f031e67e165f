// Tensors with strides: which a kernel takes, and where their elements lie.
#pragma once

#include "harness/case/filter.h"

namespace quantfuzz::harness {

// Whether a kernel with this filter can be given that view of the tensor. It can always take a dense one.
bool takes_view(const Filter& filter, const Call& call, const TensorSpec& spec, View view);
bool takes_views(const Filter& filter, const Case& input);

// The place of each element of a tensor in a view. A tensor of no elements is dense.
class Strided {
 public:
  Strided(DType dtype, const Shape& shape, View view);

  [[nodiscard]] bool is_dense() const { return column_stride_ == 1 && row_stride_ == width_; }
  // In elements.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> strides() const {
    return {row_stride_, column_stride_};
  }
  // From the first element to the end of the last.
  [[nodiscard]] std::int64_t bytes() const;

  // Writes the elements, and leaves the gaps alone.
  void scatter(const Tensor& tensor, std::byte* data) const;
  [[nodiscard]] Tensor gather(const std::byte* data) const;
  // The first byte of a gap that is not `fill`.
  [[nodiscard]] std::optional<std::int64_t> written_gap(const std::byte* data, std::byte fill) const;

 private:
  template <class Copy>
  void for_each_run(const Copy& copy) const;

  DType dtype_;
  Shape shape_;
  std::int64_t size_;  // Of one element, in bytes.
  std::int64_t rows_;
  std::int64_t width_;
  std::int64_t row_stride_;
  std::int64_t column_stride_ = 1;
};

// "transposed", or "in rows padded by 3".
std::string view_text(View view);

}  // namespace quantfuzz::harness
