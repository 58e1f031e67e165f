// The fused path of dynamic_quant and ggml_quant, which reads x from memory once, a band of tiles at a time.
// A band's peaks are found while the band before it is encoded. So no step waits for the one before it, and
// memory is never idle for longer than the peaks of one row take.
#ifndef QUANTFUZZ_KERNELS_BAND_PIPELINE_H
#define QUANTFUZZ_KERNELS_BAND_PIPELINE_H

#include <algorithm>
#include <utility>

#include "kernels/dtypes.h"
#include "kernels/output.h"
#include "kernels/strips.h"

namespace quantfuzz::internal {

// What the bands of a call have in common. x is a matrix of `columns`.
struct BandFormat {
  TensorView x;
  std::size_t columns;
  std::size_t width;
  TileArithmetic arithmetic;
  DType y;
  ScaleRule rule = {};
};

struct BandPlace {
  std::size_t first = 0;  // The flat index in x of the first element.
  std::size_t tiles = 0;
  std::size_t rows = 0;
  std::byte* scales = nullptr;  // See Band::stored_scales.
  std::byte* offsets = nullptr;
};

// Calls write(band, first, encode) for each row of each band, where `first` is the flat index of the row's
// first element. That must call encode(to, stream), which writes the row's codes.
template <class Write>
class BandPipeline {
 public:
  BandPipeline(const Strips& strips, const BandFormat& format, Write write)
      : kernel_(strips.simd.band_kernel(format.x.dtype, format.width, format.arithmetic, format.y)),
        x_(static_cast<const std::byte*>(format.x.data)),
        x_bytes_(bit_width(format.x.dtype) / 8),
        columns_(format.columns),
        tiles_per_element_(tiles_per_element(format.width)),
        write_(std::move(write)),
        next_(&strips.scratch.bands[0]),
        waiting_(&strips.scratch.bands[1]) {
    for (Band& band : strips.scratch.bands) {
      band.dtype = format.x.dtype;
      band.width = format.width;
      band.stride = columns_ * x_bytes_;
      band.rule = format.rule;
      band.nvfp4_tables = &strips.scratch.nvfp4_tables;
    }
  }

  // Writes this band's scales, and the codes of the band before it. False if this band needs the general
  // path.
  [[nodiscard]] bool add(const BandPlace& place) {
    next_->x = x_ + place.first * x_bytes_;
    next_->tiles = place.tiles;
    // A single tile may be too wide for tiles_per_element().
    next_->tiles_per_element = place.tiles == 1 ? 0 : tiles_per_element_;
    next_->stored_scales = place.scales;
    next_->stored_offsets = place.offsets;
    // Prefetch what the peaks will read next: a later row of this band, or what follows a band of one row.
    const std::size_t ahead =
        place.rows > 1 ? 2 * next_->stride : place.tiles * next_->width * x_bytes_ + kPrefetchBytes;
    const std::size_t prefetch = (place.first - first_) * x_bytes_ + ahead;
    for (std::size_t row = 0; row < std::max(place.rows, rows_); ++row) {
      if (row < place.rows) {
        kernel_.find_above(*next_, row);
        if (kernel_.find_below != nullptr) kernel_.find_below(*next_, row);
      }
      if (row < rows_) write_row(row, prefetch);
    }
    encode_ = kernel_.prepare(*next_);
    first_ = place.first;
    rows_ = encode_ != nullptr ? place.rows : 0;
    std::swap(next_, waiting_);
    return encode_ != nullptr;
  }

  // Writes the codes of the last band.
  void finish() {
    for (std::size_t row = 0; row < rows_; ++row) write_row(row, 0);
    rows_ = 0;
  }

 private:
  void write_row(std::size_t row, std::size_t prefetch) const {
    write_(*waiting_, first_ + row * columns_, [&](std::byte* to, bool stream) {
      encode_(*waiting_, {waiting_->x + row * waiting_->stride, prefetch,
                          row + 1 < rows_ ? waiting_->stride : 0, to, stream});
    });
  }

  const BandKernel kernel_;
  const std::byte* const x_;
  const std::size_t x_bytes_;
  const std::size_t columns_;
  const std::uint64_t tiles_per_element_;
  const Write write_;
  Band* next_;
  // The band whose codes are still to be written, with its encoder and its place.
  Band* waiting_;
  BandKernel::Encoder encode_ = nullptr;
  std::size_t first_ = 0;
  std::size_t rows_ = 0;
};

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_BAND_PIPELINE_H
