#include "harness/files/convert.h"

#include <algorithm>
#include <cstring>

#include "harness/base/interrupt.h"

namespace quantfuzz::harness {
namespace {

// Reports progress, and looks for Ctrl-C, every million elements or so.
class ProgressTicker {
 public:
  ProgressTicker(std::int64_t total, const ShareDone& on_progress)
      : total_(total), on_progress_(on_progress) {}

  void advance(std::int64_t elements) {
    const std::int64_t before = done_;
    done_ += elements;
    if (before >> 20 == done_ >> 20) return;
    throw_if_interrupted();
    if (on_progress_) on_progress_(ratio(done_, total_));
  }

 private:
  std::int64_t total_;
  const ShareDone& on_progress_;
  std::int64_t done_ = 0;
};

// The dimensions whose order matters. An array in C order counts as one long row.
Shape stored_dims(const StoredArray& array) {
  Shape dims = array.shape;
  std::erase(dims, 1);
  return array.fortran_order && dims.size() > 1 ? dims : Shape{1, element_count(array.shape)};
}

// In Fortran order the first index runs fastest. For each value of the middle indexes, the first and the last
// make a matrix, which is transposed in tiles that stay in cache.
template <std::size_t kWidth>
void reorder(const StoredArray& array, char* to, ProgressTicker& ticker) {
  const Shape dims = stored_dims(array);
  const std::int64_t rows = dims.front();
  const std::int64_t columns = dims.back();
  const std::int64_t planes = element_count(dims) / rows / columns;
  const std::int64_t tile_rows = 64;
  const std::int64_t tile_columns = rows == 1 ? 1 << 16 : 64;
  for (std::int64_t top = 0; top < rows; top += tile_rows) {
    for (std::int64_t plane = 0; plane < planes; ++plane) {
      std::int64_t stored_plane = 0;
      std::int64_t rest = plane;
      for (std::size_t axis = dims.size() - 2; axis > 0; rest /= dims[axis--])
        stored_plane = stored_plane * dims[axis] + rest % dims[axis];
      for (std::int64_t left = 0; left < columns; left += tile_columns) {
        const std::int64_t bottom = std::min(top + tile_rows, rows);
        const std::int64_t right = std::min(left + tile_columns, columns);
        for (std::int64_t column = left; column < right; ++column) {
          const char* from = array.bytes.data() + ((column * planes + stored_plane) * rows + top) * kWidth;
          for (std::int64_t row = top; row < bottom; ++row, from += kWidth) {
            std::array<char, kWidth> item;
            std::memcpy(item.data(), from, kWidth);
            if (array.big_endian) std::ranges::reverse(item);
            std::memcpy(to + ((row * planes + plane) * columns + column) * kWidth, item.data(), kWidth);
          }
        }
        ticker.advance((bottom - top) * (right - left));
      }
    }
  }
}

[[noreturn]] void refuse_int4(std::string_view bytes) {
  const auto first = [&](const auto& is_wanted) {
    const auto* found =
        std::ranges::find_if(bytes, [&](char c) { return is_wanted(static_cast<std::int8_t>(c)); });
    return static_cast<std::size_t>(found - bytes.begin());
  };
  std::size_t index = first([](int value) { return value < -8 || value > 15; });
  if (index == bytes.size()) index = first([](int value) { return value > 7; });
  throw InputError("has a byte for each int4, and element {} is {}: they must all be -8 to 7, or all 0 to 15",
                   index, static_cast<int>(static_cast<std::int8_t>(bytes[index])));
}

}  // namespace

bool needs_reordering(const StoredArray& array) {
  return !array.bytes.empty() &&
         ((array.big_endian && array.item_bytes > 1) || stored_dims(array).front() > 1);
}

SharedBytes reordered(const StoredArray& array, const ShareDone& on_progress) {
  const std::shared_ptr<char> to = scratch_bytes(array.bytes.size());
  ProgressTicker ticker(element_count(array.shape), on_progress);
  switch (array.item_bytes) {
    case 1: reorder<1>(array, to.get(), ticker); break;
    case 2: reorder<2>(array, to.get(), ticker); break;
    case 4: reorder<4>(array, to.get(), ticker); break;
    case 8: reorder<8>(array, to.get(), ticker); break;
    default: throw InputError("cannot reorder items of {} bytes", array.item_bytes);
  }
  return {to, {to.get(), array.bytes.size()}};
}

SharedBytes packed_int4(std::string_view bytes, bool high_nibble_first, const ShareDone& on_progress) {
  constexpr std::size_t kChunk = 1 << 16;
  const std::size_t size = (bytes.size() + 1) / 2;
  const std::shared_ptr<char> block = scratch_bytes(size);
  char* to = block.get();
  ProgressTicker ticker(static_cast<std::int64_t>(bytes.size()), on_progress);
  std::int8_t lowest = 0;
  std::int8_t highest = 0;
  for (std::size_t done = 0; done < bytes.size(); done += kChunk) {
    const std::string_view chunk = bytes.substr(done, kChunk);
    for (const char c : chunk) {
      lowest = std::min(lowest, static_cast<std::int8_t>(c));
      highest = std::max(highest, static_cast<std::int8_t>(c));
    }
    if (lowest < -8 || highest > (lowest < 0 ? 7 : 15)) refuse_int4(bytes);
    for (std::size_t i = 0; i < chunk.size(); i += 2) {
      const int even = chunk[i] & 0xF;
      const int odd = i + 1 < chunk.size() ? chunk[i + 1] & 0xF : 0;
      *to++ = static_cast<char>(high_nibble_first ? even << 4 | odd : odd << 4 | even);
    }
    ticker.advance(static_cast<std::int64_t>(chunk.size()));
  }
  return {block, {block.get(), size}};
}

}  // namespace quantfuzz::harness
