#include "tests/kernels/block_call.h"

#include <algorithm>
#include <stdexcept>

namespace quantfuzz::test {
namespace {

template <class View>
std::optional<View> optional_view(const std::optional<Tensor>& tensor) {
  if (!tensor) return std::nullopt;
  return View{tensor->data, tensor->dtype, tensor->shape};
}

}  // namespace

Status BlockCall::run() const {
  const TensorView input{x.data, x.dtype, x.shape};
  const MutableTensorView output{y.data, y.dtype, y.shape};
  const std::optional<TensorView> global = optional_view<TensorView>(global_scale);
  switch (op) {
    case BlockOp::dynamic_quant:
      return dynamic_quant(
          input, output, {scale.data, scale.dtype, scale.shape}, optional_view<MutableTensorView>(offset),
          {block, global, optional_view<TensorView>(smooth), optional_view<TensorView>(group_index)},
          execution);
    case BlockOp::block_antiquant:
      return block_antiquant(input, {scale.data, scale.dtype, scale.shape}, optional_view<TensorView>(offset),
                             output, {block, global}, execution);
    case BlockOp::ggml_quant: return ggml_quant(input, output, type, execution);
    case BlockOp::ggml_antiquant: break;
  }
  return ggml_antiquant(input, output, type, execution);
}

std::vector<const Tensor*> BlockCall::outputs() const {
  if (op != BlockOp::dynamic_quant) return {&y};
  if (!offset) return {&y, &scale};
  return {&y, &scale, &*offset};
}

Bytes BlockCall::result() const {
  for (const Tensor* tensor : outputs()) std::fill_n(tensor->data, tensor->size, kUnwritten);
  if (const Status status = run(); !status.ok()) throw std::runtime_error(status.message);
  Bytes bytes;
  for (const Tensor* tensor : outputs()) {
    if (!tensor->has_unwritten_margins()) throw std::runtime_error("the call wrote outside an output");
    bytes.insert(bytes.end(), tensor->data, tensor->data + tensor->size);
  }
  return bytes;
}

bool BlockCall::wrote_nothing() const { return std::ranges::all_of(outputs(), &Tensor::is_unwritten); }

BlockCall BlockCall::inverse(DType dtype) && {
  if (const Status status = run(); !status.ok()) throw std::runtime_error(status.message);
  op = op == BlockOp::dynamic_quant ? BlockOp::block_antiquant : BlockOp::ggml_antiquant;
  std::swap(x, y);
  y = {dtype, y.shape};
  return std::move(*this);
}

BlockCall make_dynamic_quant(const BlockFormat& format, const Dimensions& shape, const Dimensions& block) {
  Dimensions grid;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    grid.push_back(block[i] == 0 ? std::min<std::int64_t>(shape[i], 1)
                                 : (shape[i] + block[i] - 1) / block[i]);
  }
  BlockCall call{.op = BlockOp::dynamic_quant,
                 .x = make_floats(shape, uniform_values(10007, -100, 100)),
                 .y = {format.y, shape},
                 .scale = {format.scale, grid},
                 .block = block};
  if (format.asymmetric) call.offset = {DType::float32, grid};
  return call;
}

BlockCall make_ggml_quant(GgmlType type, std::int64_t rows, std::int64_t columns) {
  return {.op = BlockOp::ggml_quant,
          .x = make_floats({rows, columns}, uniform_values(10007, -100, 100)),
          .y = {DType::uint8, {rows, columns / 32 * (type == GgmlType::q8_0 ? 34 : 18)}, 1},
          .type = type};
}

BlockCall make_block_call(BlockOp op, std::int64_t rows, std::int64_t columns) {
  BlockCall call = op == BlockOp::dynamic_quant || op == BlockOp::block_antiquant
                       ? make_dynamic_quant({DType::int8, DType::float32, true}, {rows, columns}, {1, 32})
                       : make_ggml_quant(GgmlType::q8_0, rows, columns);
  if (call.op == op) return call;
  return std::move(call).inverse(DType::float32);
}

Tensor make_floats(const Dimensions& shape, const std::vector<float>& values) {
  Tensor tensor(DType::float32, shape);
  tensor.fill(values);
  return tensor;
}

}  // namespace quantfuzz::test
