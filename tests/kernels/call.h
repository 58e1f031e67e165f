// A call to any operator as plain data that a test can change.
#ifndef QUANTFUZZ_TESTS_KERNELS_CALL_H
#define QUANTFUZZ_TESTS_KERNELS_CALL_H

#include <array>
#include <optional>
#include <vector>

#include "quantfuzz/kernels.h"

namespace quantfuzz::test {

enum class Op { quantize, ascend_quant, group_quant, per_token_quant, antiquant };
inline constexpr std::array kOps = {Op::quantize, Op::ascend_quant, Op::group_quant, Op::per_token_quant,
                                    Op::antiquant};

using Bytes = std::vector<std::uint8_t>;
using Dimensions = std::vector<std::int64_t>;

inline constexpr std::uint8_t kUnwritten = 0xA5;

struct Tensor {
  Tensor() = default;
  // Every byte is kUnwritten. The data starts `skew` bytes after the start of a cache line.
  Tensor(DType element, Dimensions dimensions, std::size_t skew = 0);
  Tensor(Tensor&&) = default;
  Tensor& operator=(Tensor&&) = default;

  // Sets the elements to `values`, rounded to the dtype and repeated as needed.
  void fill(const std::vector<float>& values) const;

  [[nodiscard]] Bytes bytes() const { return {data, data + size}; }
  [[nodiscard]] bool is_unwritten() const;
  [[nodiscard]] bool has_unwritten_margins() const;

  DType dtype = DType::float32;
  Dimensions shape;
  Bytes storage;
  std::uint8_t* data = nullptr;
  std::size_t size = 0;
};

struct Call {
  [[nodiscard]] Status run() const;
  // The bytes of y after a call that must succeed.
  [[nodiscard]] Bytes result() const;
  [[nodiscard]] bool wrote_nothing() const;

  Op op;
  Tensor x;
  Tensor scale;  // An output of per_token_quant.
  std::optional<Tensor> offset;
  Tensor group_index;
  Tensor y;
  QuantizeOptions options;  // ascend_quant and antiquant use only the fields that their own options have.
  std::int64_t group_size = 0;
  bool device_asserts = false;
  Execution execution;
};

// A valid call between float32 and int8, on seeded data, with scales along the last axis and offsets.
Call make_call(Op op, std::int64_t rows, std::int64_t columns);

Tensor make_group_index(DType dtype, const std::vector<std::int64_t>& ends);

std::vector<float> uniform_values(std::size_t count, float low, float high);

}  // namespace quantfuzz::test

#endif  // QUANTFUZZ_TESTS_KERNELS_CALL_H
