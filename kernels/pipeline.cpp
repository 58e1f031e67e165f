#include "kernels/pipeline.h"

#include <algorithm>
#include <memory>

#include "kernels/dtypes.h"

namespace quantfuzz::internal {
namespace {

Adjustment adjustment_for(DType y, const Formula& formula) {
  switch (formula.round_mode) {
    case RoundMode::floor: return Adjustment::floor;
    case RoundMode::ceil: return Adjustment::ceil;
    case RoundMode::trunc: return Adjustment::trunc;
    case RoundMode::hybrid: return Adjustment::hybrid;
    case RoundMode::round: break;
  }
  return !formula.saturate && is_int8_or_int4(y) ? Adjustment::zero_infinite : Adjustment::none;
}

Staged advanced(const Staged& parameters, std::size_t by) {
  return {parameters.scale + by, parameters.offset + by, parameters.per_run};
}

}  // namespace

Scratch& Scratch::of_this_thread() {
  // On the heap, because thread-local storage comes out of the stack of every thread in the process.
  thread_local const std::unique_ptr<Scratch> scratch = std::make_unique<Scratch>();
  return *scratch;
}

Pipeline::Pipeline(const SimdTable& simd, const TensorView& x, const MutableTensorView& y,
                   const Formula& formula)
    : simd_(simd),
      scratch_(Scratch::of_this_thread()),
      x_(static_cast<const std::byte*>(x.data)),
      y_(static_cast<std::byte*>(y.data)),
      x_bits_(bit_width(x.dtype)),
      y_bits_(bit_width(y.dtype)),
      decode_(simd.decoder(x.dtype)),
      arithmetic_(formula.arithmetic),
      adjustment_(adjustment_for(y.dtype, formula)),
      encode_(simd.encoder(y.dtype, formula.saturate)) {}

void Pipeline::run(const Runs& runs, const Staged& parameters) const {
  const std::size_t body = whole_blocks(runs.length);
  const std::size_t tail = runs.length - body;
  for (std::size_t run = 0; run < runs.count; ++run) {
    const std::size_t first = runs.first + run * runs.stride;
    const Staged own = advanced(parameters, parameters.per_run ? run : 0);
    run_blocks(x_ + byte_size(x_bits_, first), y_ + byte_size(y_bits_, first), body, own);
    if (tail == 0) continue;
    // A tail runs the very code that the body does, on a padded copy.
    simd_.load_tail(x_ + byte_size(x_bits_, first + body), byte_size(x_bits_, tail), scratch_.tail_in.data(),
                    byte_size(x_bits_, simd_.block));
    run_blocks(scratch_.tail_in.data(), scratch_.tail_out.data(), simd_.block,
               advanced(own, own.per_run ? 0 : body));
    simd_.store_tail(scratch_.tail_out.data(), byte_size(y_bits_, tail),
                     y_ + byte_size(y_bits_, first + body));
  }
}

void Pipeline::run_blocks(const std::byte* x, std::byte* y, std::size_t count,
                          const Staged& parameters) const {
  float* const values = scratch_.strip.data();
  for (std::size_t done = 0; done < count; done += Scratch::kStrip) {
    const std::size_t length = std::min(Scratch::kStrip, count - done);
    const Staged own = advanced(parameters, parameters.per_run ? 0 : done);
    decode_(x + byte_size(x_bits_, done), length, values);
    simd_.compute(arithmetic_, {values, length, own.scale, own.offset, own.per_run});
    if (adjustment_ != Adjustment::none) simd_.adjust(adjustment_, values, length);
    encode_(values, length, y + byte_size(y_bits_, done));
  }
}

void Pipeline::widen(const TensorView& tensor, std::size_t first, std::size_t count, float* to) const {
  const std::size_t bits = bit_width(tensor.dtype);
  const std::byte* const from = static_cast<const std::byte*>(tensor.data) + byte_size(bits, first);
  const SimdTable::Decoder decode = simd_.decoder(tensor.dtype);
  const std::size_t body = whole_blocks(count);
  decode(from, body, to);
  if (body == count) return;
  simd_.load_tail(from + byte_size(bits, body), byte_size(bits, count - body), scratch_.tail_in.data(),
                  byte_size(bits, simd_.block));
  decode(scratch_.tail_in.data(), simd_.block, to + body);
}

}  // namespace quantfuzz::internal
