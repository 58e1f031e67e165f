// Port of CANN's block_epilogue_pertoken_quant.h.
#include "kernels/arguments.h"
#include "kernels/dtypes.h"
#include "kernels/tile_walker.h"

namespace quantfuzz {
namespace {

using namespace internal;

constexpr std::size_t kMaxTileRows = 255;
// A tile is read twice, so it should stay in the first-level cache.
constexpr std::size_t kTileElements = 4096;
constexpr std::size_t kMaxPrefetchBytes = std::size_t{128} << 10;

// fl32(1 / Q), where Q is the dtype's largest value.
float inverse_of_largest(DType y) {
  switch (y) {
    case DType::int8: return 1.0F / 127;
    case DType::int4: return 1.0F / 7;
    case DType::float8_e4m3fn: return 1.0F / 448;
    case DType::float8_e5m2: return 1.0F / 57344;
    default: return 1.0F / 32768;
  }
}

void quantize_tokens(const Job& job, const Region& part, float* scales) {
  const SimdTable& simd = *find_table(job.execution.target);
  const float inverse = inverse_of_largest(job.y.dtype);
  const std::size_t bits = bit_width(job.x.dtype);
  const std::size_t tile_rows = std::clamp<std::size_t>(kTileElements / job.columns, 1, kMaxTileRows);
  const std::size_t all_rows = element_count(job.scale.shape);
  TileWalker walker(job);
  // The next band arrives from memory while this one is computed.
  walker.prefetch_beyond(std::min(byte_size(bits, tile_rows * job.columns), kMaxPrefetchBytes));
  for (std::size_t row = part.rows.begin; row < part.rows.end; row += tile_rows) {
    const Region band{{row, std::min(row + tile_rows, part.rows.end)}, part.columns};
    const std::span maxima(scales + row, band.rows.size());
    std::fill(maxima.begin(), maxima.end(), 0.0F);
    walker.for_each_tile(band, [&](const Region& tile) {
      const std::size_t first = byte_size(bits, row * job.columns + tile.columns.begin);
      simd.raise_maxima(job.x.dtype, static_cast<const std::byte*>(job.x.data) + first, maxima.size(),
                        tile.columns.size(), job.columns, maxima.data());
    });
    for (float& maximum : maxima) maximum *= inverse;
    walker.for_each_tile(band, [&](const Region& tile) { walker.per_row(tile, all_rows); });
  }
}

}  // namespace

Status per_token_quant(const TensorView& x, const MutableTensorView& y, const MutableTensorView& scale,
                       const PerTokenQuantOptions& options, const Execution& execution) {
  const TensorView scales = read_only(scale);
  if (const Status status = check_call(execution, x, y, {{&scales, kScale}}); !status.ok()) return status;
  if (!is_float(x.dtype)) return invalid("x must be float32, float16 or bfloat16");
  if (!is_int8_or_int4(y.dtype) && !is_float8(y.dtype))
    return invalid("y must be int8, int4 or an 8-bit float");
  if (scale.dtype != DType::float32) return invalid("scale must be float32");
  if (x.shape.size() < 2 || x.shape.size() > kMaxRank) return invalid("x must have rank 2 to 8");
  if (x.shape.back() == 0) return invalid("the last dimension of x must not be 0");
  if (!same_shape(scale.shape, x.shape.first(x.shape.size() - 1))) {
    return invalid("scale must have the shape of x less its last dimension");
  }
  if (overlap(x, scales)) return invalid(kX.overlap);
  const std::size_t rows = element_count(scale.shape);
  if (rows == 0) return {};

  const Formula formula{.arithmetic = Arithmetic::divide, .saturate = options.saturate};
  const Job job{x, scales, nullptr, y, static_cast<std::size_t>(x.shape.back()), formula, execution};
  for_each_part(split_rows(rows, job.columns, execution.cores),
                [&](const Region& part) { quantize_tokens(job, part, static_cast<float*>(scale.data)); });
  return {};
}

}  // namespace quantfuzz
