// The memory-bandwidth baseline: moves a workload's bytes with no arithmetic.
#include <algorithm>
#include <array>
#include <chrono>
#include <stdexcept>

#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/copy.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "bench/baselines.h"
#include "kernels/parallel.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::bench::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Each step reads kReads vectors and writes kWrites. The OR is only there to keep every load alive.
template <std::size_t kReads, std::size_t kWrites, bool kStream>
void copy_steps(const std::uint8_t* HWY_RESTRICT x, std::uint8_t* HWY_RESTRICT y, std::size_t y_bytes) {
  const hn::ScalableTag<std::uint8_t> d;
  const std::size_t n = hn::Lanes(d);
  const std::size_t steps = y_bytes / (kWrites * n);
  HWY_UNROLL(4)
  for (std::size_t step = 0; step < steps; ++step) {
    auto v = hn::Load(d, x + step * kReads * n);
    for (std::size_t i = 1; i < kReads; ++i) v = hn::Or(v, hn::Load(d, x + (step * kReads + i) * n));
    for (std::size_t i = 0; i < kWrites; ++i) {
      if constexpr (kStream) {
        hn::Stream(v, d, y + (step * kWrites + i) * n);
      } else {
        hn::Store(v, d, y + (step * kWrites + i) * n);
      }
    }
  }
  if constexpr (kStream) hwy::FlushStream();
}

template <bool kStream>
void copy_with(const std::uint8_t* x, std::size_t x_bytes, std::uint8_t* y, std::size_t y_bytes) {
  if (x_bytes == 8 * y_bytes) return copy_steps<8, 1, kStream>(x, y, y_bytes);
  if (x_bytes == 4 * y_bytes) return copy_steps<4, 1, kStream>(x, y, y_bytes);
  if (x_bytes == 2 * y_bytes) return copy_steps<2, 1, kStream>(x, y, y_bytes);
  if (2 * x_bytes == y_bytes) return copy_steps<1, 2, kStream>(x, y, y_bytes);
  if (4 * x_bytes == y_bytes) return copy_steps<1, 4, kStream>(x, y, y_bytes);
  throw std::logic_error("there is no copy for this ratio of sizes");
}

static void copy_bytes(const std::uint8_t* x, std::size_t x_bytes, std::uint8_t* y, std::size_t y_bytes,
                       bool stream) {
  (stream ? copy_with<true> : copy_with<false>)(x, x_bytes, y, y_bytes);
}

}  // namespace quantfuzz::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quantfuzz::bench {
namespace {

HWY_EXPORT(copy_bytes);

// Threads get whole units of this many elements, which keeps their vectors aligned.
constexpr std::size_t kUnit = 1024;

void copy(const Workload& workload, int threads, bool stream) {
  const std::size_t count = workload.count();
  // The division rounds down, which leaves out the scales in ggml's blocks.
  const std::size_t x_bits = workload.x.size_in_bytes() * 8 / count;
  const std::size_t y_bits = workload.y.size_in_bytes() * 8 / count;
  internal::for_each_part(
      internal::split_rows_or_columns(1, count, threads, kUnit), [&](const internal::Region& part) {
        const internal::Range range = part.columns;
        HWY_DYNAMIC_DISPATCH(copy_bytes)(
            workload.x.bytes.get() + range.begin * x_bits / 8, range.size() * x_bits / 8,
            workload.y.bytes.get() + range.begin * y_bits / 8, range.size() * y_bits / 8, stream);
      });
}

}  // namespace

Call prepare_copy(const Workload& workload, int threads) {
  using Clock = std::chrono::steady_clock;
  std::array best = {Clock::duration::max(), Clock::duration::max()};
  for (int trial = 0; trial < 24; ++trial) {
    const bool stream = trial / 4 % 2 != 0;  // Switch only every 4 trials, so that the caches warm up.
    const Clock::time_point start = Clock::now();
    copy(workload, threads, stream);
    best[stream ? 1 : 0] = std::min(best[stream ? 1 : 0], Clock::now() - start);
  }
  return [&workload, threads, stream = best[1] < best[0]] { copy(workload, threads, stream); };
}

}  // namespace quantfuzz::bench
#endif
