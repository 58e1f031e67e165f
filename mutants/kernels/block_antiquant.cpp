// antiquant with a `block`, a row at a time.
#include <cstring>

#include "mutants/fault.h"
#include "mutants/kernels/block_arithmetic.h"
#include "mutants/kernels/block_kernels.h"
#include "mutants/kernels/block_storage.h"
#include "mutants/kernels/block_tiles.h"

namespace quantfuzz::mutants {
namespace {

class BlockDequantizer {
 public:
  BlockDequantizer(const qf2_call& call, const Choices& choices)
      : x_(*qf2_input(&call, "x")),
        y_(*qf2_output(&call, "y")),
        offset_tensor_(qf2_input(&call, "offset")),
        tiling_(call),
        math_(call, choices, choices.antiquant_format, qf2_input(&call, "scale")->dtype),
        codes_(x_),
        scales_(*qf2_input(&call, "scale"), codes_, kScaleInHead) {
    if (offset_tensor_ != nullptr) offsets_.emplace(*offset_tensor_, codes_, kOffsetInHead);
  }

  void run() {
    const Index columns = tiling_.columns();
    const Index bytes = code_bits(y_.dtype) / 8;
    for (Index row = 0; row < x_.count / columns; ++row) {
      const Index first_tile = tiling_.first_tile_of_row(row);
      for (Index column = 0; column < columns; ++column) {
        select(first_tile + tiling_.tile_of_column(column));
        const Index i = row * columns + column;
        const float v = value(decode_element(codes_.load(i), x_.dtype));
        const std::uint32_t code = encode(v, y_.dtype, QF_ROUND, false);
        std::memcpy(static_cast<char*>(y_.data) + i * bytes, &code, bytes);
      }
    }
  }

 private:
  void select(Index tile) {
    if (tile == tile_) return;
    tile_ = tile;
    tile_scale_ = scales_.load(tile);
    if (has(Fault::e4m3_scale_read_unsigned) && math_.scale_dtype == QF_FLOAT8_E4M3FN)
      tile_scale_ = std::fabs(tile_scale_);
    scale_ = math_.full_scale(tile_scale_);
    if (!offsets_) return;
    const bool lost = has(Fault::one_offset_serves_one_tile) && offset_tensor_->count == 1 && tile > 0;
    offset_ = lost ? 0 : offsets_->load(tile);
  }

  [[nodiscard]] float value(float x) const {
    const Steps& w = math_.working;
    if (math_.choices.negative_zero == NegativeZero::never) x += 0.0F;
    if (has(Fault::global_scale_applied_last) && math_.global) return x * tile_scale_ * *math_.global;
    if (has(Fault::unsigned_implies_offset) && !offset_ && x_.dtype == QF_UINT4) x -= 8;
    if (!offset_) return w.multiply(x, scale_);
    if (math_.choices.offset_form == OffsetForm::minimum) {
      if (has(Fault::zero_scale_skips_block) && scale_ == 0) return 0;
      return w.add(w.multiply(x, scale_), *offset_);
    }
    if (has(Fault::offset_premultiplied)) return w.add(w.multiply(x, scale_), -w.multiply(*offset_, scale_));
    float difference = w.add(x, -*offset_);
    if (offset_tensor_->dtype == x_.dtype) {
      if (has(Fault::uint8_difference_wraps) && x_.dtype == QF_UINT8 && difference < 0) difference += 256;
      if (has(Fault::int16_difference_saturates) && x_.dtype == QF_INT16)
        difference = std::clamp(difference, -32768.0F, 32767.0F);
    }
    return w.multiply(difference, scale_);
  }

  const qf2_tensor& x_;
  const qf2_tensor& y_;
  const qf2_tensor* offset_tensor_;
  Tiling tiling_;
  Arithmetic math_;
  CodeStorage codes_;
  GridStorage scales_;
  std::optional<GridStorage> offsets_;
  Index tile_ = -1;
  float tile_scale_ = 0;
  float scale_ = 0;
  std::optional<float> offset_;
};

}  // namespace

int block_antiquant(const qf2_call& call, const Choices& choices) {
  if (qf2_input(&call, "x")->count > 0) BlockDequantizer(call, choices).run();
  return QF_OK;
}

}  // namespace quantfuzz::mutants
