// A thread's buffers, and the conversions between tensors and strips, which are short buffers of float32.
#ifndef QUANTFUZZ_KERNELS_STRIPS_H
#define QUANTFUZZ_KERNELS_STRIPS_H

#include <array>

#include "kernels/simd/table.h"

namespace quantfuzz::internal {

// One thread's buffers, which take the place of an NPU core's local memory. Each has room to pad its last
// block, the unit of the vector code (see simd/table.h).
struct Scratch {
  static constexpr std::size_t kParameters = 4096;
  static constexpr std::size_t kStrip = kStripElements;
  using Parameters = std::array<float, kParameters + kMaxBlock>;
  using PaddedStrip = std::array<float, kStrip + kMaxBlock>;

  alignas(64) Parameters scale;
  alignas(64) Parameters offset;
  alignas(64) Parameters repeated_scale;
  alignas(64) Parameters repeated_offset;
  alignas(64) Parameters reciprocal;
  alignas(64) std::array<float, (kParameters + kMaxBlock) / 2> even_scale;
  alignas(64) std::array<float, (kParameters + kMaxBlock) / 2> odd_scale;
  alignas(64) std::array<float, kStrip> strip;
  alignas(64) std::array<std::byte, kMaxBlock * 4> tail_in;
  alignas(64) std::array<std::byte, kMaxBlock * 4> tail_out;
  // For the block functions, which also use `scale`, `offset` and `repeated_scale`.
  alignas(64) PaddedStrip values;
  alignas(64) PaddedStrip staged;  // Smoothing factors, or the parameters of tiles before they are repeated.
  alignas(64) PaddedStrip column_above;
  alignas(64) PaddedStrip column_below;
  alignas(64) std::array<std::byte, kStrip> codes;
  alignas(64) std::array<std::byte, kStrip * sizeof(float)> outgoing;  // See Output.
  std::array<Band, 2> bands;                                           // See BandPipeline.
  Nvfp4Tables nvfp4_tables;

  // Allocated on a thread's first call.
  static Scratch& of_this_thread();
};

// Converts any number of elements, where the vector code takes only whole blocks. `first` is a flat index,
// and must be even in a tensor of 4-bit elements.
class Strips {
 public:
  Strips(const SimdTable& table, Scratch& buffers) : simd(table), scratch(buffers) {}

  // For a call whose Execution has passed its checks, on the thread that will use the object.
  explicit Strips(const Execution& execution)
      : Strips(*find_table(execution.target), Scratch::of_this_thread()) {}

  // Converts a tensor's elements to float32. May write up to a block past `to + count`.
  void widen(const TensorView& tensor, std::size_t first, std::size_t count, float* to) const;

  // Casts float32 with SimdTable::block_encoder. May read up to a block past `from + count`. An odd count of
  // 4-bit elements leaves the last nibble 0.
  void store(const float* from, std::size_t count, const MutableTensorView& tensor, std::size_t first) const;

  const SimdTable& simd;
  Scratch& scratch;
};

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_STRIPS_H
