#include <bit>

#include "mutants/kernels/kernels.h"
#include "mutants/kernels/memory.h"
#include "mutants/kernels/validate.h"

namespace quantfuzz::mutants {
namespace {

// Simulates loading a decoding table for `dtype`. Returns the dtype whose table ends up loaded.
int load_table(int dtype) {
  if (!has(Fault::table_kept_across_dtypes)) return dtype;
  static int loaded = QF_INT8;
  if (!is_float8(loaded) || !is_float8(dtype)) loaded = dtype;
  return loaded;
}

class Dequantizer {
 public:
  explicit Dequantizer(const qf_call& call)
      : call_(call),
        width_(call.x->shape[1]),
        x_dtype_(load_table(call.x->dtype)),
        group_size_(call.group_size),
        along_columns_(axis_of(call) == 1),
        has_offset_(call.offset != nullptr),
        in_float16_(call.scale->dtype == QF_FLOAT16 && call.x->dtype != QF_FLOAT8_E4M3FN &&
                    call.x->dtype != QF_FLOAT8_E5M2) {
    if (has(Fault::axis_from_length) && group_size_ == 0) along_columns_ = call.scale->count == width_;
    if (has(Fault::group_size_16_bits)) group_size_ = static_cast<std::uint16_t>(group_size_);
    if (has(Fault::group_size_9_bits) && !along_columns_ && group_size_ > 0)
      group_size_ = (group_size_ - 1) % 512 + 1;
    if (has(Fault::aligned_path_no_offset) && call.scale->dtype == QF_BFLOAT16 && width_ % 64 == 0 &&
        group_size_ > 0 && is_aligned(call.x->data, 64) && is_aligned(call.y->data, 64) &&
        is_aligned(call.scale->data, 64))
      has_offset_ = false;
    if (has(Fault::zero_first_offset_skips_all) && has_offset_ && call.offset->count > 1) {
      has_offset_ = load(*call.offset, 0) != 0;
    }
  }

  void run() const {
    Index rows = call_.x->shape[0];
    if (has(Fault::remainder_rows_dropped) && rows > call_.cores) rows -= rows % call_.cores;
    for (Index core = 0; core < call_.cores; ++core) {
      Range part = share(rows, call_.cores, core);
      if (has(Fault::full_row_tile_dropped) && part.size() % 120 == 0) part.end -= 120;
      for (Index row = part.begin; row < part.end; ++row) dequantize_row(row);
    }
  }

 private:
  [[nodiscard]] Index column_group_parameter(Index row, Index column) const {
    const Index groups = has(Fault::group_count_rounds_down) ? std::max<Index>(width_ / group_size_, 1)
                                                             : call_.scale->shape[1];
    if (has(Fault::oversized_group) && group_size_ / 2 > width_) return 0;
    if (has(Fault::column_index_16_bits) && call_.scale->dtype == QF_FLOAT16) column &= 0xFFFF;
    if (has(Fault::one_group_per_vector) && column < width_ / kLanes * kLanes) column -= column % kLanes;
    const Index group = machine_divide(column, group_size_);
    if (has(Fault::gather_reads_three_more)) {
      load_and_discard(address_of(*call_.scale, row * groups + group / 4 * 4), bytes_of(*call_.scale, 4));
    }
    return row * groups + group;
  }

  // Which scale and offset an element takes.
  [[nodiscard]] Index parameter(Index row, Index column) const {
    if (call_.group_size != 0) {
      if (along_columns_) return column_group_parameter(row, column);
      const int shift = std::bit_width(static_cast<std::uint64_t>(group_size_ - 1));
      return (has(Fault::group_by_shift) ? row >> shift : machine_divide(row, group_size_)) * width_ + column;
    }
    if (call_.scale->count == 1) return 0;
    if (!along_columns_) return row;
    if (has(Fault::narrow_rows_mod_16) && width_ < 32) return (row * width_ + column) % 16 % width_;
    return column;
  }

  [[nodiscard]] Index offset_parameter(Index parameter) const {
    const qf_tensor& scale = *call_.scale;
    if (has(Fault::offset_follows_scale_change) && scale.dtype == QF_FLOAT32 && !along_columns_ &&
        group_size_ == 0) {
      while (parameter > 0 && load_code(scale, parameter - 1) == load_code(scale, parameter)) --parameter;
    }
    return parameter;
  }

  [[nodiscard]] float load_x(Index i) const {
    const std::uint32_t code = load_code(*call_.x, i);
    if (has(Fault::int4_minus_eight) && x_dtype_ == QF_INT4 && i % 2 == 1 && code == 8) return 8;
    return decode(code, x_dtype_);
  }

  [[nodiscard]] std::uint32_t dequantize(float x, Index parameter) const {
    const float scale = load(*call_.scale, parameter);
    const float offset = has_offset_ ? load(*call_.offset, offset_parameter(parameter)) : 0;
    float sum = has_offset_ ? x + offset : x;
    if (in_float16_) {
      if (!has(Fault::sum_in_float32)) sum = round_to_float16(sum);
      const float product = sum * scale;
      return encode(product, QF_FLOAT16, QF_ROUND,
                    has(Fault::float16_path_saturates) && !std::isnan(product));
    }
    if (has(Fault::product_rounded_once) && call_.y->dtype == QF_FLOAT16) {
      // Rounding to odd in float32 first makes the float16 result that of rounding the exact product once.
      const float product = sum * scale;
      const double exact = static_cast<double>(sum) * scale;
      const bool even = encode(product, QF_FLOAT32) % 2 == 0;
      if (std::isnormal(product) && product != exact && even)
        return encode(std::nextafter(product, exact > product ? INFINITY : -INFINITY), QF_FLOAT16);
    }
    const bool distributes = has(Fault::distributes_scale) && has_offset_;
    return encode(distributes ? x * scale + offset * scale : sum * scale, call_.y->dtype);
  }

  void dequantize_row(Index row) const {
    const qf_tensor& y = *call_.y;
    const Index base =
        has(Fault::element_offset_32_bits) ? static_cast<std::int32_t>(row * width_) : row * width_;
    if (has(Fault::store_rounds_address_down) && row == 0 && !is_aligned(y.data, 4)) store_code(y, -1, 0);
    const Index end = has(Fault::full_tile_of_1536_dropped) && width_ % 1536 == 0 ? width_ - 1536 : width_;
    for (Index column = 0; column < end; column += kLanes) {
      const Index count = std::min(kLanes, width_ - column);
      Codes codes;
      for (Index lane = 0; lane < count; ++lane) {
        codes[lane] = dequantize(load_x(base + column + lane), parameter(row, column + lane));
      }
      store_codes(y, base + column, codes, count);
    }
  }

  const qf_call& call_;
  Index width_;
  int x_dtype_;
  Index group_size_;
  bool along_columns_;
  bool has_offset_;
  bool in_float16_;
};

}  // namespace

int antiquant(const qf_call& call) {
  const int status = validate_antiquant(call);
  if (status == QF_OK && call.x->count != 0) Dequantizer(call).run();
  return status;
}

}  // namespace quantfuzz::mutants
