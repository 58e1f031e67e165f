#include "kernels/tile_walker.h"

#include "kernels/arguments.h"
#include "kernels/dtypes.h"

namespace quantfuzz::internal {
namespace {

constexpr std::size_t kCapacity = Scratch::kParameters;
// Up to this many columns, converting one row's scales and offsets would take longer than computing the row,
// so several rows are converted at once.
constexpr std::size_t kShortRow = 512;

std::size_t tile_width(const Job& job) {
  const auto asked = static_cast<std::size_t>(job.execution.tile_columns);
  if (asked == 0 || asked >= job.columns) return job.columns;
  // Round the width up to even for int4, so that no two tiles share a byte.
  return job.x.dtype == DType::int4 || job.y.dtype == DType::int4 ? asked + asked % 2 : asked;
}

Offsets count_offsets(const Job& job) {
  if (job.offset == nullptr) return Offsets::none;
  return element_count(job.offset->shape) == 1 ? Offsets::one : Offsets::many;
}

}  // namespace

TileWalker::TileWalker(const Job& job)
    : job_(job),
      simd_(*find_table(job.execution.target)),
      scratch_(Scratch::of_this_thread()),
      pipeline_(simd_, job.x, job.y, job.formula, count_offsets(job)),
      tile_columns_(tile_width(job)),
      one_offset_(count_offsets(job) != Offsets::many) {
  if (one_offset_ && job.offset != nullptr) {
    pipeline_.widen(*job.offset, 0, 1, scratch_.offset.data());
    the_offset_ = scratch_.offset[0];
  }
}

void TileWalker::stage(std::size_t first, std::size_t count) {
  pipeline_.widen(job_.scale, first, count, scratch_.scale.data());
  if (job_.formula.square_scale)
    simd_.adjust(Adjustment::square, scratch_.scale.data(), pipeline_.padded(count));
  stage_offsets(first, count);
}

void TileWalker::stage_offsets(std::size_t first, std::size_t count) {
  if (!one_offset_) return pipeline_.widen(*job_.offset, first, count, scratch_.offset.data());
  if (count <= offsets_staged_) return;
  offsets_staged_ = pipeline_.padded(count);
  simd_.repeat(&the_offset_, offsets_staged_, 0, offsets_staged_, scratch_.offset.data());
}

// Whether runs of this length would spend most of their time in tails. Such runs are joined into longer ones.
bool TileWalker::is_mostly_tail(std::size_t run) const {
  return run < std::min(8 * simd_.block, kCapacity / 2) && (run & (pipeline_.step() - 1)) != 0;
}

// Expands the scales and offsets in Scratch, from index `from` on, to one for each of `count` elements.
// Writes them to repeated_scale and repeated_offset from index `to` on.
void TileWalker::repeat(std::size_t from, std::size_t first_run, std::size_t run, std::size_t count,
                        std::size_t to) {
  simd_.repeat(scratch_.scale.data() + from, first_run, run, count, scratch_.repeated_scale.data() + to);
  simd_.repeat(scratch_.offset.data() + from, first_run, run, count, scratch_.repeated_offset.data() + to);
}

void TileWalker::run_repeated(std::size_t first, std::size_t count) {
  pipeline_.run({first, count}, {scratch_.repeated_scale.data(), scratch_.repeated_offset.data(), false});
}

void TileWalker::per_tensor(const Region& tile) {
  stage(0, 1);
  if (is_contiguous(tile)) {
    return pipeline_.run({index_of(tile.rows.begin, 0), tile.rows.size() * job_.columns}, staged(true));
  }
  for (std::size_t row = tile.rows.begin; row < tile.rows.end; ++row) {
    pipeline_.run({index_of(row, tile.columns.begin), tile.columns.size()}, staged(true));
  }
}

void TileWalker::per_column(const Region& tile, std::size_t first) {
  const std::size_t width = tile.columns.size();
  const std::size_t rows = tile.rows.size();
  if (is_contiguous(tile) && is_mostly_tail(width) && rows > 1) {
    stage(first, width);
    const std::size_t joined = std::min(rows, kCapacity / 2 / width);
    const std::size_t length = joined * width;
    for (std::size_t have = width; have < length; have *= 2) {
      std::copy_n(scratch_.scale.data(), std::min(have, length - have), scratch_.scale.data() + have);
      std::copy_n(scratch_.offset.data(), std::min(have, length - have), scratch_.offset.data() + have);
    }
    const std::size_t left = rows % joined;
    pipeline_.run({index_of(tile.rows.begin, 0), length, rows / joined, length}, staged(false));
    if (left != 0) pipeline_.run({index_of(tile.rows.end - left, 0), left * width}, staged(false));
    return;
  }
  // Cut the row into pieces of about equal width that fit Scratch. A narrow last piece would fetch every row
  // again for little work.
  const std::size_t pieces = (width - 1) / kCapacity + 1;
  const std::size_t piece = ((width - 1) / pieces / kMaxBlock + 1) * kMaxBlock;
  for (std::size_t column = tile.columns.begin; column < tile.columns.end; column += piece) {
    const std::size_t length = std::min(piece, tile.columns.end - column);
    stage(first + column, length);
    Staged parameters = staged(false);
    if (!one_offset_ && job_.offset->dtype == job_.x.dtype && bit_width(job_.x.dtype) == 16)
      parameters.narrow_offset =
          static_cast<const std::byte*>(job_.offset->data) + byte_size(16, first + column);
    pipeline_.run({index_of(tile.rows.begin, column), length, rows, job_.columns}, parameters);
  }
}

// Computes runs that have one scale and offset each: run i uses those at index first_parameter + i.
void TileWalker::run_with_own_parameters(const Runs& runs, std::size_t first_parameter) {
  const bool join = runs.stride == runs.length && is_mostly_tail(runs.length);
  const std::size_t batch = join ? kCapacity / 2 / runs.length : kCapacity / 4;
  for (std::size_t done = 0; done < runs.count; done += batch) {
    const std::size_t count = std::min(batch, runs.count - done);
    const std::size_t first = runs.first + done * runs.stride;
    Staged parameters = staged(true);
    if (!join && job_.scale.dtype == DType::float32 && !job_.formula.square_scale) {
      parameters.scale = static_cast<const float*>(job_.scale.data) + first_parameter + done;
      stage_offsets(first_parameter + done, count);
    } else {
      stage(first_parameter + done, count);
    }
    if (join) {
      repeat(0, runs.length, runs.length, count * runs.length, 0);
      run_repeated(first, count * runs.length);
    } else {
      pipeline_.run({first, runs.length, count, runs.stride}, parameters);
    }
  }
}

void TileWalker::per_row(const Region& tile, std::size_t period) {
  for (std::size_t row = tile.rows.begin; row < tile.rows.end;) {
    const std::size_t first = row % period;
    const std::size_t count = std::min(tile.rows.end - row, period - first);
    run_with_own_parameters({index_of(row, tile.columns.begin), tile.columns.size(), count, job_.columns},
                            first);
    row += count;
  }
}

void TileWalker::per_column_group(const Region& tile, std::size_t size) {
  size = std::min(size, job_.columns);
  const std::size_t groups_per_row = (job_.columns - 1) / size + 1;
  const bool splits_bytes = job_.x.dtype == DType::int4 && size % 2 != 0;
  if (is_contiguous(tile) && job_.columns % size == 0 && !splits_bytes) {
    return run_with_own_parameters(
        {index_of(tile.rows.begin, 0), size, tile.rows.size() * groups_per_row, size},
        tile.rows.begin * groups_per_row);
  }
  if (is_contiguous(tile) && job_.columns <= kShortRow) {
    for (std::size_t row = tile.rows.begin; row < tile.rows.end;) {
      const std::size_t rows = std::min(tile.rows.end - row, kCapacity / 2 / job_.columns);
      stage(row * groups_per_row, rows * groups_per_row);
      for (std::size_t i = 0; i < rows; ++i)
        repeat(i * groups_per_row, size, size, job_.columns, i * job_.columns);
      run_repeated(index_of(row, 0), rows * job_.columns);
      row += rows;
    }
    return;
  }
  per_ragged_group(tile, size, is_mostly_tail(size) || splits_bytes);
}

// For groups that do not line up with the tile. Each row is computed in three pieces: the end of a partial
// group, the whole groups, and the start of another partial group.
void TileWalker::per_ragged_group(const Region& tile, std::size_t size, bool join) {
  const std::size_t groups_per_row = (job_.columns - 1) / size + 1;
  for (std::size_t row = tile.rows.begin; row < tile.rows.end; ++row) {
    for (std::size_t column = tile.columns.begin; column < tile.columns.end; column += kCapacity) {
      const std::size_t length = std::min(kCapacity, tile.columns.end - column);
      const std::size_t head = std::min(length, size - column % size);
      const std::size_t whole = (length - head) / size;
      const std::size_t tail = (length - head) % size;
      const std::size_t first = index_of(row, column);
      stage(row * groups_per_row + column / size, 1 + whole + (tail != 0 ? 1 : 0));
      if (join) {
        repeat(0, head, size, length, 0);
        run_repeated(first, length);
        continue;
      }
      pipeline_.run({first, head}, staged(true));
      if (whole != 0) pipeline_.run({first + head, size, whole, size}, staged(true, 1));
      if (tail != 0) pipeline_.run({first + length - tail, tail}, staged(true, 1 + whole));
    }
  }
}

}  // namespace quantfuzz::internal
