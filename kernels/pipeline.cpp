#include "kernels/pipeline.h"

#include <algorithm>

#include "kernels/arguments.h"
#include "kernels/dtypes.h"

namespace quantfuzz::internal {
namespace {

// If a run starts or ends inside a cache line, streaming its middle is faster only when the run writes at
// least this many bytes.
constexpr std::size_t kMinStreamedRunBytes = 1024;
// From this run length on, a float32 scale and offset for each position fill the L1 cache, so 16-bit offsets
// are read straight from their tensor.
constexpr std::size_t kMinNarrowLength = 3072;
// With fewer runs, splitting the scales into even and odd ones costs more than it saves.
constexpr std::size_t kMinPairedRuns = 8;
constexpr std::size_t kPatchRuns = 4;
constexpr std::size_t kPatchLength = 2 * kMaxBlock;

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

Arithmetic multiplication(DType x, DType scale) {
  return bit_width(x) == 16 && bit_width(scale) == 16 ? Arithmetic::multiply_short : Arithmetic::multiply;
}

Pipeline::Pipeline(const SimdTable& simd, const TensorView& x, const MutableTensorView& y,
                   const Formula& formula, Offsets offsets)
    : simd_(simd),
      scratch_(Scratch::of_this_thread()),
      x_(static_cast<const std::byte*>(x.data)),
      y_(static_cast<std::byte*>(y.data)),
      x_bits_(bit_width(x.dtype)),
      y_bits_(bit_width(y.dtype)),
      decode_(simd.decoder(x.dtype)),
      arithmetic_(formula.arithmetic),
      adjustment_(adjustment_for(y.dtype, formula)),
      encode_(simd.encoder(y.dtype, formula.saturate)),
      fused_(simd.fused(x.dtype, arithmetic_, offsets, y.dtype, formula.round_mode)),
      work_{.x_dtype = x.dtype,
            .y_dtype = y.dtype,
            .round_mode = formula.round_mode,
            .has_offset = offsets != Offsets::none,
            .redo = redo,
            .context = this},
      output_({simd_, scratch_}, is_streamed(element_count(x.shape), x_bits_, y_bits_)) {}

void Pipeline::run(const Runs& runs, const Staged& parameters) {
  if (fused_.for_runs(parameters.per_run, runs.length) != nullptr && runs.length >= step()) {
    run_fused(runs, parameters);
  } else {
    run_strips(runs, parameters);
  }
}

// The distance in bytes from an element of y to the next start of a cache line.
std::size_t Pipeline::bytes_to_line(std::size_t element) const {
  return -reinterpret_cast<std::uintptr_t>(y_ + byte_size(y_bits_, element)) % kCacheLine;
}

void Pipeline::run_fused(const Runs& runs, const Staged& parameters) {
  const bool divides_per_position = !parameters.per_run && fused_.find_reciprocals != nullptr;
  if (divides_per_position) {
    fused_.find_reciprocals(parameters.scale, parameters.offset, padded(runs.length),
                            scratch_.reciprocal.data());
  }
  by_pairs_ = !parameters.per_run && fused_.by_pairs != nullptr && runs.count >= kMinPairedRuns;
  if (by_pairs_)
    fused_.split_pairs(parameters.scale, padded(runs.length), scratch_.even_scale.data(),
                       scratch_.odd_scale.data());
  // A smaller x may come from a cache, which answers sooner.
  work_.prefetch = (output_.streamed() ? kPrefetchBytes : kPrefetchBytes / 2) + prefetch_beyond_;
  // In a column tile, the memory after a run belongs to another tile, so prefetch from later rows.
  if (runs.stride > runs.length) {
    work_.prefetch =
        ((work_.prefetch - 1) / byte_size(x_bits_, runs.length) + 1) * byte_size(x_bits_, runs.stride);
  }
  const bool on_lines = bytes_to_line(runs.first) == 0 && byte_size(y_bits_, runs.stride) % kCacheLine == 0;
  if (whole_steps(runs.length) == runs.length && (on_lines || !output_.streamed())) {
    const bool outgrows_cache = divides_per_position && runs.length > 2 * kPatchLength;
    if (output_.streamed() && outgrows_cache) return run_cache_blocked(runs, parameters);
    return call_fused(runs, parameters, {0, runs.length}, output_.streamed());
  }
  run_with_ends(runs, parameters);
}

// For runs that are not a multiple of step(), or that are streamed and not aligned to cache lines. The ends
// of a run are computed in whole steps that overlap, so some values are written twice.
void Pipeline::run_with_ends(const Runs& runs, const Staged& parameters) {
  const bool stream = output_.streamed() && runs.length >= 4 * step() &&
                      byte_size(y_bits_, runs.length) >= kMinStreamedRunBytes;
  for (std::size_t index = 0; index < runs.count; ++index) {
    const Runs run{runs.first + index * runs.stride, runs.length};
    const Staged own = parameters.per_run ? advanced(parameters, index) : parameters;
    Range streamed{0, 0};
    if (stream) {
      // Do not stream to the cache lines that the ends write: mixing streaming and ordinary stores on one
      // line is slow.
      const std::size_t unit = std::max(kCacheLine * 8 / y_bits_, step());
      const std::size_t to_line = bytes_to_line(run.first) * 8 / y_bits_;
      streamed.begin = to_line == 0 ? 0 : to_line + unit;
      streamed.end = streamed.begin + ((run.length - streamed.begin - step()) & ~(unit - 1));
      if (index + 1 < runs.count) prefetch_ends({run.first + runs.stride, run.length}, 2 * unit);
      run_between(run, own, {0, streamed.begin});
      call_fused(run, own, streamed, true);
    }
    run_between(run, own, {streamed.end, run.length});
  }
}

// Cache blocking. The scales, reciprocals and offsets of a long run do not fit the L1 cache together, so each
// kPatchLength of them is used for kPatchRuns rows in turn. Every row is still read from left to right.
void Pipeline::run_cache_blocked(const Runs& runs, const Staged& parameters) {
  work_.prefetch = kPatchRuns * byte_size(x_bits_, runs.stride);
  for (std::size_t run = 0; run < runs.count; run += kPatchRuns) {
    const Runs band{runs.first + run * runs.stride, runs.length, std::min(kPatchRuns, runs.count - run),
                    runs.stride};
    for (std::size_t begin = 0; begin < runs.length; begin += kPatchLength) {
      call_fused(band, parameters, {begin, std::min(begin + kPatchLength, runs.length)}, output_.streamed());
    }
  }
}

// Computes `positions` with ordinary stores. The range must be empty or at least step() long.
void Pipeline::run_between(const Runs& run, const Staged& parameters, Range positions) {
  const std::size_t end = positions.begin + whole_steps(positions.size());
  if (end != positions.begin) call_fused(run, parameters, {positions.begin, end}, false);
  if (end != positions.end) call_fused(run, parameters, {positions.end - step(), positions.end}, false);
}

// Prefetches both ends of a run's output. The ends get ordinary stores, and an ordinary store that misses the
// cache stalls every streaming store behind it.
void Pipeline::prefetch_ends(const Runs& run, std::size_t count) const {
  const std::byte* const first = y_ + byte_size(y_bits_, run.first);
  const std::byte* const last = first + byte_size(y_bits_, run.length) - 1;
  for (std::size_t i = 0; i <= byte_size(y_bits_, count); i += kCacheLine) {
    __builtin_prefetch(first + i, 1);
    __builtin_prefetch(last - i, 1);
  }
}

void Pipeline::call_fused(const Runs& runs, const Staged& parameters, Range positions, bool stream) {
  const std::size_t skipped = parameters.per_run ? 0 : positions.begin;
  per_run_ = parameters.per_run;
  work_.x = x_ + byte_size(x_bits_, runs.first + positions.begin);
  work_.y = y_ + byte_size(y_bits_, runs.first + positions.begin);
  work_.length = positions.size();
  work_.runs = runs.count;
  work_.x_stride = byte_size(x_bits_, runs.stride);
  work_.y_stride = byte_size(y_bits_, runs.stride);
  work_.scale = parameters.scale + skipped;
  work_.offset = parameters.offset + skipped;
  work_.reciprocal = scratch_.reciprocal.data() + skipped;
  work_.even_scale = scratch_.even_scale.data() + skipped / 2;
  work_.odd_scale = scratch_.odd_scale.data() + skipped / 2;
  work_.stream = stream;
  if (by_pairs_) return fused_.by_pairs(work_);
  if (parameters.narrow_offset != nullptr && fused_.per_position_with_narrow_offsets != nullptr &&
      positions.size() >= kMinNarrowLength) {
    work_.narrow_offset = parameters.narrow_offset + byte_size(x_bits_, skipped);
    return fused_.per_position_with_narrow_offsets(work_);
  }
  (per_run_ ? fused_.per_run : fused_.per_position)(work_);
}

void Pipeline::redo(const FusedWork& work, std::size_t run, std::size_t position, std::size_t count) {
  const Pipeline& self = *static_cast<const Pipeline*>(work.context);
  self.run_blocks(work.x + run * work.x_stride + byte_size(self.x_bits_, position),
                  work.y + run * work.y_stride + byte_size(self.y_bits_, position), count,
                  advanced({work.scale, work.offset, self.per_run_}, self.per_run_ ? run : position));
}

void Pipeline::run_strips(const Runs& runs, const Staged& parameters) const {
  const std::size_t body = whole_blocks(runs.length);
  const std::size_t tail = runs.length - body;
  for (std::size_t run = 0; run < runs.count; ++run) {
    const std::size_t first = runs.first + run * runs.stride;
    const Staged own = advanced(parameters, parameters.per_run ? run : 0);
    run_blocks(x_ + byte_size(x_bits_, first), y_ + byte_size(y_bits_, first), body, own);
    if (tail == 0) continue;
    // Copy the tail into a zero-padded block, so that it goes through the same code as the body.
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
    if (output_.streamed()) prefetch_after(x + byte_size(x_bits_, done), byte_size(x_bits_, length));
    decode_(x + byte_size(x_bits_, done), length, values);
    simd_.compute(arithmetic_, {values, length, own.scale, own.offset, own.per_run});
    if (adjustment_ != Adjustment::none) simd_.adjust(adjustment_, values, length);
    std::byte* const place = y + byte_size(y_bits_, done);
    // A shorter piece is a tail in Scratch, or an end that a fused kernel may write again.
    if (length < Scratch::kStrip) return encode_(values, length, place);
    output_.write(place, byte_size(y_bits_, length), [&](std::byte* to) { encode_(values, length, to); });
  }
}

}  // namespace quantfuzz::internal
