// A stub for a header that Highway 1.3 fails to install; see bit_set.h. Highway's thread pool uses this class
// only in logging that is compiled out.
#ifndef QUANTFUZZ_KERNELS_STAND_INS_HWY_STATS_H
#define QUANTFUZZ_KERNELS_STAND_INS_HWY_STATS_H

namespace hwy {

struct Stats {
  void Notify(float value);
  [[nodiscard]] double GeometricMean() const;
  [[nodiscard]] double Min() const;
  [[nodiscard]] double Max() const;
};

}  // namespace hwy

#endif  // QUANTFUZZ_KERNELS_STAND_INS_HWY_STATS_H
