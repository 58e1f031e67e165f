// The table of function pointers through which the splitting and tiling code, which is compiled once, calls
// the vector code, which is compiled for each target.
#ifndef QUANTFUZZ_KERNELS_SIMD_TABLE_H
#define QUANTFUZZ_KERNELS_SIMD_TABLE_H

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "quantfuzz/kernels.h"

namespace quantfuzz::internal {

// A block is four vectors of float32, which quantize to one vector of bytes. kMaxBlock is the number of
// elements in a block with SVE's longest vectors.
inline constexpr std::size_t kMaxBlock = 256;

// The most elements that the general path holds as float32 at a time.
inline constexpr std::size_t kStripElements = 1024;

// The most elements in a row of a Band, unless the band is one tile.
inline constexpr std::size_t kBandElements = 4096;

enum class Arithmetic {
  none,
  divide,          // div(x, scale) + offset, flushing subnormals around the division
  multiply,        // x * scale + offset
  multiply_short,  // The same with a 16-bit x and scale, whose product is exact and so may fuse with the sum.
  multiply_twice,  // x * scale * scale + offset
  dequantize,      // (x + offset) * scale
  dequantize_half,  // The same, with the sum rounded to float16.
};

// How many different offsets a call has.
enum class Offsets { none, one, many };

// An in-place change to float32 values. The rounding adjustments leave values that the encoder can represent
// exactly, so it does not round them again.
enum class Adjustment { none, floor, ceil, trunc, hybrid, zero_infinite, square };

// Whole blocks of one row, with their parameters.
struct Strip {
  float* values;
  std::size_t count;
  const float* scale;
  const float* offset;
  bool uniform;  // One scale and offset serve all values.
};

// The arithmetic of the block functions on a value v with its tile's scale s and offset z, and the global
// scale g. No step flushes subnormals.
enum class TileArithmetic {
  multiply,         // v * s
  divide,           // v / s
  divide_by_power,  // The same where s is a power of two, whose reciprocal is exact.
  divide_affine,    // rne(v / s) + z
  nvfp4,            // v * ((1 / g) / s)
  q8_0,             // v * (1 / s), rounded with ties away; the reciprocal of 0 counts as 0
  q4_0,             // floor(v * (1 / s) + 8.5), with the same reciprocal
  dequantize,       // (v - z) * (s * g)
  dequantize_q4_0,  // (v - 8) * s
};

// Whether a tile's scale depends on its peaks above and below 0, and not only on the larger.
constexpr bool has_two_peaks(TileArithmetic arithmetic) {
  return arithmetic == TileArithmetic::divide_affine || arithmetic == TileArithmetic::q4_0;
}

// Values with a scale for each, and an offset for each if the arithmetic has one. The buffers are padded to
// whole blocks.
struct TileStrip {
  float* values;
  std::size_t count;
  const float* scale;
  const float* offset = nullptr;
  float global_scale = 1;
};

// How a tile's scale comes from its extent. a is its largest magnitude, and L and H bound the codes.
struct ScaleRule {
  enum class Kind {
    symmetric,   // a / H
    zero_point,  // (max - min) / (H - L), over a range that includes 0, with an offset
    mx,          // The e8m0 code of 2^(floor(log2 a) - floor(log2 H))
    nvfp4,       // (a / H) / g, raised to 2^-6
  };

  Kind kind;
  float lowest;
  float highest;
  float global_scale = 1;
};

// Element i of a row is in tile (i * tiles_per_element(width)) >> 32, if i * width is under 2^32.
constexpr std::uint64_t tiles_per_element(std::size_t width) { return 0xFFFFFFFF / width + 1; }

// See bfloat16_tiles-inl.h.
using CellTable = std::array<std::uint8_t, 16>;

// The tables for one global scale, which are the same on every target. A thread keeps those of its latest
// call.
struct Nvfp4Tables {
  static constexpr int kSignificands = 8;  // Of a tile's scale.

  // 64 bytes for each two significands, since joining two tables for each vector of x would slow the cast.
  alignas(64) std::array<CellTable, 4 * kSignificands * kSignificands> for_pairs;
  std::array<CellTable, kSignificands> for_codes;
  CellTable for_peaks;
  int peak_origin;
  int origin_of_one;       // That of a tile whose scale is 1.
  float global_scale = 0;  // 0 until tables are made.
};

// Whole tiles side by side, which make whole blocks in each row, and what a BandKernel has found out about
// them. Their width passes SimdTable::fuses_tiles().
struct Band {
  template <typename T>
  using ForTiles = std::array<T, kBandElements / 16>;

  DType dtype;
  std::size_t width;
  std::uint64_t tiles_per_element;
  std::size_t stride;  // In bytes.
  ScaleRule rule;      // ggml's formats have their own.
  Nvfp4Tables* nvfp4_tables;

  const std::byte* x;
  std::size_t tiles;
  std::byte* stored_scales;  // Where the tensors hold the first tile's parameters. ggml has no such tensors.
  std::byte* stored_offsets;

  alignas(64) ForTiles<float> above;  // The peak on both sides of 0, unless has_two_peaks().
  ForTiles<float> below;
  ForTiles<float> scale;
  // For an encoder that computes in float32.
  ForTiles<float> factor;
  ForTiles<std::int32_t> offset;
  // For one that looks up cells.
  ForTiles<std::int32_t> origin;
  ForTiles<std::int32_t> table;  // In bytes from `tables`.
  const CellTable* tables;
};

struct BandRow {
  const std::byte* x;
  std::size_t prefetch;  // The distance in bytes to as much of x again, which is prefetched.
  std::size_t next_row;  // The distance to the band's next row, or 0 if it has none.
  std::byte* y;
  bool stream;  // Use non-temporal stores. y must then start on a cache line.
};

// The steps that quantize a band, in their order.
struct BandKernel {
  // Takes the rows in order, from row 0.
  using PeakFinder = void (*)(Band& band, std::size_t row);
  // For ggml's formats it writes a byte for each code.
  using Encoder = void (*)(const Band& band, const BandRow& row);
  // Finds and stores the scales. Returns the encoder that suits them, or null if the band needs the general
  // path.
  using Preparer = Encoder (*)(Band& band);

  PeakFinder find_above;
  PeakFinder find_below;  // Null unless has_two_peaks().
  Preparer prepare;
};

// Whole blocks of codes from one row of tiles, with the parameters of their tiles.
struct TileRow {
  const std::byte* x;
  DType dtype;
  std::size_t count;
  std::uint64_t tiles_per_element;
  const float* scale;
  const float* offset;
  std::size_t prefetch;  // How many bytes ahead to prefetch x.
  std::byte* y;
  bool stream = false;      // As in BandRow.
  std::size_t skipped = 0;  // How many elements of the first tile come before x.
};

// The arguments of a fused kernel, which computes y from x in registers. A run is `length` consecutive
// elements, a whole number of blocks.
struct FusedWork {
  const std::byte* x;
  std::byte* y;
  std::size_t length;
  std::size_t runs;
  std::size_t x_stride;  // In bytes.
  std::size_t y_stride;
  const float* scale;  // One for each run or for each position in a run, depending on the kernel.
  const float* offset;
  const std::byte* narrow_offset;  // For each position, in x's dtype.
  const float* reciprocal;         // Of the scale for each position.
  const float* even_scale;         // The scales for even positions alone.
  const float* odd_scale;
  DType x_dtype;
  DType y_dtype;
  RoundMode round_mode;
  bool has_offset;
  bool stream;           // Use non-temporal stores. Every run of y must then start on a cache line.
  std::size_t prefetch;  // How many bytes ahead to prefetch x. 0 if x is likely to be in the cache.
  // Recomputes blocks on the general, unfused path. A kernel calls it wherever its shortcuts may be wrong.
  void (*redo)(const FusedWork& work, std::size_t run, std::size_t position, std::size_t count);
  void* context;
};

struct FusedKernel {
  using Function = void (*)(const FusedWork& work);

  // The kernel for these runs, or null if they need the general path.
  [[nodiscard]] Function for_runs(bool one_scale, std::size_t length) const {
    return length < min_length ? nullptr : one_scale ? per_run : per_position;
  }

  Function per_run = nullptr;
  Function per_position = nullptr;
  Function per_position_with_narrow_offsets = nullptr;
  // If not null, must be called to fill FusedWork::reciprocal before per_position runs.
  void (*find_reciprocals)(const float* scale, const float* offset, std::size_t count, float* to) = nullptr;
  // A faster per_position. Needs split_pairs to have filled FusedWork::even_scale and odd_scale.
  Function by_pairs = nullptr;
  void (*split_pairs)(const float* from, std::size_t count, float* even, float* odd) = nullptr;
  std::size_t blocks_per_step = 1;  // The length of a run must be a multiple of this many blocks.
  std::size_t min_length = 0;       // Shorter runs are faster on the general path.
};

// Counts are multiples of `block` unless a function says otherwise.
struct SimdTable {
  using Decoder = void (*)(const std::byte* from, std::size_t count, float* to);
  using Encoder = void (*)(const float* from, std::size_t count, std::byte* to);

  std::size_t block = 0;
  Decoder (*decoder)(DType from) = nullptr;
  Encoder (*encoder)(DType to, bool saturate) = nullptr;
  void (*compute)(Arithmetic arithmetic, const Strip& strip) = nullptr;
  void (*adjust)(Adjustment adjustment, float* values, std::size_t count) = nullptr;
  // All null where there is no such kernel.
  FusedKernel (*fused)(DType x, Arithmetic arithmetic, Offsets offsets, DType y, RoundMode mode) = nullptr;

  // Masked moves of any number of bytes between a tensor and a buffer of whole vectors. A load pads with
  // zeros.
  void (*load_tail)(const std::byte* from, std::size_t bytes, std::byte* buffer,
                    std::size_t padded) = nullptr;
  void (*store_tail)(const std::byte* buffer, std::size_t bytes, std::byte* to) = nullptr;

  // Copies whole cache lines past the caches, on targets that can. Both pointers are aligned to a line.
  void (*stream)(const std::byte* from, std::size_t bytes, std::byte* to) = nullptr;

  // Writes `count` values: from[0] `first_run` times, then each later one `run` times. May write a vector
  // more.
  void (*repeat)(const float* from, std::size_t first_run, std::size_t run, std::size_t count,
                 float* to) = nullptr;

  // Raises maxima[r] to the largest magnitude in row r, where NaN is the largest of all. Any number of
  // columns.
  void (*update_maxima)(DType dtype, const std::byte* x, std::size_t rows, std::size_t columns,
                        std::size_t stride, float* maxima) = nullptr;

  // The rest serves the block functions. Counts may be any number, and buffers are padded to whole blocks.

  // The casts of the preset `ieee`, for whole blocks: floats overflow to Inf, and narrower formats saturate.
  // NaN stays NaN, or gives 0 in a format without one. For e8m0 the input is the code, not the value.
  Encoder (*block_encoder)(DType to) = nullptr;
  void (*compute_tiles)(TileArithmetic arithmetic, const TileStrip& strip) = nullptr;

  // An extent is two magnitudes: how far values reach above 0, and how far below. NaN reaches furthest.
  // Raises above[i] or below[i] to cover values[i].
  void (*update_extents)(const float* values, std::size_t count, float* above, float* below) = nullptr;
  // Writes the largest of each `width` magnitudes. The last group may be short.
  void (*reduce_magnitudes)(const float* from, std::size_t count, std::size_t width, float* to) = nullptr;
  // Replaces each tile's extent: `above` with its scale, and `below` with its offset if it has one.
  void (*find_scales)(const ScaleRule& rule, std::size_t count, float* above, float* below) = nullptr;

  // Writes the float32 scale of each ggml block of `values`.
  void (*find_ggml_scales)(GgmlType type, const float* values, std::size_t blocks, float* scales) = nullptr;
  // Convert between up to a strip of ggml blocks and two buffers: float32 scales, and a byte for each code.
  // Packing Q4_0 stops the codes at 15.
  void (*pack_ggml)(GgmlType type, const float* scales, const std::byte* codes, std::size_t blocks,
                    std::byte* to) = nullptr;
  void (*unpack_ggml)(GgmlType type, const std::byte* from, std::size_t blocks, float* scales,
                      std::byte* codes) = nullptr;

  // The fused path of the block functions, which reads x as it is stored. All null on a target without one.

  // Whether that path takes tiles of this width: each vector must lie within one tile, at 16 bits as well as
  // at 32, or else hold exactly two.
  [[nodiscard]] bool fuses_tiles(std::size_t width) const {
    return band_kernel != nullptr && width % 16 == 0 &&
           (width == block / 4 || (width & (block / 2 - 1)) == 0);
  }
  BandKernel (*band_kernel)(DType x, std::size_t width, TileArithmetic arithmetic, DType y) = nullptr;
  // y = (x - offset) * scale
  void (*dequantize_tiles)(const TileRow& row, DType y) = nullptr;
};

struct CompiledTarget {
  const char* name;
  std::int64_t highway_bit;
  SimdTable (*make_table)();  // Call only if the CPU supports the target.
};

// The targets in this build, best first.
std::span<const CompiledTarget> compiled_targets();

// Null if the build has no such target or this CPU cannot run it. An empty name selects the best target that
// this CPU can run.
const SimdTable* find_table(std::string_view name);

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_SIMD_TABLE_H
