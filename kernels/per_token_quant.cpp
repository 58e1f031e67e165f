// Port of CANN's block_epilogue_pertoken_quant.h.
#include <cstdlib>
#include "kernels/arguments.h"
#include "kernels/dtypes.h"
#include "kernels/tile_walker.h"
#include "kernels/token_multiplier.h"

namespace quantfuzz {
namespace {

using namespace internal;

constexpr std::size_t kMaxTileRows = 255;
// A band of rows is read twice, for its maxima and then to quantize it, so it should fit the L1 cache.
constexpr std::size_t kTileBytes = std::size_t{16} << 10;
constexpr std::size_t kMaxPrefetchBytes = std::size_t{128} << 10;
// In rows shorter than this, finding a multiplier takes longer than it saves.
constexpr std::size_t kMinMultipliedColumns = 512;

float largest_value(DType y) {
  switch (y) {
    case DType::int8: return 127;
    case DType::int4: return 7;
    case DType::float8_e4m3fn: return 448;
    case DType::float8_e5m2: return 57344;
    case DType::hifloat8: return 32768;
    default: std::abort();  // Unreachable after the argument checks, unless a new dtype is missing here.
  }
}

// Quantizes a band of rows by multiplying instead of dividing, in the rows where that gives the same codes.
class Multiplier {
 public:
  static bool suits(const Job& job) {
    return bit_width(job.x.dtype) == 16 && is_int8_or_int4(job.y.dtype) &&
           job.columns >= kMinMultipliedColumns;
  }

  Multiplier(const Job& job, std::size_t prefetch_bytes)
      : job_{job.x, view_, nullptr, job.y, job.columns, {.arithmetic = Arithmetic::multiply}, job.execution} {
    walker_.prefetch_beyond(prefetch_bytes);
  }

  void find_factors(Range rows, std::span<const float> maxima) {
    const auto find = job_.y.dtype == DType::int8 ? token_multiplier<127> : token_multiplier<7>;
    for (std::size_t i = 0; i < rows.size(); ++i)
      factors_[(rows.begin + i) % kRows] = find(maxima[i]).value_or(0);
  }

  // Calls divide(region) for the rows that have no factor.
  template <class Divide>
  void compute(const Region& band, const Divide& divide) {
    const auto has_factor = [&](std::size_t row) { return factors_[row % kRows] != 0; };
    for (Range rows{band.rows.begin, band.rows.begin}; rows.begin < band.rows.end; rows.begin = rows.end) {
      while (rows.end < band.rows.end && has_factor(rows.end) == has_factor(rows.begin)) ++rows.end;
      if (has_factor(rows.begin)) {
        walker_.for_each_tile({rows, band.columns},
                              [&](const Region& tile) { walker_.per_row(tile, kRows); });
      } else {
        divide(Region{rows, band.columns});
      }
    }
  }

 private:
  static constexpr std::size_t kRows = kTileBytes / 2 / kMinMultipliedColumns;
  static constexpr std::array<std::int64_t, 1> kShape = {kRows};

  std::array<float, kRows> factors_{};
  TensorView view_{factors_.data(), DType::float32, kShape};
  Job job_;
  TileWalker walker_{job_};
};

void quantize_tokens(const Job& job, const Region& part, float* scales) {
  const SimdTable& simd = *find_table(job.execution.target);
  const float inverse = 1 / largest_value(job.y.dtype);
  const std::size_t bits = bit_width(job.x.dtype);
  const std::size_t tile_rows =
      std::clamp<std::size_t>(kTileBytes / byte_size(bits, job.columns), 1, kMaxTileRows);
  const std::size_t all_rows = element_count(job.scale.shape);
  TileWalker walker(job);
  // Prefetch the next band of rows while this one is computed.
  const std::size_t prefetch_bytes = std::min(byte_size(bits, tile_rows * job.columns), kMaxPrefetchBytes);
  walker.prefetch_beyond(prefetch_bytes);
  std::optional<Multiplier> multiplier;
  if (Multiplier::suits(job)) multiplier.emplace(job, prefetch_bytes);
  const auto divide = [&](const Region& rows) {
    walker.for_each_tile(rows, [&](const Region& tile) { walker.per_row(tile, all_rows); });
  };
  for (std::size_t row = part.rows.begin; row < part.rows.end; row += tile_rows) {
    const Region band{{row, std::min(row + tile_rows, part.rows.end)}, part.columns};
    const std::span maxima(scales + row, band.rows.size());
    std::fill(maxima.begin(), maxima.end(), 0.0F);
    walker.for_each_tile(band, [&](const Region& tile) {
      const std::size_t first = byte_size(bits, row * job.columns + tile.columns.begin);
      simd.update_maxima(job.x.dtype, static_cast<const std::byte*>(job.x.data) + first, maxima.size(),
                         tile.columns.size(), job.columns, maxima.data());
    });
    if (multiplier) multiplier->find_factors(band.rows, maxima);
    for (float& maximum : maxima) maximum *= inverse;
    if (multiplier) {
      multiplier->compute(band, divide);
    } else {
      divide(band);
    }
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
