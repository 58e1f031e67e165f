// SIMD ports of five Ascend C quantization kernels, whose bit-level contract is docs/operators.md, and of
// block quantization, which docs/kernels.md describes.
// The output's dtype is that of the view `y`. Every function may be called from several threads at once.
#ifndef QUANTFUZZ_KERNELS_H
#define QUANTFUZZ_KERNELS_H

#include <cstdint>
#include <memory>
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

// A call that is checked once and then repeated on other data, for tensors so small that the checks would
// take longer than the work. Any number of threads may call run() at once.
class Plan {
 public:
  // Each makes the call. If that succeeds, the plan keeps a copy of everything but the data of x and y,
  // scales and offsets included. Otherwise the plan holds no call.
  Status quantize(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
                  const MutableTensorView& y, const QuantizeOptions& options = {},
                  const Execution& execution = {});
  Status antiquant(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
                   const MutableTensorView& y, const AntiquantOptions& options = {},
                   const Execution& execution = {});

  // Repeats the call on tensors of the same dtypes and shapes. Refuses null, misaligned and overlapping data.
  Status run(const void* x, void* y) const;

 private:
  struct Call;
  std::shared_ptr<const Call> call_;
};

// The block functions take uint4 and float4_e2m1fn packed: element i of the flat tensor is in byte i / 2,
// in the low nibble if i is even. Rows are not padded, and a spare last nibble is written as 0.

struct DynamicQuantOptions {
  // The tile's extent in each dimension of x, where 0 means the whole dimension. Required.
  std::span<const std::int64_t> block;
  std::optional<TensorView> global_scale;  // One float32, for NVFP4 only.
  std::optional<TensorView> smooth;        // Multiplies x first: [N], or [E, N] with group_index.
  std::optional<TensorView> group_index;   // The row at which each group ends, as in group_quant.
};

// Finds a scale for each tile of x, and quantizes the tile with it. `scale` and `offset` have one element for
// each tile. Passing `offset`, which is float32, makes the call asymmetric: x is about (y - offset) * scale.
// The dtype of `scale` chooses the preset that the arithmetic follows:
//
//   scale           y                                            preset
//   float32         int8, float8_e4m3fn or float8_e5m2           ieee
//   float32         int8 or uint4, with `offset`                 ieee
//   float8_e8m0fnu  float8_e4m3fn, float8_e5m2 or float4_e2m1fn  ocp-mx
//   float8_e4m3fn   float4_e2m1fn                                torchao-nvfp4
Status dynamic_quant(const TensorView& x, const MutableTensorView& y, const MutableTensorView& scale,
                     const std::optional<MutableTensorView>& offset, const DynamicQuantOptions& options,
                     const Execution& execution = {});

struct BlockAntiquantOptions {
  std::span<const std::int64_t> block;     // As in DynamicQuantOptions.
  std::optional<TensorView> global_scale;  // One float32.
};

// The inverse of dynamic_quant, under the preset ieee: y = (x - offset) * (scale * global_scale).
// The offset is subtracted, where antiquant adds it.
Status block_antiquant(const TensorView& x, const TensorView& scale, const std::optional<TensorView>& offset,
                       const MutableTensorView& y, const BlockAntiquantOptions& options,
                       const Execution& execution = {});

// ggml's formats, with ggml's numbers. A block holds a float16 scale and the codes of 32 elements of a row.
enum class GgmlType : std::int32_t {
  q4_0 = 2,  // 18 bytes a block.
  q8_0 = 8,  // 34 bytes a block.
};

// Quantizes under the preset ggml-q4_0 or ggml-q8_0. The last dimension of x is a multiple of 32. `y` is
// uint8 and has the shape of x, except that its last dimension counts the bytes of a row's blocks.
Status ggml_quant(const TensorView& x, const MutableTensorView& y, GgmlType type,
                  const Execution& execution = {});

// The inverse of ggml_quant: `x` holds the blocks, and `y` is any float.
Status ggml_antiquant(const TensorView& x, const MutableTensorView& y, GgmlType type,
                      const Execution& execution = {});

}  // namespace quantfuzz

#endif  // QUANTFUZZ_KERNELS_H
