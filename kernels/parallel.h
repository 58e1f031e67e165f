// The split of a matrix over cores, and the threads that run the parts.
#ifndef QUANTFUZZ_KERNELS_PARALLEL_H
#define QUANTFUZZ_KERNELS_PARALLEL_H

#include <algorithm>
#include <cstddef>

namespace quantfuzz::internal {

struct Range {
  std::size_t begin;
  std::size_t end;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

struct Region {
  Range rows;
  Range columns;
};

// A grid of parts over a matrix that is not empty. No part is empty, so there may be fewer parts than cores.
struct Split {
  std::size_t rows;
  std::size_t columns;
  std::size_t row_parts;
  std::size_t column_parts = 1;
  std::size_t column_unit = 1;  // Columns are split in multiples of this.
};

// Splits by rows. The first `rows mod cores` parts get one row more.
Split split_rows(std::size_t rows, std::size_t columns, std::size_t cores);

// Splits by rows, or by columns in multiples of `unit`, whichever keeps more cores busy.
Split split_rows_or_columns(std::size_t rows, std::size_t columns, std::size_t cores, std::size_t unit);

// Like split_rows_or_columns, but gives each row several cores if that keeps more cores busy.
Split split_within_rows(std::size_t rows, std::size_t columns, std::size_t cores, std::size_t unit);

using PartFunction = void (*)(const void* context, const Region& part);
void run_parts(const Split& split, PartFunction function, const void* context);

// Calls body(part) for every part, in the default floating-point environment. Uses threads if there is enough
// work to make them faster.
template <class Body>
void for_each_part(const Split& split, const Body& body) {
  run_parts(
      split, [](const void* context, const Region& part) { (*static_cast<const Body*>(context))(part); },
      &body);
}

// Splits `count` elements, which may not be 0, over cores in multiples of 64, and calls body(range) for each
// part as for_each_part does. So no two parts share a byte of 4-bit codes, or a ggml block.
template <class Body>
void for_each_flat_part(std::size_t count, std::size_t cores, const Body& body) {
  constexpr std::size_t kUnit = 64;
  for_each_part(split_rows((count + kUnit - 1) / kUnit, kUnit, cores), [&](const Region& part) {
    body(Range{part.rows.begin * kUnit, std::min(part.rows.end * kUnit, count)});
  });
}

// Calls body(first, count) for consecutive pieces of `range`, each of at most `limit` elements.
template <class Body>
void for_each_piece(Range range, std::size_t limit, const Body& body) {
  for (std::size_t first = range.begin; first < range.end; first += limit)
    body(first, std::min(limit, range.end - first));
}

// Cuts a range of flat indices where rows of `columns` elements end. Calls body(row, its columns, done) for
// each piece, where `done` counts the elements before it.
template <class Body>
void for_each_row_piece(Range range, std::size_t columns, const Body& body) {
  std::size_t row = range.begin / columns;
  for (std::size_t done = 0, column = range.begin % columns; done < range.size(); ++row, column = 0) {
    const std::size_t length = std::min(columns - column, range.size() - done);
    body(row, Range{column, column + length}, done);
    done += length;
  }
}

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_PARALLEL_H
