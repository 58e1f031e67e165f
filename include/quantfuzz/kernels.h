// SIMD ports of five Ascend C quantization kernels. docs/operators.md is their bit-level contract.
// The output's dtype is that of the view `y`. Every function may be called from several threads at once.
#ifndef QUANTFUZZ_KERNELS_H
#define QUANTFUZZ_KERNELS_H

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "quantfuzz/types.h"

namespace quantfuzz {

struct Target {
  std::string_view name;  // "AVX2", "NEON", ...
  bool runnable = false;  // Whether this CPU has the instructions.
};

// Every SIMD target in this build, the best first.
std::span<const Target> targets();

// How a call runs. No field changes a value in the output.
struct Execution {
  std::string_view target;        // A name from targets(); empty picks the best that can run.
  std::int32_t cores = 1;         // The work is split this many ways. Small calls run their parts in turn.
  std::int64_t tile_columns = 0;  // Width of a column tile; 0 picks the default.
  bool device_trap = false;       // On a Trap path, execute a trap instruction as the device does.
};

struct QuantizeOptions {
  std::int64_t axis = -1;
  ScaleOp scale_op = ScaleOp::divide;
  bool sqrt_mode = false;
  RoundMode round_mode = RoundMode::round;
};

// y = cast(x / scale + offset), or cast(x * scale + offset).
Status quantize(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
                const MutableTensorView& y, const QuantizeOptions& options = {},
                const Execution& execution = {});

struct AscendQuantOptions {
  std::int64_t axis = -1;
  bool sqrt_mode = false;
  RoundMode round_mode = RoundMode::round;
};

// y = cast(x * scale + offset). In sqrt mode x is multiplied by the scale twice.
Status ascend_quant(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
                    const MutableTensorView& y, const AscendQuantOptions& options = {},
                    const Execution& execution = {});

// y[r] = cast(x[r] * scale[e] + offset), where e is the first group with group_index[e] > r.
Status group_quant(const TensorView& x, const TensorView& scale, const TensorView& group_index,
                   const std::optional<TensorView>& offset, const MutableTensorView& y,
                   const Execution& execution = {});

struct PerTokenQuantOptions {
  bool saturate = false;  // When false, a row of zeros gives NaN in every 8-bit float.
};

// For each row of the last dimension: scale = max|x| * (1 / Q), y = cast(x / scale).
Status per_token_quant(const TensorView& x, const MutableTensorView& y, const MutableTensorView& scale,
                       const PerTokenQuantOptions& options = {}, const Execution& execution = {});

struct AntiquantOptions {
  std::int64_t axis = -1;
  std::int64_t group_size = 0;
  bool device_asserts = false;
};

// y = (x + offset) * scale.
Status antiquant(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
                 const MutableTensorView& y, const AntiquantOptions& options = {},
                 const Execution& execution = {});

}  // namespace quantfuzz

#endif  // QUANTFUZZ_KERNELS_H
