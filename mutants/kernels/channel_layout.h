// A tensor with scales along one axis, seen as a matrix. Shared by quantize and ascend_quant.
#pragma once

#include "mutants/fault.h"
#include "mutants/kernels/validate.h"

namespace quantfuzz::mutants {

struct ChannelLayout {
  Index rows = 1;
  Index columns = 0;
  Index channels = 1;
  bool per_column = false;

  // x must not be empty.
  explicit ChannelLayout(const qf_call& call) : columns(call.x->count) {
    const qf_tensor& x = *call.x;
    if (call.scale->count == 1) return;
    Index axis = axis_of(call);
    if (has(Fault::negative_axis_is_last) && call.axis < 0 && last_dimension(x) == call.scale->count) {
      axis = x.rank - 1;
    }
    const Index rank = has(Fault::seven_dimensions) ? std::min(x.rank, 7) : x.rank;
    Index inner = 1;
    for (Index dimension = axis + 1; dimension < rank; ++dimension) inner *= x.shape[dimension];
    channels = x.shape[axis];
    per_column = inner == 1;
    columns = per_column ? channels : inner;
    rows = x.count / columns;
  }

  [[nodiscard]] Index channel(Index row, Index column) const {
    if (has(Fault::outer_index_8_bits) && channels < 256) row &= 0xFF;
    return per_column ? column : channels == 1 ? 0 : row % channels;
  }

  // Calls work(rows, columns) for each core. With too few rows, cores share out columns in whole units.
  template <typename Work>
  void split(Index cores, Index unit, Work work) const {
    Index units = ceil_div(columns, unit);
    if (has(Fault::column_split_rounds_down)) units = std::max<Index>(columns / unit, 1);
    for (Index core = 0; core < cores; ++core) {
      if (rows >= cores) {
        work(share(rows, cores, core), Range{0, columns});
      } else if (const Range part = share(units, cores, core); part.size() > 0) {
        work(Range{0, rows}, Range{part.begin * unit, std::min(part.end * unit, columns)});
      }
    }
  }
};

}  // namespace quantfuzz::mutants
