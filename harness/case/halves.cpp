#include "harness/case/halves.h"

#include <numeric>

#include "harness/case/spelling.h"

namespace quantfuzz::harness {
namespace {

// After how many rows a tensor's values repeat.
std::int64_t rows_in_period(const Tensor& tensor) {
  return tensor.period() / std::gcd(tensor.period(), tensor.shape().back());
}

}  // namespace

bool can_join_halves(const Call& call) {
  const TensorSpec* half = call.op->second_half();
  if (half == nullptr) return true;
  const auto& second = call.inputs[*half];
  return second && call.x().rank() > 0 && second->shape() == call.x().shape() &&
         second->dtype() == call.x().dtype();
}

Inputs joined_inputs(const Call& call) {
  Inputs inputs = call.inputs;
  const TensorSpec* half = call.op->second_half();
  if (half == nullptr) return inputs;
  const std::array halves = {call.x(), *call.inputs[*half]};
  const std::int64_t width = call.x().shape().back();
  const std::int64_t rows = call.x().count() == 0
                                ? 0
                                : std::min(row_count(call.x().shape()),
                                           std::lcm(rows_in_period(halves[0]), rows_in_period(halves[1])));
  Bits bits;
  bits.reserve(2 * rows * width);
  for (std::int64_t part = 0; part < 2 * rows; ++part) {
    for (std::int64_t i = 0; i < width; ++i) bits.push_back(halves[part % 2].bits(part / 2 * width + i));
  }
  inputs.x() = Tensor::from_bits(call.x().dtype(), joined_shape(*call.op, call.x().shape()), bits);
  inputs[*half].reset();
  return inputs;
}

void split_halves(Call& call) {
  const TensorSpec* half = call.op->second_half();
  if (half == nullptr) return;
  const Tensor whole = call.x();
  const Shape shape = half_shape(*call.op, whole.shape());
  const std::int64_t width = shape.back();
  Bits bits(whole.count() == 0 ? 0 : std::min(row_count(shape), rows_in_period(whole)) * width);
  for (const std::int64_t first : {std::int64_t{0}, width}) {
    for (std::int64_t i = 0; i < std::ssize(bits); ++i) bits[i] = whole.bits(i + i / width * width + first);
    (first == 0 ? call.inputs.x() : call.inputs[*half]) = Tensor::from_bits(whole.dtype(), shape, bits);
  }
  if (width == 0) call.inputs[*half] = call.x();
}

Shape joined_shape(const Operator& op, Shape shape) {
  if (op.second_half() != nullptr && !shape.empty()) shape.back() *= 2;
  return shape;
}

Shape half_shape(const Operator& op, Shape shape) {
  if (op.second_half() == nullptr) return shape;
  if (shape.empty() || shape.back() % 2 != 0)
    throw InputError("x has shape {}, and {} needs rows of two equal halves", shape_text(shape), op.name);
  shape.back() /= 2;
  return shape;
}

}  // namespace quantfuzz::harness
