// The calls that the benchmark times, with their tensors.
#ifndef QUANTFUZZ_BENCH_WORKLOAD_H
#define QUANTFUZZ_BENCH_WORKLOAD_H

#include <hwy/aligned_allocator.h>

#include <functional>
#include <optional>
#include <vector>

#include "quantfuzz/kernels.h"

namespace quantfuzz::bench {

enum class Operator { quantize, ascend_quant, group_quant, per_token_quant, antiquant };

// Which elements of x share a scale.
enum class Granularity { tensor, row, column, row_group, column_group };

inline constexpr std::int64_t kRowGroups = 64;
inline constexpr std::int64_t kColumnGroupSize = 128;

struct Work {
  const char* name;
  Operator op;
  DType x;
  DType scale;
  DType y;
  Granularity granularity;
  int offset = 0;  // The value of every offset; 0 for a call without one.
  RoundMode round_mode = RoundMode::round;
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
// antiquant. The scales map 4 to 5 standard deviations to the largest code.
struct Workload {
  Workload(const Work& what, Size dimensions);

  // Runs the port, which writes y. Throws if the port refuses the call.
  void run(const Execution& execution) const;

  [[nodiscard]] std::int64_t axis() const { return work.granularity == Granularity::row ? 0 : 1; }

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
