// Which scale belongs to which element of x. Generators and the shrinker work from this, not from the
// operator.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "oracle/call.h"

namespace quantfuzz::oracle {

enum class Granularity : std::uint8_t {
  tensor,   // One scale.
  channel,  // One for each index along `axis`.
  block,    // One for each `group_size` elements along `axis`.
  ragged,   // A row of scales for each group of rows; group_index holds the groups' ends.
  token,    // One for each row of the last dimension; the scale is an output.
};

// The user's word: "group" covers both block and ragged.
std::string_view name(Granularity granularity);

// One dimension of the scale: it advances once every `block` steps along an axis of x.
struct TileDim {
  static constexpr std::int64_t kRagged = 0;
  int axis;
  std::int64_t block;
};

struct Tiling {
  Granularity granularity = Granularity::tensor;
  std::vector<TileDim> dims;

  // `attrs.axis` is in range, if the granularity uses it.
  static Tiling make(Granularity granularity, int rank, const Attrs& attrs);

  // `groups` is the length of a ragged dimension. One scale has shape [1].
  [[nodiscard]] Shape scale_shape(const Shape& x_shape, std::int64_t groups = 0) const;
  [[nodiscard]] bool offset_follows_scale() const { return granularity != Granularity::ragged; }
};

constexpr int normalized_axis(std::int64_t axis, int rank) {
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

// Elements of x, from a given one on, that use one scale or consecutive scales.
struct TileRun {
  std::int64_t first_tile;
  std::int64_t length;
  bool advances;
};

// Maps elements of x to scales, for a call that is not refused and whose x is not empty.
class TileIndexer {
 public:
  TileIndexer(const Call& call, const Tiling& tiling);

  [[nodiscard]] TileRun run_at(std::int64_t element) const;

 private:
  struct Dim {
    std::int64_t stride;  // Of the axis in x.
    std::int64_t length;
    std::int64_t block;
    std::int64_t scales;
  };
  std::vector<Dim> dims_;
  std::vector<std::int64_t> group_ends_;
  std::int64_t count_;
};

}  // namespace quantfuzz::oracle
