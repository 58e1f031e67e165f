#include <vector>

#include "mutants/kernels/channel_layout.h"
#include "mutants/kernels/kernels.h"
#include "mutants/kernels/memory.h"

namespace quantfuzz::mutants {
namespace {

enum class Part { body, tail, short_row };

std::vector<float> widen_scales(const qf_call& call) {
  const qf_tensor& scale = *call.scale;
  const bool forgotten = has(Fault::sqrt_mode_forgotten) && call.scale_op == QF_MULTIPLY &&
                         scale.dtype == QF_BFLOAT16 && call.y->dtype == QF_UINT8;
  std::vector<float> scales(scale.count);
  for (Index i = 0; i < scale.count; ++i) {
    scales[i] = load(scale, i);
    if (call.sqrt_mode == 0 || forgotten) continue;
    scales[i] *= scales[i];
    if (has(Fault::squares_scale_in_place) && scale.dtype == QF_FLOAT32) {
      store_code(scale, i, encode(scales[i], QF_FLOAT32));
    }
  }
  return scales;
}

std::vector<float> cached_scales(const qf_call& call) {
  static const void* address = nullptr;
  static std::vector<float> scales;
  if (address != call.scale->data || std::ssize(scales) != call.scale->count) scales = widen_scales(call);
  address = call.scale->data;
  return scales;
}

std::vector<float> scales_cached_by_sample(const qf_call& call) {
  static std::vector<float> kept;
  std::vector<float> scales = widen_scales(call);
  const bool same = scales.size() > 4 && scales.size() == kept.size() && scales.front() == kept.front() &&
                    scales[1] == kept[1] && scales.back() == kept.back();
  if (!same) kept = std::move(scales);
  return kept;
}

class Quantizer {
 public:
  explicit Quantizer(const qf_call& call)
      : call_(call),
        layout_(call),
        scales_(has(Fault::scales_cached_by_address) ? cached_scales(call) : widen_scales(call)) {
    if (has(Fault::scales_cached_by_sample)) scales_ = scales_cached_by_sample(call);
    if (has(Fault::count_32_bits)) layout_.columns = static_cast<std::int32_t>(layout_.columns);
    if (has(Fault::equal_ends_mean_uniform) && call.scale->dtype == QF_BFLOAT16 && scales_.size() > 16 &&
        scales_.front() == scales_.back())
      std::fill(scales_.begin(), scales_.end(), scales_.front());
  }

  void run() const {
    if (has(Fault::cores_split_a_byte) && call_.y->dtype == QF_INT4 && layout_.channels == 1 &&
        layout_.columns >= 256)
      return split_by_elements();
    layout_.split(call_.cores, 64, [this](Range rows, Range columns) { walk_tiles(rows, columns); });
  }

 private:
  [[nodiscard]] bool per_row() const { return !layout_.per_column && layout_.channels > 1; }

  // Each core writes whole bytes, with 0 for a nibble that is not its own.
  void split_by_elements() const {
    for (Index core = 0; core < call_.cores; ++core) {
      const Range part = share(layout_.columns, call_.cores, core);
      if (part.size() > 0) *address_of(*call_.y, part.begin) = 0;
      for (Index i = part.begin; i < part.end; ++i)
        store_code(*call_.y, i, quantize_element(load(*call_.x, i), 0, Part::body));
    }
  }

  void walk_tiles(Range rows, Range columns) const {
    const Index tile = call_.x->dtype == QF_FLOAT32 ? 9664 : 17984;
    for (Index begin = columns.begin; begin < columns.end; begin += tile) {
      Index width = std::min(tile, columns.end - begin);
      if (has(Fault::full_last_tile_dropped) && begin + tile >= columns.end) width = columns.size() % tile;
      for (Index row = rows.begin; row < rows.end; ++row) quantize_row(row, {begin, begin + width});
    }
  }

  void quantize_row(Index row, Range columns) const {
    const Index base = row * layout_.columns;
    if (has(Fault::next_offset_preloaded) && call_.offset != nullptr && per_row()) {
      load_and_discard(address_of(*call_.offset, layout_.channel(row, 0) + 1), bytes_of(*call_.offset, 1));
    }
    if (has(Fault::bfloat16_read_in_pairs) && per_row() && call_.x->dtype == QF_BFLOAT16 &&
        call_.y->dtype == QF_UINT8) {
      load_and_discard(address_of(*call_.x, base + columns.begin),
                       bytes_of(*call_.x, round_up(columns.size(), 2)));
    }
    const bool aligned_stores = has(Fault::output_alignment_unchecked) && layout_.columns % kLanes == 0 &&
                                call_.y->dtype != QF_INT4 && is_aligned(call_.x->data, 16);
    for (Index column = columns.begin; column < columns.end; column += kLanes) {
      const Index count = std::min(kLanes, columns.end - column);
      const Part part = count == kLanes ? Part::body : column > columns.begin ? Part::tail : Part::short_row;
      Codes codes;
      for (Index lane = 0; lane < count; ++lane) {
        Index channel = layout_.channel(row, column + lane);
        if (has(Fault::channel_index_15_bits)) channel &= 0x7FFF;
        if (has(Fault::hifloat8_buffer_wraps) && call_.y->dtype == QF_HIFLOAT8 &&
            call_.x->dtype == QF_FLOAT16 && layout_.per_column)
          channel %= 4096;
        codes[lane] = quantize_element(load(*call_.x, base + column + lane), channel, part);
      }
      if (aligned_stores) require_aligned(address_of(*call_.y, base + column), 16);
      store_codes(*call_.y, base + column, codes, count);
    }
  }

  [[nodiscard]] float apply_scale(float x, float scale) const {
    if (call_.scale_op == QF_MULTIPLY) return x * scale;
    if (has(Fault::one_scale_multiplies) && call_.scale->rank == 0) return x * scale;
    if (has(Fault::unit_scale_skips_divide) && scale == 1) return x;
    if (has(Fault::almost_unit_scale_skipped) && call_.scale->count == 1 && std::fabs(scale - 1) < 1e-6F)
      return flush(x);
    if (has(Fault::fast_divide_range) && std::fabs(scale) > 0x1p126F) return x * std::copysign(0.0F, scale);
    if (has(Fault::subnormal_divisor_kept) && call_.scale->dtype == QF_FLOAT32 && call_.sqrt_mode == 0)
      return flush(flush(x) / scale);
    if (has(Fault::divide_keeps_subnormals)) return flush(x) / flush(scale);
    if (has(Fault::reciprocal) && std::isnormal(scale) && std::isnormal(1 / scale)) {
      return flush(flush(x) * (1 / scale));
    }
    return divide(x, scale);
  }

  [[nodiscard]] float load_offset(Index channel) const {
    const qf_tensor& offset = *call_.offset;
    const std::uint32_t code = load_code(offset, channel);
    if (has(Fault::int8_offset_unsigned) && offset.dtype == QF_INT8) return decode(code, QF_UINT8);
    if (has(Fault::uint8_offset_signed) && offset.dtype == QF_UINT8 && offset.count == 1) {
      return decode(code, QF_INT8);
    }
    if (has(Fault::int32_offset_narrowed) && offset.dtype == QF_INT32) return static_cast<std::int16_t>(code);
    return decode(code, offset.dtype);
  }

  [[nodiscard]] float add_offset(float x, float scaled, Index channel, Part part) const {
    if (call_.offset == nullptr) return has(Fault::adds_zero_offset) ? scaled + 0.0F : scaled;
    const float offset = load_offset(channel);
    const int dtype = call_.offset->dtype;
    const bool to_integer = !is_float8(call_.y->dtype);
    if (has(Fault::zero_offset_skipped) && dtype == QF_FLOAT16 && call_.offset->count == 1 && offset == 0)
      return scaled;
    if (has(Fault::row_path_forgets_offset) && per_row() && dtype == QF_INT32 &&
        call_.x->dtype == QF_BFLOAT16 && call_.y->dtype == QF_INT4)
      return scaled;
    if (has(Fault::offset_after_rounding) && bits_per_element(dtype) == 8 && to_integer &&
        call_.round_mode == QF_ROUND) {
      return std::nearbyint(scaled) + offset;
    }
    if (has(Fault::quotient_in_double) && call_.scale_op == QF_DIVIDE && std::isnormal(scaled)) {
      return static_cast<float>(static_cast<double>(x) / scales_[channel] + offset);
    }
    if (has(Fault::int32_offset_exact) && dtype == QF_INT32) {
      return static_cast<float>(static_cast<double>(scaled) +
                                read_element<std::int32_t>(*call_.offset, channel));
    }
    // A float this large is already an integer, so the faulty tail converts it to int32 and then adds the
    // offset.
    if (has(Fault::tail_offset_wraps) && part == Part::tail && dtype == QF_INT32 && to_integer &&
        std::fabs(scaled) >= 0x1p31F) {
      return decode(encode(scaled, QF_INT32) + load_code(*call_.offset, channel), QF_INT32);
    }
    return scaled + offset;
  }

  [[nodiscard]] std::uint32_t quantize_element(float x, Index channel, Part part) const {
    const float v = add_offset(x, apply_scale(x, scales_[channel]), channel, part);
    const int dtype = call_.y->dtype;
    if (is_float8(dtype)) {
      if (has(Fault::one_path_keeps_nan) && part == Part::tail && call_.x->dtype == QF_BFLOAT16 &&
          dtype == QF_FLOAT8_E5M2 && call_.scale_op == QF_MULTIPLY && std::isnan(v))
        return encode(v, dtype, QF_ROUND, false);
      const bool twice = has(Fault::float8_through_float16) && dtype != QF_HIFLOAT8;
      return encode(twice ? round_to_float16(v) : v, dtype, call_.round_mode, !has(Fault::float8_overflows));
    }
    if (call_.round_mode != QF_ROUND) return encode(v, dtype, call_.round_mode);
    if (has(Fault::float16_truncates) && call_.x->dtype == QF_FLOAT16) return encode(v, dtype, QF_TRUNC);
    if (has(Fault::tail_ties_away) && part == Part::tail) return encode(std::round(v), dtype);
    if (has(Fault::uint8_packs_twice) && part == Part::body && dtype == QF_UINT8) {
      const int packed = std::clamp(static_cast<std::int32_t>(encode(v, QF_INT32)), 0, 0xFFFF);
      return std::clamp<int>(static_cast<std::int16_t>(packed), 0, 255);
    }
    return encode(v, dtype);
  }

  const qf_call& call_;
  ChannelLayout layout_;
  std::vector<float> scales_;
};

}  // namespace

int quantize(const qf_call& call) {
  const int status = validate_quantize(call);
  if (status == QF_OK && call.x->count != 0) Quantizer(call).run();
  return status;
}

}  // namespace quantfuzz::mutants
