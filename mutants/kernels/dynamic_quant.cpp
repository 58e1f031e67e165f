// dynamic_quant, a tile at a time: load it, reduce it, derive its scale, and store its codes.
#include <vector>

#include "mutants/fault.h"
#include "mutants/kernels/block_kernels.h"
#include "mutants/kernels/block_storage.h"
#include "mutants/kernels/smoothing.h"
#include "mutants/kernels/tile_scale.h"

namespace quantfuzz::mutants {
namespace {

// A running maximum and minimum.
class Reduction {
 public:
  explicit Reduction(bool ignores_nan) : ignores_nan_(ignores_nan) {
    if (has(Fault::maximum_starts_at_least_float)) high_ = FLT_MIN;
    if (has(Fault::minimum_starts_at_half_limit)) low_ = 65504;
  }

  void add(float v, bool enters_minimum = true) {
    if (std::isnan(v)) {
      nan_ = nan_ || !ignores_nan_ || (has(Fault::leading_nan_sticks) && empty_);
      if (has(Fault::nan_restarts_maximum)) *this = Reduction(ignores_nan_);
      return;
    }
    empty_ = false;
    high_ = std::max(high_, v);
    if (enters_minimum) low_ = std::min(low_, v);
    const bool tie_wins = has(Fault::last_peak_wins) || (has(Fault::positive_peak_wins) && v > 0);
    if (std::fabs(v) > std::fabs(peak_) || (tie_wins && std::fabs(v) == std::fabs(peak_))) peak_ = v;
  }

  [[nodiscard]] Extent extent() const {
    if (nan_) return {NAN, NAN, NAN};
    // Adding +0 turns -0 into +0.
    return empty_ ? Extent{0, 0, 0} : Extent{high_ + 0.0F, low_ + 0.0F, peak_};
  }

 private:
  bool ignores_nan_;
  bool empty_ = true;
  bool nan_ = false;
  float high_ = -INFINITY;
  float low_ = INFINITY;
  float peak_ = 0;
};

// Whether a fault keeps the tile's element k out of the reduction.
bool left_out(const Tile& tile, Index k, float v) {
  const auto size = static_cast<Index>(tile.elements.size());
  if (has(Fault::maximum_misses_corner)) return k == 128 * 128 - 1;
  if (has(Fault::maximum_misses_odd_row))
    return size / tile.width % 2 == 1 && size > 64 * tile.width && k >= size - tile.width;
  if (has(Fault::maximum_misses_lane_95)) return k == 95;
  if (has(Fault::tile_size_16_bits)) return size > 65536 && k >= size % 65536;
  if (has(Fault::later_rows_drop_nan)) return std::isnan(v) && k >= tile.width;
  return false;
}

class DynamicQuantizer {
 public:
  DynamicQuantizer(const qf2_call& call, const Choices& choices)
      : x_(*qf2_input(&call, "x")),
        symmetric_(qf2_attribute(&call, "symmetric", 1) != 0),
        tiling_(call),
        math_(call, choices, choices.quantize_format, qf2_output(&call, "scale")->dtype),
        smoothing_(call, math_.scale_steps),
        codes_(*qf2_output(&call, "y")),
        scales_(*qf2_output(&call, "scale"), codes_, kScaleInHead) {
    if (!symmetric_) offsets_.emplace(*qf2_output(&call, "offset"), codes_, kOffsetInHead);
  }

  void run() {
    codes_.clear_spare_bits();
    scales_.clear_spare_slots();
    if (offsets_) offsets_->clear_spare_slots();
    const Index tiles = tiling_.count();
    for (Index number = 0; number < tiles; ++number) {
      tiling_.find(number, tile_);
      smoothing_.load(tile_, values_);
      const Extent extent = reduce();
      const TileScale scale = tile_scale(math_, extent, symmetric_);
      scales_.store(number, scale.scale);
      if (offsets_ && !(has(Fault::zero_offset_not_stored) && scale.offset == 0))
        offsets_->store(number, scale.offset);
      if (has(Fault::zero_tile_codes_not_stored) && extent.peak == 0) continue;
      store_codes(scale);
    }
  }

 private:
  Extent reduce() {
    Reduction reduction(math_.choices.amax_ignores_nan);
    const auto size = static_cast<Index>(values_.size());
    const Index body = size / kLanes * kLanes;
    for (Index k = 0; k < size; ++k) {
      if (left_out(tile_, k, values_[k])) continue;
      reduction.add(values_[k], !(has(Fault::tail_left_out_of_minimum) && body > 0 && k >= body));
    }
    if (tile_.short_dimensions > 0) add_padding(reduction);
    previous_peak_ = reduction.extent().peak;
    return reduction.extent();
  }

  // A correct kernel masks off the lanes beyond a short tile, so only faults add anything here.
  void add_padding(Reduction& reduction) const {
    if (has(Fault::corner_tile_keeps_stale_maximum) && tile_.short_dimensions > 1)
      reduction.add(previous_peak_);
    if (tile_.missing_columns == 0) return;
    if (has(Fault::short_tile_padded_with_zeros)) reduction.add(0);
    const Index next = tile_.elements.back() + 1;
    if (has(Fault::short_tile_takes_next_element) && next < x_.count) reduction.add(load_dense(x_, next));
    if (has(Fault::short_tile_loaded_whole)) {
      const Index bytes = code_bits(x_.dtype) / 8;
      load_and_discard(static_cast<const char*>(x_.data) + next * bytes,
                       std::min(tile_.missing_columns, kLanes) * bytes);
    }
  }

  void store_codes(TileScale scale) const {
    if (has(Fault::short_tile_divides) && tile_.missing_columns > 0 && scale.scale != 0)
      scale.scaling = {scale.scale, false};
    for (std::size_t k = 0; k < values_.size(); ++k) {
      const float v = scale.minimum ? math_.working.add(values_[k], -*scale.minimum) : values_[k];
      float t = math_.apply(v, scale.scaling);
      if (has(Fault::minimum_distributed))
        t = values_[k] * scale.scaling.value - *scale.minimum * scale.scaling.value;
      if (has(Fault::q4_product_fused)) t = std::floor(std::fma(v, scale.scaling.value, 8.5F)) - 8;
      codes_.store(tile_.elements[k], math_.code(t, scale.zero_point));
    }
  }

  const qf2_tensor& x_;
  bool symmetric_;
  Tiling tiling_;
  Arithmetic math_;
  Smoothing smoothing_;
  CodeStorage codes_;
  GridStorage scales_;
  std::optional<GridStorage> offsets_;
  Tile tile_;
  std::vector<float> values_;
  float previous_peak_ = 0;
};

}  // namespace

int dynamic_quant(const qf2_call& call, const Choices& choices) {
  const qf2_tensor& x = *qf2_input(&call, "x");
  if (has(Fault::whole_extent_of_empty_divides)) {
    const Index* block = qf2_list(&call, "block");
    for (int d = 0; d < x.rank; ++d) machine_divide(x.shape[d], block[d] == 0 ? x.shape[d] : block[d]);
  }
  if (x.count > 0) DynamicQuantizer(call, choices).run();
  return QF_OK;
}

}  // namespace quantfuzz::mutants
