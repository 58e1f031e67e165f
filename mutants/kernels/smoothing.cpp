#include "mutants/kernels/smoothing.h"

#include <algorithm>

#include "mutants/kernels/block_storage.h"
#include "mutants/kernels/memory.h"

namespace quantfuzz::mutants {

Smoothing::Smoothing(const qf2_call& call, const Steps& steps)
    : x_(*qf2_input(&call, "x")),
      smooth_(qf2_input(&call, "smooth")),
      steps_(steps),
      columns_(x_.shape[x_.rank - 1]) {
  if (has(Fault::smoothed_in_x_dtype)) steps_.dtype = x_.dtype;
  const qf2_tensor* index = qf2_input(&call, "group_index");
  if (index == nullptr || smooth_ == nullptr || smooth_->rank != 2) return;
  const qf_tensor ends{.data = index->data};
  for (Index group = 0; group < index->count; ++group) {
    ends_.push_back(index->dtype == QF_INT32 ? read_element<std::int32_t>(ends, group)
                                             : read_element<std::int64_t>(ends, group));
  }
}

Index Smoothing::group_of(Index row) const {
  if (has(Fault::groups_restart_each_batch) && x_.rank > 2) row %= x_.shape[x_.rank - 2];
  auto end = std::ranges::upper_bound(ends_, row);
  if (has(Fault::search_stops_at_equal_end)) {
    const auto equal = std::ranges::lower_bound(ends_, row);
    if (equal != end) end = equal + 1;
  }
  return has(Fault::smooth_row_6_bits) ? (end - ends_.begin()) % 64 : end - ends_.begin();
}

void Smoothing::load(const Tile& tile, std::vector<float>& values) const {
  values.clear();
  const Index first = tile.elements.front();
  for (const Index i : tile.elements) {
    float v = load_dense(x_, i);
    if (smooth_ != nullptr) {
      const Index row = (has(Fault::tile_takes_first_group) ? first : i) / columns_;
      Index column = i % columns_;
      if (has(Fault::short_tile_smooths_from_start) && tile.missing_columns > 0) column -= first % columns_;
      if (has(Fault::smooth_buffer_4096)) column %= 4096;
      v = steps_.multiply(v, load_dense(*smooth_, group_of(row) * columns_ + column));
    }
    values.push_back(v);
  }
}

}  // namespace quantfuzz::mutants
