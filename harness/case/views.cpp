#include "harness/case/views.h"

#include <algorithm>
#include <cstring>

namespace quantfuzz::harness {

bool takes_view(const Filter& filter, const Call& call, const TensorSpec& spec, View view) {
  if (view == View{}) return true;
  const std::optional<DType> dtype = dtype_of(call, spec);
  if (!dtype) return true;
  if (spec.kind != TensorKind::data || spec.lies_in_x || is_packed(*dtype) ||
      filter.storage().layout_for(*call.op, spec) != Layout{})
    return false;
  return filter.strides() == Strides::rows
             ? !view.transposed
             : filter.strides() == Strides::inputs && spec.role == TensorSpec::kInput;
}

bool takes_views(const Filter& filter, const Case& input) {
  for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
    const View view = input.placement.views[slot];
    const TensorSpec* spec = view != View{} ? input.op->in_slot(slot) : nullptr;
    if (spec != nullptr && !takes_view(filter, input, *spec, view)) return false;
  }
  return true;
}

Strided::Strided(DType dtype, const Shape& shape, View view)
    : dtype_(dtype),
      shape_(shape),
      size_(byte_size(dtype, 1)),
      rows_(row_count(shape)),
      width_(shape.empty() ? 1 : shape.back()),
      row_stride_(width_) {
  if (shape.size() < (view.transposed ? 2 : 1) || rows_ * width_ == 0) return;
  row_stride_ = view.transposed ? 1 : width_ + view.row_gap;
  column_stride_ = view.transposed ? rows_ : 1;
}

std::int64_t Strided::bytes() const {
  return ((rows_ - 1) * row_stride_ + (width_ - 1) * column_stride_ + 1) * size_;
}

// Calls copy(byte in the dense tensor, byte in the view, bytes).
template <class Copy>
void Strided::for_each_run(const Copy& copy) const {
  const std::int64_t run = column_stride_ == 1 ? width_ : 1;
  for (std::int64_t row = 0; row < rows_; ++row) {
    for (std::int64_t column = 0; column < width_; column += run)
      copy((row * width_ + column) * size_, (row * row_stride_ + column * column_stride_) * size_,
           run * size_);
  }
}

void Strided::scatter(const Tensor& tensor, std::byte* data) const {
  std::vector<std::byte> dense(tensor.byte_size());
  tensor.copy_to(dense.data());
  for_each_run([&](std::int64_t from, std::int64_t to, std::int64_t size) {
    std::memcpy(data + to, &dense[from], size);
  });
}

Tensor Strided::gather(const std::byte* data) const {
  const auto dense = std::make_shared<std::byte[]>(rows_ * width_ * size_);
  for_each_run([&](std::int64_t to, std::int64_t from, std::int64_t size) {
    std::memcpy(dense.get() + to, data + from, size);
  });
  return Tensor::from_bytes(dtype_, shape_, {dense, dense.get()});
}

std::optional<std::int64_t> Strided::written_gap(const std::byte* data, std::byte fill) const {
  for (std::int64_t row = 1; row < rows_ && row_stride_ > width_; ++row) {
    const std::byte* end = data + row * row_stride_ * size_;
    const std::byte* found =
        std::find_if(end - (row_stride_ - width_) * size_, end, [&](std::byte each) { return each != fill; });
    if (found != end) return found - data;
  }
  return std::nullopt;
}

std::string view_text(View view) {
  return view.transposed ? "transposed" : fmt::format("in rows padded by {}", view.row_gap);
}

}  // namespace quantfuzz::harness
