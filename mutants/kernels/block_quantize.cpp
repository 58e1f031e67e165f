// quantize with a `block`, a row at a time.
#include "mutants/fault.h"
#include "mutants/kernels/block_arithmetic.h"
#include "mutants/kernels/block_kernels.h"
#include "mutants/kernels/block_storage.h"
#include "mutants/kernels/block_tiles.h"

namespace quantfuzz::mutants {
namespace {

class BlockQuantizer {
 public:
  BlockQuantizer(const qf2_call& call, const Choices& choices)
      : x_(*qf2_input(&call, "x")),
        multiplies_(qf2_attribute(&call, "scale_op", QF_DIVIDE) == QF_MULTIPLY),
        tiling_(call),
        math_(call, choices, choices.quantize_format, qf2_input(&call, "scale")->dtype),
        codes_(*qf2_output(&call, "y")),
        scales_(*qf2_input(&call, "scale"), codes_, kScaleInHead) {
    if (const qf2_tensor* offset = qf2_input(&call, "offset"))
      offsets_.emplace(*offset, codes_, kOffsetInHead);
  }

  void run() {
    codes_.clear_spare_bits();
    const Index columns = tiling_.columns();
    for (Index row = 0; row < x_.count / columns; ++row) {
      const Index first_tile = tiling_.first_tile_of_row(row);
      for (Index column = 0; column < columns; ++column) {
        const bool one_tile = has(Fault::vector_takes_one_tile) && tiling_.tile_width() > kLanes;
        select(first_tile + tiling_.tile_of_column(one_tile ? column / kLanes * kLanes : column));
        const Index i = row * columns + column;
        codes_.store(i, code(load_dense(x_, i)));
      }
    }
  }

 private:
  void select(Index tile) {
    if (tile == tile_) return;
    tile_ = tile;
    const float scale = scales_.load(tile);
    const bool multiplies =
        multiplies_ && !(has(Fault::byte_scale_always_divides) && is_byte_scale(math_.scale_dtype));
    scaling_ = multiplies ? Scaling{scale, true} : math_.over(scale);
    if (offsets_) offset_ = offsets_->load(tile);
  }

  [[nodiscard]] std::uint32_t code(float v) const {
    if (offset_ && math_.choices.offset_form == OffsetForm::minimum) {
      return math_.code(math_.apply(math_.working.add(v, -*offset_), scaling_), std::nullopt);
    }
    float t = math_.apply(v, scaling_);
    if (has(Fault::tall_tiles_convert_first) && tiling_.tile_height() > 1 && t >= 0x1p31F) t = -0x1p31F;
    if (has(Fault::clamps_before_zero_point) && code_bits(math_.y_dtype) == 16)
      t = std::clamp(t, -32768.0F, 65535.0F);
    return math_.code(t, offset_);
  }

  const qf2_tensor& x_;
  bool multiplies_;
  Tiling tiling_;
  Arithmetic math_;
  CodeStorage codes_;
  GridStorage scales_;
  std::optional<GridStorage> offsets_;
  Index tile_ = -1;
  Scaling scaling_{};
  std::optional<float> offset_;
};

}  // namespace

int block_quantize(const qf2_call& call, const Choices& choices) {
  if (qf2_input(&call, "x")->count > 0) BlockQuantizer(call, choices).run();
  return QF_OK;
}

}  // namespace quantfuzz::mutants
