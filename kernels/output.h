// Keeps memory busy for code that works a piece at a time: prefetches x, and writes a large y past the
// caches.
#ifndef QUANTFUZZ_KERNELS_OUTPUT_H
#define QUANTFUZZ_KERNELS_OUTPUT_H

#include <hwy/cache_control.h>

#include "kernels/dtypes.h"
#include "kernels/strips.h"

namespace quantfuzz::internal {

inline constexpr std::size_t kCacheLine = 64;
// How far ahead of the arithmetic x is prefetched. It takes this many lines in flight to keep memory busy.
inline constexpr std::size_t kPrefetchBytes = 8192;

// Prefetches what lies kPrefetchBytes beyond these bytes. The address is computed as an integer, because
// pointer arithmetic past the tensor would be undefined.
inline void prefetch_after(const std::byte* from, std::size_t size) {
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(from) + kPrefetchBytes;
  for (std::size_t i = 0; i < size; i += kCacheLine)
    __builtin_prefetch(reinterpret_cast<const void*>(first + i));  // NOLINT(performance-no-int-to-ptr)
}

// Whether to use streaming (non-temporal) stores, because x and y together are so large that y would be
// evicted from the caches before anyone read it.
constexpr bool is_streamed(std::size_t elements, std::size_t x_bits, std::size_t y_bits) {
  return elements / 8 * (x_bits + y_bits) > std::size_t{24} << 20;
}

// Must be used on the thread that constructed it.
class Output {
 public:
  Output(const Strips& strips, bool streamed) : strips_(strips), streamed_(streamed) {}
  ~Output() {
    if (streamed_) hwy::FlushStream();
  }
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  [[nodiscard]] bool streamed() const { return streamed_; }

  // Only whole cache lines are streamed, because mixing the two kinds of store on one line is slow.
  [[nodiscard]] bool streams(const std::byte* to, std::size_t size) const {
    return streamed_ && (reinterpret_cast<std::uintptr_t>(to) | size) % kCacheLine == 0;
  }

  // Calls produce(place), which writes `size` bytes, and has them end up at `to`. They must fit
  // Scratch::outgoing.
  template <class Produce>
  void write(std::byte* to, std::size_t size, const Produce& produce) const {
    const bool staged = HWY_ARCH_X86 && streams(to, size);  // Only x86 has streaming stores here.
    produce(staged ? strips_.scratch.outgoing.data() : to);
    if (staged) strips_.simd.stream(strips_.scratch.outgoing.data(), size, to);
  }

  // Strips::store, for up to a strip.
  void store(const float* from, std::size_t count, const MutableTensorView& tensor, std::size_t first) const {
    const std::size_t bits = bit_width(tensor.dtype);
    write(static_cast<std::byte*>(tensor.data) + byte_size(bits, first), byte_size(bits, count),
          [&](std::byte* to) { strips_.store(from, count, {to, tensor.dtype}, 0); });
  }

 private:
  Strips strips_;
  bool streamed_;
};

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_OUTPUT_H
