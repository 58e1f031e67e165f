// Splits a vector operation into runs: elements that lie side by side in every operand. The count form is one
// long run, so both forms of each operation share one body.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "ascendc/model/core.h"

namespace quantfuzz::ascend::model {

struct Run {
  std::int64_t repeat;  // Always 0 in the count form.
  std::int64_t first;   // Within the repeat.
  int count;            // At most kChunk.
  std::int64_t flat;    // Of the first element, counting those that the mask has off.
};

inline std::int64_t offset_of(const Operand& operand, const Run& run) {
  const std::int64_t byte = run.first * bits_of(operand.type) / 8;
  return (run.repeat * operand.repeat_stride + byte / kBlockBytes * operand.block_stride) * kBlockBytes +
         byte % kBlockBytes;
}

// One source of an operation. A scalar reads as a run of equal elements.
class Source {
 public:
  explicit Source(const Operand& operand) : operand_(operand) {
    if (!operand.is_scalar) return;
    repeat_element(data_, operand.scalar, bytes_of(operand.type), kChunk);
    std::memset(undefined_, 0, bytes_of(operand.type) * kChunk);
  }
  Bytes read(const Run& run, Site at) {
    if (operand_.is_scalar) return {data_, undefined_};
    return core().read(Pipe::vector, operand_.tensor, offset_of(operand_, run),
                       bytes_of(operand_.type, run.count), at);
  }

 private:
  const Operand& operand_;
  std::uint8_t data_[kChunk * 8], undefined_[kChunk * 8];
};

inline Bytes write_run(const Operand& to, const Run& run, Site at) {
  return core().write(Pipe::vector, to.tensor, offset_of(to, run), bytes_of(to.type, run.count), at);
}

template <class Body>
void for_each_run(std::initializer_list<const Operand*> operands, Extent extent, Site at, const Body& body) {
  int widest = 8;
  bool dense = true;
  for (const Operand* operand : operands) {
    widest = std::max(widest, bits_of(operand->type));
    if (operand->is_scalar) continue;
    if (extent.count != 0) require_aligned(operand->tensor.address, kBlockBytes, at);
    dense &= operand->block_stride == 1;
  }
  Modes& set = core().modes;
  if (!extent.repeated) {
    require_range("the count", extent.count, 0, INT32_MAX, at);
    for (std::int64_t first = 0; first < extent.count; first += kChunk)
      body(Run{0, first, static_cast<int>(std::min<std::int64_t>(kChunk, extent.count - first)), first});
    if (core().has_registers()) return;
    // These chips run the count form in counter mode, and then restore the default mask.
    set.counter_mask = false;
    set.mask[0] = set.mask[1] = ~std::uint64_t{0};
    return;
  }
  const int lanes = kVectorBytes * 8 / widest, longest = dense ? lanes : lanes / 8;
  const std::int64_t total =
      set.counter_mask ? static_cast<std::uint32_t>(set.mask[0]) : extent.count * lanes;
  for (std::int64_t repeat = 0; repeat * lanes < total; ++repeat) {
    const auto on = [&](int lane) {
      return set.counter_mask ? repeat * lanes + lane < total
                              : (set.mask[lane / 64 % 2] >> lane % 64 & 1) != 0;
    };
    const bool whole = set.counter_mask
                           ? (repeat + 1) * lanes <= total
                           : (set.mask[0] & (lanes > 64 ? set.mask[1] : set.mask[0])) == ~std::uint64_t{0};
    for (int lane = 0; lane < lanes; ++lane) {
      if (!on(lane)) continue;
      const int first = lane;
      if (whole) lane += longest - 1;
      while ((lane + 1) % longest != 0 && on(lane + 1)) ++lane;
      body(Run{repeat, first, lane + 1 - first, repeat * lanes + first});
    }
  }
}

}  // namespace quantfuzz::ascend::model
