#include "kernels/strips.h"

#include <algorithm>
#include <memory>

#include "kernels/dtypes.h"

namespace quantfuzz::internal {

Scratch& Scratch::of_this_thread() {
  // On the heap, because thread-local storage comes out of the stack of every thread in the process.
  thread_local const std::unique_ptr<Scratch> scratch = std::make_unique<Scratch>();
  return *scratch;
}

void Strips::widen(const TensorView& tensor, std::size_t first, std::size_t count, float* to) const {
  // The scale of a whole tensor, for which a small call would spend a tenth of its time below.
  if (count == 1 && tensor.dtype == DType::float32) {
    std::copy_n(static_cast<const float*>(tensor.data) + first, 1, to);
    return;
  }
  const std::size_t bits = bit_width(tensor.dtype);
  const std::byte* const from = static_cast<const std::byte*>(tensor.data) + byte_size(bits, first);
  const SimdTable::Decoder decode = simd.decoder(tensor.dtype);
  const std::size_t body = count & ~(simd.block - 1);
  decode(from, body, to);
  if (body == count) return;
  simd.load_tail(from + byte_size(bits, body), byte_size(bits, count - body), scratch.tail_in.data(),
                 byte_size(bits, simd.block));
  decode(scratch.tail_in.data(), simd.block, to + body);
}

void Strips::store(const float* from, std::size_t count, const MutableTensorView& tensor,
                   std::size_t first) const {
  const std::size_t bits = bit_width(tensor.dtype);
  std::byte* const to = static_cast<std::byte*>(tensor.data) + byte_size(bits, first);
  const SimdTable::Encoder encode = simd.block_encoder(tensor.dtype);
  const std::size_t body = count & ~(simd.block - 1);
  encode(from, body, to);
  if (body == count) return;
  const std::size_t tail_bytes = byte_size(bits, count - body);
  encode(from + body, simd.block, scratch.tail_out.data());
  if (bits == 4 && count % 2 != 0) scratch.tail_out[tail_bytes - 1] &= std::byte{0x0F};
  simd.store_tail(scratch.tail_out.data(), tail_bytes, to + byte_size(bits, body));
}

}  // namespace quantfuzz::internal
