#include "tests/kernels/call.h"

#include <algorithm>
#include <cstring>
#include <random>
#include <stdexcept>

#include "kernels/arguments.h"
#include "kernels/dtypes.h"
#include "kernels/narrow.h"

namespace quantfuzz::test {
namespace {

constexpr std::size_t kMargin = 256;

bool all_unwritten(const std::uint8_t* begin, const std::uint8_t* end) {
  return std::all_of(begin, end, [](std::uint8_t byte) { return byte == kUnwritten; });
}

TensorView view(const Tensor& tensor) { return {tensor.data, tensor.dtype, tensor.shape}; }
MutableTensorView output(const Tensor& tensor) { return {tensor.data, tensor.dtype, tensor.shape}; }

}  // namespace

Tensor::Tensor(DType element, Dimensions dimensions, std::size_t skew)
    : dtype(element),
      shape(std::move(dimensions)),
      size(internal::byte_size(internal::bit_width(dtype), internal::element_count(shape))) {
  storage.assign(size + skew + 3 * kMargin, kUnwritten);
  data = storage.data() + kMargin + -reinterpret_cast<std::uintptr_t>(storage.data()) % 64 + skew;
}

void Tensor::fill(const std::vector<float>& values) const {
  std::vector<float> all(internal::element_count(shape));
  for (std::size_t i = 0; i < all.size(); i += values.size()) {
    std::copy_n(values.data(), std::min(values.size(), all.size() - i), &all[i]);
  }
  // float16 uses the non-saturating cast, which keeps Inf and NaN.
  if (dtype == DType::float32) {
    std::copy(all.begin(), all.end(), reinterpret_cast<float*>(data));
  } else if (!internal::narrow(all, data, dtype, RoundMode::round, dtype != DType::float16, {}).ok()) {
    throw std::logic_error("there is no cast to this dtype");
  }
}

bool Tensor::is_unwritten() const { return all_unwritten(storage.data(), storage.data() + storage.size()); }

bool Tensor::has_unwritten_margins() const {
  return all_unwritten(storage.data(), data) && all_unwritten(data + size, storage.data() + storage.size());
}

Status Call::run() const {
  const std::optional<TensorView> offsets = offset ? std::optional(view(*offset)) : std::nullopt;
  switch (op) {
    case Op::quantize: return quantize(view(x), view(scale), offsets, output(y), options, execution);
    case Op::ascend_quant:
      return ascend_quant(view(x), view(scale), offsets, output(y),
                          {options.axis, options.sqrt_mode, options.round_mode}, execution);
    case Op::group_quant:
      return group_quant(view(x), view(scale), view(group_index), offsets, output(y), execution);
    case Op::per_token_quant: return per_token_quant(view(x), output(y), output(scale), {}, execution);
    case Op::antiquant: break;
  }
  return antiquant(view(x), view(scale), offsets, output(y), {options.axis, group_size, device_asserts},
                   execution);
}

Bytes Call::result() const {
  std::memset(y.data, kUnwritten, y.size);
  if (const Status status = run(); !status.ok()) throw std::runtime_error(status.message);
  if (!y.has_unwritten_margins()) throw std::runtime_error("the call wrote outside y");
  return y.bytes();
}

bool Call::wrote_nothing() const {
  return y.is_unwritten() && (op != Op::per_token_quant || scale.is_unwritten());
}

Call make_call(Op op, std::int64_t rows, std::int64_t columns) {
  const bool widens = op == Op::antiquant;
  Call call{.op = op,
            .x = {widens ? DType::int8 : DType::float32, {rows, columns}},
            .y = {widens ? DType::float32 : DType::int8, {rows, columns}}};
  call.x.fill(uniform_values(10007, -100, 100));
  if (op == Op::per_token_quant) {
    call.scale = {DType::float32, {rows}};
    return call;
  }
  if (op == Op::group_quant) call.group_index = make_group_index(DType::int32, {rows / 3, rows / 3, rows});
  call.scale = {DType::float32, op == Op::group_quant ? Dimensions{3, columns} : Dimensions{columns}};
  call.scale.fill(uniform_values(1009, 0.7F, 1.4F));
  call.offset = {DType::float32, op == Op::group_quant ? Dimensions{1} : Dimensions{columns}};
  call.offset->fill(uniform_values(101, -5, 5));
  return call;
}

Tensor make_group_index(DType dtype, const std::vector<std::int64_t>& ends) {
  Tensor tensor(dtype, {static_cast<std::int64_t>(ends.size())});
  const std::size_t width = internal::bit_width(dtype) / 8;
  for (std::size_t i = 0; i < ends.size(); ++i) std::memcpy(tensor.data + i * width, &ends[i], width);
  return tensor;
}

std::vector<float> uniform_values(std::size_t count, float low, float high) {
  std::mt19937 random(count);
  std::uniform_real_distribution<float> uniform(low, high);
  std::vector<float> values(count);
  for (float& value : values) value = uniform(random);
  return values;
}

}  // namespace quantfuzz::test
