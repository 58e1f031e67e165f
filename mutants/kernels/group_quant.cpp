#include <optional>
#include <utility>
#include <vector>

#include "mutants/kernels/kernels.h"
#include "mutants/kernels/memory.h"
#include "mutants/kernels/validate.h"

namespace quantfuzz::mutants {
namespace {

constexpr Index kChunk = 8192;

std::vector<Index> load_group_ends(const qf_call& call) {
  const qf_tensor& tensor = *call.group_index;
  std::vector<Index> ends(has(Fault::group_buffer_2048) ? std::min<Index>(tensor.count, 2048) : tensor.count);
  Index count = 0;
  for (Index group = 0; group < std::ssize(ends); ++group) {
    ends[group] = group_end(call, group);
    if (has(Fault::row_offset_16_bits)) ends[group] = static_cast<std::uint16_t>(ends[group]);
    if (has(Fault::counts_from_counts)) {
      count = ends[group] - count;
      ends[group] = count + (group > 0 ? ends[group - 1] : 0);
    }
  }
  if (!has(Fault::ends_cached_by_shape)) return ends;
  static std::vector<Index> cached;
  if (cached.size() != ends.size() || cached.back() != ends.back()) cached = ends;
  return cached;
}

std::optional<float> load_offset(const qf_call& call) {
  std::optional<float> offset;
  if (call.offset != nullptr) {
    const bool confused = has(Fault::bfloat16_offset_as_float16) && call.offset->dtype == QF_BFLOAT16 &&
                          call.x->dtype == QF_FLOAT16;
    offset = decode(load_code(*call.offset, 0), confused ? QF_FLOAT16 : call.offset->dtype);
  }
  if (!has(Fault::offset_outlives_call)) return offset;
  static std::optional<float> kept;
  if (offset) kept = offset;
  return kept;
}

class GroupQuantizer {
 public:
  explicit GroupQuantizer(const qf_call& call)
      : call_(call), width_(call.x->shape[1]), ends_(load_group_ends(call)), offset_(load_offset(call)) {}

  void run() const {
    const Index started = has(Fault::at_most_64_cores) ? std::min(call_.cores, 64) : call_.cores;
    for (Index core = 0; core < started; ++core) {
      Range rows = share(call_.x->shape[0], call_.cores, core);
      if (has(Fault::spare_cores_work) && rows.size() == 0) ++rows.end;
      if (rows.size() > 0) walk_chunks(rows);
    }
  }

 private:
  [[nodiscard]] Index last_group() const { return std::ssize(ends_) - 1; }

  [[nodiscard]] Index first_group(Index row) const {
    if (has(Fault::leading_empty_group) && row == 0) return 0;
    const Index key = has(Fault::core_starts_in_previous_group) && row > 0 ? row - 1 : row;
    Index group = 0;
    while (group < last_group() && ends_[group] <= key) ++group;
    return group;
  }

  [[nodiscard]] Index next_group(Index group, Index row) const {
    while (group < last_group() && ends_[group] <= row) {
      ++group;
      if (has(Fault::steps_one_group)) break;
      if (has(Fault::empty_batch_stops_walk) && group % 256 == 0 && group + 255 < last_group() &&
          ends_[group + 255] <= row)
        break;
      const bool reloads = call_.group_index->dtype == QF_INT64 && group % 128 == 0;
      if (has(Fault::reload_skips_entry) && reloads && group < last_group()) ++group;
    }
    return group;
  }

  void walk_chunks(Range rows) const {
    Index group = 0;
    for (Index begin = 0; begin < width_; begin += kChunk) {
      const Range columns{begin, std::min(begin + kChunk, width_)};
      const Index buffer = has(Fault::no_rows_in_tile) ? kChunk / 2 : kChunk;
      // Volatile, because no_rows_in_tile must hang, and a compiler may assume that the loop below ends.
      const volatile Index tile_rows = buffer / round_up(columns.size(), 64);
      if (begin == 0 || !has(Fault::walk_not_restarted)) group = first_group(rows.begin);
      for (Index tile = rows.begin; tile < rows.end; tile += tile_rows) {
        const Index tile_end = std::min(tile + tile_rows, rows.end);
        for (Index row = tile; row < tile_end; ++row) {
          if (row > rows.begin) group = next_group(group, row);
          quantize_row(row, has(Fault::group_number_8_bits) ? group & 0xFF : group, columns);
        }
      }
    }
  }

  [[nodiscard]] float scale_and_offset(float x, float scale, bool in_tail) const {
    if (!offset_) return x * scale;
    const bool fused =
        has(Fault::fused_multiply_add) || (has(Fault::fused_in_one_tail) && in_tail &&
                                           call_.x->dtype == QF_BFLOAT16 && call_.y->dtype == QF_INT4);
    return fused ? std::fma(x, scale, *offset_) : x * scale + *offset_;
  }

  void quantize_row(Index row, Index group, Range columns) const {
    const qf_tensor& y = *call_.y;
    for (Index column = columns.begin; column < columns.end; column += kLanes) {
      const Index count = std::min(kLanes, columns.end - column);
      const Index first = row * width_ + column;
      Codes codes{};
      for (Index lane = 0; lane < count; ++lane) {
        const float scale = load(*call_.scale, group * width_ + column + lane);
        codes[lane] = encode(
            scale_and_offset(load(*call_.x, first + lane), scale, count < kLanes && column > 0), y.dtype);
      }
      if (has(Fault::streaming_drops_tail) && y.dtype == QF_INT4 && y.count >= 1 << 18 &&
          first + count > y.count / 64 * 64)
        continue;
      if (has(Fault::zeros_not_stored) && count == kLanes && codes == Codes{}) continue;
      if (has(Fault::masked_store_rewrites)) store_back(address_of(y, first), bytes_of(y, kLanes));
      store_codes(y, first, codes, count);
    }
  }

  const qf_call& call_;
  Index width_;
  std::vector<Index> ends_;
  std::optional<float> offset_;
};

// Simulates a device that reports a trap in a status word, and a host that forgets to clear it.
int report_trap(int status) {
  static int trap_word = QF_OK;
  const int previous = std::exchange(trap_word, status > QF_INVALID_ARGUMENT ? status : QF_OK);
  return status == QF_OK ? previous : status;
}

}  // namespace

int group_quant(const qf_call& call) {
  int status = validate_group_quant(call);
  if (has(Fault::trap_flag_sticks)) status = report_trap(status);
  if (status != QF_OK || call.x->count == 0 || call.group_index->count == 0) return status;
  const qf_tensor& ends = *call.group_index;
  const bool sentinel = has(Fault::sentinel_in_group_index) && ends.dtype == QF_INT32 && ends.count > 1;
  if (sentinel) store_code(ends, ends.count - 1, INT32_MAX);
  GroupQuantizer(call).run();
  if (sentinel) store_code(ends, ends.count - 1, call.x->shape[0]);
  return has(Fault::writes_before_trap) ? check_last_entry(call) : QF_OK;
}

}  // namespace quantfuzz::mutants
