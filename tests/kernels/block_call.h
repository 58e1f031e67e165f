// A call to a block function as plain data that a test can change.
#ifndef QUANTFUZZ_TESTS_KERNELS_BLOCK_CALL_H
#define QUANTFUZZ_TESTS_KERNELS_BLOCK_CALL_H

#include "tests/kernels/call.h"

namespace quantfuzz::test {

enum class BlockOp { dynamic_quant, block_antiquant, ggml_quant, ggml_antiquant };
inline constexpr std::array kBlockOps = {BlockOp::dynamic_quant, BlockOp::block_antiquant,
                                         BlockOp::ggml_quant, BlockOp::ggml_antiquant};

struct BlockCall {
  [[nodiscard]] Status run() const;
  // The bytes of all outputs, y first, after a call that must succeed.
  [[nodiscard]] Bytes result() const;
  [[nodiscard]] bool wrote_nothing() const;
  [[nodiscard]] std::vector<const Tensor*> outputs() const;

  // Runs a quantizing call, and returns the call that turns its outputs back into `dtype`.
  [[nodiscard]] BlockCall inverse(DType dtype) &&;

  BlockOp op;
  Tensor x;
  Tensor y;
  Tensor scale;
  std::optional<Tensor> offset;
  Dimensions block;
  std::optional<Tensor> global_scale;
  std::optional<Tensor> smooth;
  std::optional<Tensor> group_index;
  GgmlType type = GgmlType::q8_0;
  Execution execution;
};

struct BlockFormat {
  DType y;
  DType scale = DType::float32;
  bool asymmetric = false;
};

// Valid calls on seeded float32 data.
BlockCall make_dynamic_quant(const BlockFormat& format, const Dimensions& shape, const Dimensions& block);
BlockCall make_ggml_quant(GgmlType type, std::int64_t rows, std::int64_t columns);
// Asymmetric int8 in tiles of [1, 32], or Q8_0.
BlockCall make_block_call(BlockOp op, std::int64_t rows, std::int64_t columns);

Tensor make_floats(const Dimensions& shape, const std::vector<float>& values);

}  // namespace quantfuzz::test

#endif  // QUANTFUZZ_TESTS_KERNELS_BLOCK_CALL_H
