#include "mutants/kernels/channel_layout.h"
#include "mutants/kernels/kernels.h"
#include "mutants/kernels/memory.h"

namespace quantfuzz::mutants {
namespace {

constexpr Index kTile = 10240;
constexpr Index kBlockBytes = 32;

float multiply(const qf_call& call, float x, float scale) {
  if (has(Fault::squares_scale_first) && call.sqrt_mode != 0) return x * (scale * scale);
  float product = x * scale;
  if (call.sqrt_mode != 0) product *= scale;
  if (has(Fault::product_in_float16) && call.x->dtype == QF_FLOAT16) return round_to_float16(product);
  if (has(Fault::clamps_before_offset)) return std::clamp(product, -32768.0F, 32767.0F);
  return has(Fault::multiply_flushes) ? flush(product) : product;
}

Index input_stride(const qf_call& call, const ChannelLayout& layout) {
  if (!has(Fault::stride_16_bits)) return layout.columns;
  const Index block = kBlockBytes / bytes_of(*call.x, 1);
  return static_cast<std::uint16_t>(layout.columns / block) * block + layout.columns % block;
}

// How many elements a scalar loop does before x is aligned for the vector loop.
Index peeled_elements(const qf_tensor& x, Index first) {
  Index peeled = 0;
  while (peeled < kLanes && !is_aligned(address_of(x, first + peeled), 16)) ++peeled;
  return peeled;
}

ChannelLayout plan_tiling(const qf_call& call) {
  const ChannelLayout fresh(call);
  if (!has(Fault::tiling_cached_by_count)) return fresh;
  static ChannelLayout kept = fresh;
  if (kept.rows * kept.columns != call.x->count || kept.channels != fresh.channels) kept = fresh;
  return kept;
}

void quantize_tile_row(const qf_call& call, const ChannelLayout& layout, Index row, Range tile,
                       Index first_offset_column) {
  const Index x_base = row * input_stride(call, layout);
  const Index y_base = row * layout.columns;
  if (has(Fault::copy_in_rounds_up)) {
    load_and_discard(address_of(*call.x, x_base + tile.begin),
                     round_up(bytes_of(*call.x, tile.size()), kBlockBytes));
  }
  const bool peels = has(Fault::peel_shifts_scale) && layout.columns % kLanes == 0;
  const Index peeled = peels ? peeled_elements(*call.x, x_base + tile.begin) : 0;

  for (Index column = tile.begin; column < tile.end; column += kLanes) {
    const Index count = std::min(kLanes, tile.end - column);
    if (has(Fault::one_column_tile_dropped) && count == 1 && column > 0 && column % 2560 == 0 &&
        column % kTile != 0)
      break;
    int round_mode = call.round_mode;
    if (has(Fault::int4_tail_ignores_mode) && call.y->dtype == QF_INT4 && count < kLanes &&
        column > tile.begin && round_mode == QF_CEIL) {
      round_mode = QF_ROUND;
    }
    Codes codes;
    for (Index lane = 0; lane < count; ++lane) {
      const Index at = column + lane;
      const Index scale_column = at - tile.begin >= peeled ? at - peeled : at;
      float v =
          multiply(call, load(*call.x, x_base + at), load(*call.scale, layout.channel(row, scale_column)));
      if (call.offset != nullptr) {
        v += load(*call.offset, layout.channel(row, first_offset_column + at - tile.begin));
      }
      codes[lane] = encode(v, call.y->dtype, round_mode);
    }
    store_codes(*call.y, y_base + column, codes, count);
  }

  if (has(Fault::copy_out_rounds_up) && y_base + tile.end == call.y->count) {
    const Index bytes = bytes_of(*call.y, tile.size());
    std::memset(address_of(*call.y, call.y->count), 0, round_up(bytes, kBlockBytes) - bytes);
  }
}

}  // namespace

int ascend_quant(const qf_call& call) {
  if (const int status = validate_ascend_quant(call); status != QF_OK) return status;
  if (has(Fault::empty_reads_first_scale)) load_and_discard(call.scale->data, bytes_of(*call.scale, 1));
  if (call.x->count == 0) return QF_OK;

  const ChannelLayout layout = plan_tiling(call);
  layout.split(call.cores, 256, [&](Range rows, Range columns) {
    for (Index row = rows.begin; row < rows.end; ++row) {
      for (Index begin = columns.begin; begin < columns.end; begin += kTile) {
        quantize_tile_row(call, layout, row, {begin, std::min(begin + kTile, columns.end)},
                          has(Fault::tile_restarts_offsets) ? columns.begin : begin);
      }
    }
  });
  return QF_OK;
}

}  // namespace quantfuzz::mutants
