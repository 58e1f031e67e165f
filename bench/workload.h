// The calls that the benchmark times, with their tensors.
#ifndef QUANTFUZZ_BENCH_WORKLOAD_H
#define QUANTFUZZ_BENCH_WORKLOAD_H

#include <hwy/aligned_allocator.h>

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "quantfuzz/kernels.h"

namespace quantfuzz::bench {

enum class Operator {
  quantize,
  ascend_quant,
  group_quant,
  per_token_quant,
  antiquant,
  dynamic_quant,
  block_antiquant,
  ggml_quant,
  ggml_antiquant
};

// Which elements of x share a scale.
enum class Granularity { tensor, row, column, row_group, column_group, tile };

inline constexpr std::int64_t kRowGroups = 64;
inline constexpr std::int64_t kColumnGroupSize = 128;

// For ggml's blocks, the dtype of the codes chooses the format: int8 is Q8_0, and uint4 is Q4_0.
struct Work {
  const char* name;
  Operator op;
  DType x;
  DType scale;
  DType y;
  Granularity granularity;
  int offset = 0;  // The value of every offset; 0 for a call without one.
  RoundMode round_mode = RoundMode::round;
  ScaleOp scale_op = ScaleOp::divide;
  std::array<std::int64_t, 2> block = {1, 32};  // For Granularity::tile.
};

struct Size {
  std::int64_t rows;
  std::int64_t columns;

  bool operator==(const Size&) const = default;
};

// Aligned to a cache line, as the frameworks' tensors are.
struct Tensor {
  Tensor(DType element, std::vector<std::int64_t> dimensions);

  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] std::size_t size_in_bytes() const;
  [[nodiscard]] TensorView view() const { return {bytes.get(), dtype, shape}; }
  [[nodiscard]] MutableTensorView mutable_view() const { return {bytes.get(), dtype, shape}; }

  DType dtype;
  std::vector<std::int64_t> shape;
  hwy::AlignedFreeUniquePtr<std::uint8_t[]> bytes;
};

// The tensors of one call, from a fixed seed. x is normally distributed, or holds uniform codes for
// antiquant. Given scales map 4 to 5 standard deviations to the largest code. The inverses of the block
// functions get the codes and scales of normally distributed values.
struct Workload {
  Workload(const Work& what, Size dimensions);

  // Runs the port, which writes y. Throws if the port refuses the call.
  void run(const Execution& execution) const;

  // For quantize and antiquant: the same call as a plan.
  [[nodiscard]] Plan plan() const;

  [[nodiscard]] std::size_t count() const { return size.rows * size.columns; }
  [[nodiscard]] GgmlType ggml_type() const {
    return work.x == DType::int8 || work.y == DType::int8 ? GgmlType::q8_0 : GgmlType::q4_0;
  }
  [[nodiscard]] std::int64_t axis() const { return work.granularity == Granularity::row ? 0 : 1; }

  [[nodiscard]] QuantizeOptions quantize_options() const {
    return {.axis = axis(), .scale_op = work.scale_op, .round_mode = work.round_mode};
  }
  [[nodiscard]] AntiquantOptions antiquant_options() const {
    return {.axis = axis(),
            .group_size = work.granularity == Granularity::column_group ? kColumnGroupSize : 0};
  }

  const Work& work;
  Size size;
  Tensor x;
  Tensor scale;
  std::optional<Tensor> offset;
  Tensor group_index;
  Tensor y;
};

// One implementation's call, ready to be repeated. Each call writes the workload's y.
using Call = std::function<void()>;

}  // namespace quantfuzz::bench

#endif  // QUANTFUZZ_BENCH_WORKLOAD_H
