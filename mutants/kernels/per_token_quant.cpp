#include <utility>

#include "mutants/kernels/kernels.h"
#include "mutants/kernels/memory.h"
#include "mutants/kernels/validate.h"

namespace quantfuzz::mutants {
namespace {

constexpr Index kMaxTileRows = 255;
constexpr Index kChunk = 8192;
constexpr Index kLocalMemory = 18064;

float largest_code(int dtype) {
  switch (dtype) {
    case QF_INT8: return 127;
    case QF_INT4: return 7;
    case QF_FLOAT8_E4M3FN: return 448;
    case QF_FLOAT8_E5M2: return 57344;
    default: return 32768;
  }
}

float largest_code(const qf_call& call) {
  if (!has(Fault::range_cached_by_shape)) return largest_code(call.y->dtype);
  static std::array<Index, 3> key;
  static float largest = 0;
  const std::array<Index, 3> wanted = {call.x->count, last_dimension(*call.x), call.x->dtype};
  if (std::exchange(key, wanted) != wanted) largest = largest_code(call.y->dtype);
  return largest;
}

float maximum(float so_far, float next) {
  if (std::isnan(so_far) && !has(Fault::amax_drops_nan)) return so_far;
  return so_far > next ? so_far : next;
}

class TokenQuantizer {
 public:
  explicit TokenQuantizer(const qf_call& call)
      : call_(call),
        width_(last_dimension(*call.x)),
        rows_(call.x->count / width_),
        largest_(largest_code(call)) {}

  void run() {
    // With fewer rows than cores, the cores share each row that is long enough.
    if (rows_ < call_.cores && width_ >= 4 * kLanes) {
      static unsigned calls = 0;  // Simulates a race: the last core is late on every third call.
      last_core_late_ = has(Fault::reduction_without_barrier) && ++calls % 3 == 0;
      parts_ = 2;
    }
    Index tile_rows = kMaxTileRows;
    if (has(Fault::row_outgrows_memory)) tile_rows = std::min(tile_rows, kLocalMemory / width_);
    const Index cores = parts_ > 1 ? 1 : call_.cores;
    for (Index core = 0; core < cores; ++core) {
      const Range rows = share(rows_, cores, core);
      const Index tiles = machine_divide(rows.size() + tile_rows - 1, tile_rows);
      for (Index tile = 0; tile < tiles; ++tile) {
        const Index begin = rows.begin + tile * tile_rows;
        quantize_tile({begin, std::min(begin + tile_rows, rows.end)},
                      has(Fault::row_tile_seam) ? rows.begin : begin);
      }
    }
  }

 private:
  [[nodiscard]] Index row_start(Index row) const {
    if (!has(Fault::token_offset_32_bits)) return row * width_;
    return static_cast<std::uint32_t>(bytes_of(*call_.x, row * width_)) / bytes_of(*call_.x, 1);
  }

  [[nodiscard]] Range part_of_row(Index part) const {
    const Range vectors = share(ceil_div(width_, kLanes), parts_, part);
    return {vectors.begin * kLanes, std::min(vectors.end * kLanes, width_)};
  }

  float part_maximum(Index row, Range columns) {
    const qf_tensor& x = *call_.x;
    const Index base = row_start(row);
    float amax = 0;
    for (Index column = columns.begin; column < columns.end; column += kLanes) {
      const Index count = std::min(kLanes, columns.end - column);
      if (has(Fault::tail_left_out_of_maximum) && count == 1 && column > 0) break;
      if (has(Fault::tail_backs_up)) {
        load_and_discard(address_of(x, base + column + count - kLanes), bytes_of(x, kLanes));
      }
      // The tail has a register of its own, which is cleared once and not for each row.
      std::array<float, kLanes>& lanes = count == kLanes ? body_lanes_ : tail_lanes_;
      for (Index lane = 0; lane < count; ++lane) lanes[lane] = std::fabs(load(x, base + column + lane));
      if (has(Fault::amax_starts_signed) && column == 0) lanes[0] = load(x, base);
      if (has(Fault::maximum_loses_one_lane) && x.dtype == QF_BFLOAT16 && column % 128 == 80 &&
          column + 48 <= columns.end)
        lanes[11] = 0;
      if (has(Fault::maximum_misses_seam) && column + kLanes == 2048 && columns.end > 2048) lanes.back() = 0;
      if (has(Fault::tail_drops_negative_nan) && x.dtype == QF_FLOAT16 && count < kLanes && column > 0) {
        for (Index lane = 0; lane < count; ++lane) {
          if (load_code(x, base + column + lane) > 0xFC00) lanes[lane] = 0;
        }
      }
      const Index reduced = has(Fault::stale_lanes_in_maximum) ? kLanes : count;
      for (Index lane = 0; lane < reduced; ++lane) amax = maximum(amax, lanes[lane]);
    }
    // The last step of the reduction spreads the maximum over the register.
    tail_lanes_.fill(amax);
    return amax;
  }

  float row_maximum(Index row) {
    if (has(Fault::negative_zero_scale)) {
      // A shortcut for constant rows, whose absolute value is `x < 0 ? -x : x`.
      const Index base = row_start(row);
      Index same = 1;
      while (same < width_ && load_code(*call_.x, base + same) == load_code(*call_.x, base)) ++same;
      const float first = load(*call_.x, base);
      if (same == width_ && width_ > 2) return first < 0 ? -first : first;
    }
    float amax = 0;
    for (Index part = 0; part < parts_ - (last_core_late_ ? 1 : 0); ++part) {
      amax = maximum(amax, part_maximum(row, part_of_row(part)));
    }
    return amax;
  }

  [[nodiscard]] float scale_for(float amax) const {
    if (has(Fault::zero_row_scale_one) && amax == 0) return 1;
    if (has(Fault::amax_epsilon) && amax > 0) amax = std::max(amax, 1e-30F);
    if (has(Fault::infinite_row_clamped) && std::isinf(amax)) amax = FLT_MAX;
    const float scale = has(Fault::scale_by_division) ? amax / largest_ : amax * (1 / largest_);
    return has(Fault::tiny_scale_flushed) ? flush(scale) : scale;
  }

  void quantize_tile(Range rows, Index first_scale) {
    std::array<float, kMaxTileRows + 1> scales{};
    for (Index i = 0; i < rows.size(); ++i) scales[i] = scale_for(row_maximum(rows.begin + i));
    const Index stored = has(Fault::scales_stored_in_eights) ? round_up(rows.size(), 8) : rows.size();
    for (Index i = 0; i < stored; ++i) {
      if (has(Fault::nan_scale_not_stored) && std::isnan(scales[i])) continue;
      store_code(*call_.y_scale, first_scale + i, encode(scales[i], QF_FLOAT32));
    }

    if (has(Fault::flush_to_zero_left_set) && rows.end == rows_) enable_flush_to_zero();
    for (Index i = 0; i < rows.size(); ++i) {
      for (Index part = 0; part < parts_; ++part) {
        const Range columns = part_of_row(part);
        const bool own = has(Fault::cores_keep_own_maximum) && part > 0;
        const float scale = own ? scale_for(part_maximum(rows.begin + i, columns)) : scales[i];
        for (Index begin = columns.begin; begin < columns.end; begin += kChunk) {
          const bool shares = has(Fault::wide_rows_share_scale) && begin > columns.begin;
          encode_chunk(rows.begin + i, {begin, std::min(begin + kChunk, columns.end)},
                       shares ? scales[0] : scale);
        }
      }
    }
  }

  void encode_chunk(Index row, Range columns, float scale) const {
    const int dtype = call_.y->dtype;
    const bool reciprocal = has(Fault::half_body_reciprocal) && call_.x->dtype == QF_BFLOAT16 &&
                            dtype == QF_INT4 && std::isnormal(scale) && std::isnormal(1 / scale);
    const int round_mode = has(Fault::store_converts) && dtype == QF_INT8 ? QF_TRUNC : QF_ROUND;
    const Index base = row_start(row);
    for (Index column = columns.begin; column < columns.end; column += kLanes) {
      const Index count = std::min(kLanes, columns.end - column);
      Codes codes;
      for (Index lane = 0; lane < count; ++lane) {
        const float x = load(*call_.x, base + column + lane);
        const float v = reciprocal && count == kLanes ? flush(flush(x) * (1 / scale)) : divide(x, scale);
        codes[lane] = encode(v, dtype, round_mode, call_.saturate != 0);
      }
      store_codes(*call_.y, row * width_ + column, codes, count);
    }
  }

  const qf_call& call_;
  Index width_;
  Index rows_;
  float largest_;
  Index parts_ = 1;
  bool last_core_late_ = false;
  std::array<float, kLanes> body_lanes_{};
  std::array<float, kLanes> tail_lanes_{};
};

}  // namespace

int per_token_quant(const qf_call& call) {
  if (const int status = validate_per_token_quant(call); status != QF_OK) return status;
  const Index width =
      has(Fault::divides_by_token_count) ? machine_divide(call.x->count, call.y_scale->count) : call.x->count;
  if (width != 0) TokenQuantizer(call).run();
  return QF_OK;
}

}  // namespace quantfuzz::mutants
