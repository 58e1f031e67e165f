// A *tile* is a set of elements of x that share one element of another tensor, such as one scale.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "oracle/tensor.h"

namespace quantfuzz::oracle {

struct Call;

enum class Granularity : std::uint8_t {
  tensor,   // One tile.
  channel,  // One for each index along `axis`.
  block,    // One for each `group_size` elements along `axis`.
  ragged,   // One for each column of each group of rows; group_index holds the groups' ends.
  token,    // One for each row of the last dimension.
  tile,     // As the attribute `block` says.
  element,  // Each element is a tile. No operator has this as its own.
};

// The name that users see: "group" covers both block and ragged.
std::string_view name(Granularity granularity);

// One dimension of a tiled tensor: it advances once every `extent` steps along an axis of x.
struct TileDim {
  // Groups of rows, whose ends are in group_index. Axis 0 then stands for all dimensions but the last.
  static constexpr std::int64_t kRagged = 0;
  int axis;
  std::int64_t extent;

  bool operator==(const TileDim&) const = default;
};

struct Tiling {
  Granularity granularity = Granularity::tensor;
  std::vector<TileDim> dims;  // In the order of their axes. A tile spans the whole of any other axis.

  // The shape of a tensor with one element for each tile of the call's x. A single tile has shape [1].
  [[nodiscard]] Shape shape(const Call& call) const;
};

// The tilings that tensors commonly have, in a call of this granularity. They read x's rank and the
// attributes, and need `axis` to be in range only if the granularity uses it.
using TilingRule = Tiling (*)(const Call& call, Granularity granularity);
Tiling per_tile(const Call& call, Granularity granularity);
inline Tiling per_element(const Call& call, Granularity /*granularity*/) {
  return per_tile(call, Granularity::element);
}
Tiling per_column(const Call& call, Granularity granularity);
inline Tiling per_tensor(const Call& /*call*/, Granularity /*granularity*/) { return {}; }

constexpr int normalized_axis(std::int64_t axis, int rank) {
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

// Elements of x, from a given one on, that lie in one tile or, if it `advances`, in consecutive tiles.
struct TileRun {
  std::int64_t first_tile;
  std::int64_t length;
  bool advances;
};

// Converts between row-major indexes of x and tile indexes. The call must pass validate().
class TileIndexer {
 public:
  TileIndexer(const Call& call, const Tiling& tiling);

  [[nodiscard]] TileRun run_at(std::int64_t element) const;
  [[nodiscard]] std::int64_t tile_of(std::int64_t element) const { return run_at(element).first_tile; }
  [[nodiscard]] std::int64_t first_element(std::int64_t tile) const;
  // Calls visit(first element, length) for each contiguous part of a tile, in order.
  void for_each_part(std::int64_t tile, const std::function<void(std::int64_t, std::int64_t)>& visit) const;
  // The tiling's period: the least number of elements after which the tile boundaries repeat.
  [[nodiscard]] std::int64_t repeat_length() const;

 private:
  struct Axis {
    std::int64_t stride;
    std::int64_t length;
    std::int64_t extent;
    std::int64_t tiles;
  };
  struct Range {
    std::int64_t begin;
    std::int64_t size;
  };
  [[nodiscard]] std::array<Range, kMaxRank> ranges_of(std::int64_t tile) const;

  std::array<Axis, kMaxRank> axes_;
  int rank_;
  int last_tiled_ = -1;  // The last axis that has more than one tile.
  std::vector<std::int64_t> group_ends_;
  std::int64_t count_;
  std::int64_t tile_length_ = 0;  // If all tiles are contiguous and of one length; else 0.
};

}  // namespace quantfuzz::oracle
