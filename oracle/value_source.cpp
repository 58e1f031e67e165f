#include "oracle/value_source.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "oracle/evaluator.h"

namespace quantfuzz::oracle {
namespace {

void read_swapped(const Tensor& tensor, std::int64_t begin, std::span<std::uint32_t> codes) {
  for (std::uint32_t& code : codes)
    code = static_cast<std::uint32_t>(tensor.bits(std::min(begin++ ^ 1, tensor.count() - 1)));
}

void decode_by(Tier tier, DType dtype, std::span<const std::uint32_t> codes, double* values) {
  if (tier == Tier::fast) return fast::decode(dtype, codes, values);
  for (const std::uint32_t code : codes) *values++ = decode(dtype, code);
}

class StoredSource : public ValueSource {
 public:
  StoredSource(const Tensor& tensor, const Recipe& recipe)
      : tensor_(tensor), swapped_(swaps_nibbles(recipe, tensor.dtype())) {}

  void load(std::int64_t begin, int count, Tier decoding, double* values, bool* /*unspecified*/) override {
    std::array<std::uint32_t, fast::kStripSize> buffer;
    const std::span codes(buffer.data(), count);
    swapped_ ? read_swapped(tensor_, begin, codes) : tensor_.read(begin, codes);
    decode_by(decoding, tensor_.dtype(), codes, values);
  }

 private:
  const Tensor& tensor_;
  bool swapped_;
};

class MapSource : public ValueSource {
 public:
  MapSource(const Call& call, const Recipe& recipe, const TensorSpec& spec, const Outputs& returned,
            Tier tier)
      : evaluator_(call, recipe, spec, returned, tier), tier_(tier) {}

  void load(std::int64_t begin, int count, Tier /*decoding*/, double* values, bool* unspecified) override {
    Evaluator::Answers answers;
    evaluator_.evaluate(begin, count, answers);
    decode_by(tier_, evaluator_.reference().formula.cast.dtype, std::span(answers.codes).first(count),
              values);
    // No tensor shows which of several right values the kernel had here.
    for (int i = 0; i < count; ++i) unspecified[i] |= answers.unspecified[i] || answers.open[i];
  }

 private:
  Evaluator evaluator_;
  Tier tier_;
};

class ReduceSource : public ValueSource {
 public:
  ReduceSource(const Call& call, const Recipe& recipe, const TensorSpec& spec, const Outputs& returned,
               Tier tier)
      : kind_(std::get<Reduce>(spec.stage->step).kind),
        keeps_nan_(recipe.amax_nan != Recipe::AmaxNan::ignore),
        nan_is_unspecified_(std::get<Reduce>(spec.stage->step).obeys_tiles &&
                            recipe.tiles != Recipe::Tiles::any),
        tier_(tier),
        tiles_(call, tiling_of(call, spec)),
        source_(value_source(call, recipe, *spec.stage->operands[0].spec, returned, tier)) {}

  void load(std::int64_t begin, int count, Tier /*decoding*/, double* values, bool* unspecified) override {
    for (int i = 0; i < count; ++i) values[i] = reduce(begin + i, unspecified[i]);
  }

 private:
  double reduce(std::int64_t tile, bool& unspecified) {
    // A minimum is the maximum of the negated values.
    const double sign = kind_ == Reduce::kMin ? -1 : 1;
    const auto larger = [sign, amax = kind_ >= Reduce::kAmax](double so_far, double value) {
      return std::max(so_far, amax ? std::fabs(value) : sign * value);
    };
    double largest = -kInfinity;
    double peak = 0;
    std::int64_t nans = 0;
    std::int64_t elements = 0;
    const auto reduce_part = [&](std::int64_t first, std::int64_t length) {
      std::array<double, fast::kStripSize> values;
      std::array<bool, fast::kStripSize> open{};
      for (std::int64_t done = 0; done < length; done += fast::kStripSize) {
        const auto count = static_cast<int>(std::min<std::int64_t>(fast::kStripSize, length - done));
        source_->load(first + done, count, tier_, values.data(), open.data());
        // Four running maxima, so that each step need not wait for the last. Repeats pad the count.
        std::array<double, 4> lanes = {largest, largest, largest, largest};
        std::fill_n(values.begin() + count, -count & 3, values[0]);
        for (int i = 0; i < count; i += 4) {
          for (int lane = 0; lane < 4; ++lane) lanes[lane] = larger(lanes[lane], values[i + lane]);
        }
        largest = std::ranges::max(lanes);
        if (kind_ == Reduce::kPeak && largest > std::fabs(peak))
          peak = *std::ranges::find(values, largest, [](double v) { return std::fabs(v); });
        nans += std::count_if(values.begin(), values.begin() + count, [](double v) { return std::isnan(v); });
      }
      elements += length;
      unspecified |= std::count(open.begin(), open.begin() + std::min(length, std::ssize(open)), true) > 0;
    };
    tiles_.for_each_part(tile, std::ref(reduce_part));
    unspecified |= nan_is_unspecified_ && nans > 0;
    if (keeps_nan_ && nans > 0) return kNan;
    if (kind_ == Reduce::kPeak) return peak;
    return nans == elements || largest == 0 ? 0 : sign * largest;
  }

  Reduce::Kind kind_;
  bool keeps_nan_;
  bool nan_is_unspecified_;
  Tier tier_;
  TileIndexer tiles_;
  std::unique_ptr<ValueSource> source_;
};

// Caches the values of recent tiles, so that a tile of many rows is not reduced again for each row.
class CachedSource : public ValueSource {
 public:
  CachedSource(std::unique_ptr<ValueSource> source, std::int64_t tiles)
      : source_(std::move(source)),
        entries_(std::bit_ceil<std::size_t>(std::min<std::int64_t>(tiles, 1 << 16))) {}

  void load(std::int64_t begin, int count, Tier decoding, double* values, bool* unspecified) override {
    for (std::int64_t tile = begin; tile < begin + count; ++tile) {
      Entry& entry = entries_[tile & (entries_.size() - 1)];
      if (entry.tile != tile) {
        entry = {tile};
        source_->load(tile, 1, decoding, &entry.value, &entry.unspecified);
      }
      *values++ = entry.value;
      *unspecified++ |= entry.unspecified;
    }
  }

 private:
  struct Entry {
    std::int64_t tile = -1;
    double value = 0;
    bool unspecified = false;
  };
  std::unique_ptr<ValueSource> source_;
  std::vector<Entry> entries_;
};

}  // namespace

std::unique_ptr<ValueSource> value_source(const Call& call, const Recipe& recipe, const TensorSpec& spec,
                                          const Outputs& returned, Tier tier) {
  if (spec.role == TensorSpec::kInput) return std::make_unique<StoredSource>(*call.inputs[spec], recipe);
  if (spec.role == TensorSpec::kOutput && returned[spec])
    return std::make_unique<StoredSource>(*returned[spec], recipe);

  std::unique_ptr<ValueSource> source;
  if (std::holds_alternative<Map>(spec.stage->step)) {
    // A stage that would only copy its data, as smoothing does without `smooth`, is skipped.
    const TensorSpec* data = spec.stage->operand_in(kX);
    if (data != nullptr && data->tiling == spec.tiling &&
        formula_of(call, recipe, spec) == Formula{.cast = {*dtype_of(call, *data)}})
      return value_source(call, recipe, *data, returned, tier);
    source = std::make_unique<MapSource>(call, recipe, spec, returned, tier);
  } else {
    source = std::make_unique<ReduceSource>(call, recipe, spec, returned, tier);
  }
  if (spec.tiling == per_element) return source;
  return std::make_unique<CachedSource>(std::move(source), element_count(result_type(call, spec)->shape));
}

void read_codes(const Recipe& recipe, const Tensor& tensor, std::int64_t begin,
                std::span<std::uint32_t> codes) {
  swaps_nibbles(recipe, tensor.dtype()) ? read_swapped(tensor, begin, codes) : tensor.read(begin, codes);
}

}  // namespace quantfuzz::oracle
