#include "oracle/reductions.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "oracle/fast.h"
#include "oracle/vectorized.h"

namespace quantfuzz::oracle {
namespace {

using Values = std::array<double, fast::kStripSize>;

// Reads the operand of a reduction, tile by tile.
class TileSource : public ValueSource {
 public:
  TileSource(const Call& call, const Recipe& recipe, const TensorSpec& spec, const Outputs& returned,
             Tier tier)
      : tier_(tier),
        tiles_(call, tiling_of(call, spec)),
        source_(value_source(call, recipe, *spec.stage->operands[0].spec, returned, tier)) {}

 protected:
  struct Part {
    Values values;
    Values low;  // These two only if the operand is a range.
    Values high;
  };

  // Calls visit(part, count) on each strip of the tile. Returns whether any element is unspecified.
  template <class Visit>
  bool read(std::int64_t tile, const Visit& visit) {
    bool unspecified = false;
    const auto read_run = [&](std::int64_t first, std::int64_t length) {
      Part part;
      std::array<bool, fast::kStripSize> open{};
      const Loaded out = source_->is_range()
                             ? Loaded{part.values.data(), open.data(), part.low.data(), part.high.data()}
                             : Loaded{part.values.data(), open.data()};
      for (std::int64_t done = 0; done < length; done += fast::kStripSize) {
        const auto count = static_cast<int>(std::min<std::int64_t>(fast::kStripSize, length - done));
        source_->load(first + done, count, tier_, out);
        visit(part, count);
      }
      unspecified |= std::count(open.begin(), open.begin() + std::min(length, std::ssize(open)), true) > 0;
    };
    tiles_.for_each_part(tile, std::ref(read_run));
    return unspecified;
  }
  [[nodiscard]] bool reads_range() const { return source_->is_range(); }

 private:
  Tier tier_;
  TileIndexer tiles_;
  std::unique_ptr<ValueSource> source_;
};

// Turns a double's bits into an integer that has the same order, and back. A compiler vectorizes a maximum of
// integers, but not one of doubles.
std::int64_t in_order(std::int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }

// The extreme of the values so far.
class Extreme {
 public:
  explicit Extreme(Reduce::Kind kind) : kind_(kind), sign_(kind == Reduce::kMin ? -1 : 1) {}

  void add(const Values& values, int count) {
    // A minimum is the maximum of the negated values.
    const double largest =
        vectorized([count, in = values.data(), sign = sign_, amax = kind_ >= Reduce::kAmax] {
          std::int64_t most = in_order(std::bit_cast<std::int64_t>(-kInfinity));
          for (int i = 0; i < count; ++i) {
            const double value = amax ? std::fabs(in[i]) : sign * in[i];
            most =
                std::max(most, in_order(std::bit_cast<std::int64_t>(std::isnan(value) ? -kInfinity : value)));
          }
          return std::bit_cast<double>(in_order(most));
        });
    largest_ = std::max(largest_, largest);
    if (kind_ == Reduce::kPeak && largest_ > std::fabs(peak_))
      peak_ = *std::ranges::find(values, largest_, [](double v) { return std::fabs(v); });
    nans_ += count_each(count, [in = values.data()](int i) { return std::isnan(in[i]); });
    elements_ += count;
  }

  [[nodiscard]] bool has_nan() const { return nans_ > 0; }
  // Leaves out the NaNs.
  [[nodiscard]] double value() const {
    if (kind_ == Reduce::kPeak) return peak_;
    return nans_ == elements_ || largest_ == 0 ? 0 : sign_ * largest_;
  }

 private:
  Reduce::Kind kind_;
  double sign_;
  double largest_ = -kInfinity;
  double peak_ = 0;
  std::int64_t nans_ = 0;
  std::int64_t elements_ = 0;
};

class ExtremeSource : public TileSource {
 public:
  ExtremeSource(const Call& call, const Recipe& recipe, const TensorSpec& spec, const Outputs& returned,
                Tier tier)
      : TileSource(call, recipe, spec, returned, tier),
        kind_(std::get<Reduce>(spec.stage->step).kind),
        keeps_nan_(recipe.amax_nan != Recipe::AmaxNan::ignore),
        nan_is_unspecified_(std::get<Reduce>(spec.stage->step).obeys_tiles &&
                            recipe.tiles != Recipe::Tiles::any),
        sign_matters_(kind_ == Reduce::kPeak && recipe.peak_code == Recipe::PeakCode::lowest) {}

  void load(std::int64_t begin, int count, Tier /*decoding*/, const Loaded& out) override {
    for (int i = 0; i < count; ++i) reduce(begin + i, out.from(i));
  }
  [[nodiscard]] bool is_range() const override { return reads_range(); }

 private:
  // The maximum and the minimum of a tile, if each element is at the same end of its range.
  struct Ends {
    Extreme max{Reduce::kMax};
    Extreme min{Reduce::kMin};

    void add(const Values& values, int count) {
      max.add(values, count);
      min.add(values, count);
    }
  };

  void reduce(std::int64_t tile, const Loaded& out) {
    Extreme nominal(kind_);
    Ends low;
    Ends high;
    *out.unspecified |= read(tile, [&](const Part& part, int count) {
      nominal.add(part.values, count);
      if (!is_range()) return;
      low.add(part.low, count);
      high.add(part.high, count);
    });
    *out.unspecified |= nan_is_unspecified_ && nominal.has_nan();
    *out.values = keeps_nan_ && nominal.has_nan() ? kNan : nominal.value();
    if (!is_range()) return;
    std::tie(*out.low, *out.high) = range_of(*out.values, low, high);
    // Two elements of opposite signs may each be the peak.
    if (sign_matters_ && *out.low != *out.high)
      *out.unspecified |= *out.values > 0 ? -low.min.value() >= *out.low : -high.max.value() <= *out.high;
  }

  [[nodiscard]] std::pair<double, double> range_of(double nominal, const Ends& low, const Ends& high) const {
    if (std::isnan(nominal)) return {nominal, nominal};
    if (kind_ == Reduce::kMin) return {low.min.value(), high.min.value()};
    if (kind_ == Reduce::kMax) return {low.max.value(), high.max.value()};
    const double least = std::max({0.0, low.max.value(), -high.min.value()});
    const double most = std::max({0.0, high.max.value(), -low.min.value()});
    return nominal < 0 ? std::pair(-most, -least) : std::pair(least, most);
  }

  Reduce::Kind kind_;
  bool keeps_nan_;
  bool nan_is_unspecified_;
  bool sign_matters_;
};

// The mean of the squares. docs/fused-operators.md proves the bound.
class MeanSquareSource : public TileSource {
 public:
  MeanSquareSource(const Call& call, const Recipe& recipe, const TensorSpec& spec, const Outputs& returned,
                   Tier tier)
      : TileSource(call, recipe, spec, returned, tier),
        in_float64_(recipe.sum_order == Recipe::SumOrder::float64),
        flushes_(recipe.flush != Recipe::Flush::none) {}

  void load(std::int64_t begin, int count, Tier /*decoding*/, const Loaded& out) override {
    for (int i = 0; i < count; ++i) reduce(begin + i, out.from(i));
  }
  [[nodiscard]] bool is_range() const override { return true; }

 private:
  void reduce(std::int64_t tile, const Loaded& out) {
    double sum = 0;
    double terms = 0;  // A zero adds no error.
    double elements = 0;
    *out.unspecified |= read(tile, [&](const Part& part, int count) {
      for (const double value : std::span(part.values).first(count)) {
        sum += value * value;
        terms += value != 0 ? 1 : 0;
      }
      elements += count;
    });
    const double mean = sum / std::max(elements, 1.0);
    *out.low = *out.high = *out.values = static_cast<float>(mean);
    if (terms == 0 || !std::isfinite(sum)) return;

    // The second part covers the sum in double above, and a kernel's.
    const double error = std::expm1((in_float64_ ? 3 : terms + 2) * 0x1p-24 + (terms + 4) * 0x1p-51);
    const double underflow = (terms + 2) * 0x1p-149 + (flushes_ ? 2 * 0x1p-126 : 0);
    // Rounding is monotonic, so a float32 within the bound is within the rounded bound.
    *out.low = static_cast<float>(std::max(mean * (1 - error) - underflow, 0.0));
    *out.high = static_cast<float>(mean * (1 + error) + underflow);
    // Whether the sum overflows depends on the kernel's accumulator.
    *out.unspecified |= sum * (1 + error) > std::numeric_limits<float>::max();
  }

  bool in_float64_;
  bool flushes_;
};

}  // namespace

std::unique_ptr<ValueSource> reduction_source(const Call& call, const Recipe& recipe, const TensorSpec& spec,
                                              const Outputs& returned, Tier tier) {
  if (std::get<Reduce>(spec.stage->step).kind == Reduce::kMeanSquare)
    return std::make_unique<MeanSquareSource>(call, recipe, spec, returned, tier);
  return std::make_unique<ExtremeSource>(call, recipe, spec, returned, tier);
}

}  // namespace quantfuzz::oracle
