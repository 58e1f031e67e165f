// Turns elements of x into elements of y: decode, compute, round, encode. The general path handles any dtypes
// and modes, with one pass for each stage over a strip, a short buffer of float32. Common combinations also
// have a fused kernel, which does all the stages in registers.
#ifndef QUANTFUZZ_KERNELS_PIPELINE_H
#define QUANTFUZZ_KERNELS_PIPELINE_H

#include "kernels/output.h"
#include "kernels/parallel.h"
#include "kernels/simd/table.h"
#include "kernels/strips.h"

namespace quantfuzz::internal {

struct Formula {
  Arithmetic arithmetic;
  RoundMode round_mode = RoundMode::round;
  bool saturate = true;
  bool square_scale = false;
};

// The Arithmetic that computes x * scale + offset for these dtypes.
Arithmetic multiplication(DType x, DType scale);

// `count` runs of `length` consecutive elements, `stride` elements apart. For int4, each run starts at an
// even element.
struct Runs {
  std::size_t first;  // The flat index of the first element.
  std::size_t length;
  std::size_t count = 1;
  std::size_t stride = 0;
};

// Scales and offsets as float32, usually in Scratch. An absent offset is -0, because adding -0 changes no
// value.
struct Staged {
  const float* scale;
  const float* offset;
  bool per_run;  // Whether there is a value for each run, rather than for each position in a run.
  // Optional: the per-position offsets in the caller's tensor, if they have x's dtype and that has 16 bits.
  const std::byte* narrow_offset = nullptr;
};

// Must be used on the thread that constructed it, because it refers to that thread's Scratch.
class Pipeline {
 public:
  Pipeline(const SimdTable& simd, const TensorView& x, const MutableTensorView& y, const Formula& formula,
           Offsets offsets);

  ~Pipeline() = default;
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  void run(const Runs& runs, const Staged& parameters);

  // Prefetches x this many bytes further ahead, for a caller that makes its own pass over x before run().
  void prefetch_beyond(std::size_t bytes) { prefetch_beyond_ = bytes; }

  // See Strips::widen.
  void widen(const TensorView& tensor, std::size_t first, std::size_t count, float* to) const {
    Strips(simd_, scratch_).widen(tensor, first, count, to);
  }

  [[nodiscard]] std::size_t whole_blocks(std::size_t count) const { return count & ~(simd_.block - 1); }
  [[nodiscard]] std::size_t padded(std::size_t count) const { return whole_blocks(count + simd_.block - 1); }

  // The elements in one iteration of the fused kernel. Runs are fastest if their length is a multiple of
  // this.
  [[nodiscard]] std::size_t step() const { return simd_.block * fused_.blocks_per_step; }

 private:
  void run_strips(const Runs& runs, const Staged& parameters) const;
  void run_fused(const Runs& runs, const Staged& parameters);
  [[nodiscard]] std::size_t bytes_to_line(std::size_t element) const;
  void run_with_ends(const Runs& runs, const Staged& parameters);
  void run_cache_blocked(const Runs& runs, const Staged& parameters);
  void run_between(const Runs& run, const Staged& parameters, Range positions);
  void prefetch_ends(const Runs& run, std::size_t count) const;
  [[nodiscard]] std::size_t whole_steps(std::size_t count) const { return count & ~(step() - 1); }
  void call_fused(const Runs& runs, const Staged& parameters, Range positions, bool stream);
  static void redo(const FusedWork& work, std::size_t run, std::size_t position, std::size_t count);
  void run_blocks(const std::byte* x, std::byte* y, std::size_t count, const Staged& parameters) const;

  const SimdTable& simd_;
  Scratch& scratch_;
  const std::byte* x_;
  std::byte* y_;
  std::size_t x_bits_;
  std::size_t y_bits_;
  SimdTable::Decoder decode_;
  Arithmetic arithmetic_;
  Adjustment adjustment_;
  SimdTable::Encoder encode_;
  FusedKernel fused_;
  FusedWork work_;
  bool per_run_ = false;   // Staged::per_run for the parameters in work_.
  bool by_pairs_ = false;  // Whether the scales are split into Scratch's even_scale and odd_scale.
  Output output_;
  std::size_t prefetch_beyond_ = 0;
};

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_PIPELINE_H
