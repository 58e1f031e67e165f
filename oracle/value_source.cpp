#include "oracle/value_source.h"

#include <algorithm>
#include <bit>

#include "oracle/evaluator.h"
#include "oracle/reductions.h"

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

  void load(std::int64_t begin, int count, Tier decoding, const Loaded& out) override {
    std::array<std::uint32_t, fast::kStripSize> buffer;
    const std::span codes(buffer.data(), count);
    swapped_ ? read_swapped(tensor_, begin, codes) : tensor_.read(begin, codes);
    decode_by(decoding, tensor_.dtype(), codes, out.values);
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

  void load(std::int64_t begin, int count, Tier /*decoding*/, const Loaded& out) override {
    Evaluator::Answers answers;
    evaluator_.evaluate(begin, count, answers);
    const DType dtype = evaluator_.reference().formula.cast.dtype;
    decode_by(tier_, dtype, std::span(answers.codes).first(count), out.values);
    // No tensor shows which of several right values the kernel had here, so only a range can pass them on.
    for (int i = 0; i < count; ++i)
      out.unspecified[i] |= answers.unspecified[i] || (answers.open[i] && !is_range());
    if (!is_range()) return;
    decode_by(tier_, dtype, std::span(evaluator_.code_range().low).first(count), out.low);
    decode_by(tier_, dtype, std::span(evaluator_.code_range().high).first(count), out.high);
  }
  [[nodiscard]] bool is_range() const override { return evaluator_.has_ranges(); }

 private:
  Evaluator evaluator_;
  Tier tier_;
};

// Caches the values of recent tiles, so that a tile of many rows is not reduced again for each row.
class CachedSource : public ValueSource {
 public:
  CachedSource(std::unique_ptr<ValueSource> source, std::int64_t tiles)
      : source_(std::move(source)),
        entries_(std::bit_ceil<std::size_t>(std::min<std::int64_t>(tiles, 1 << 16))) {}

  void load(std::int64_t begin, int count, Tier decoding, const Loaded& out) override {
    for (int i = 0; i < count; ++i) {
      const std::int64_t tile = begin + i;
      Entry& entry = entries_[tile & (entries_.size() - 1)];
      if (entry.tile != tile) {
        entry = {tile};
        source_->load(tile, 1, decoding, {&entry.value, &entry.unspecified, &entry.low, &entry.high});
      }
      out.values[i] = entry.value;
      out.unspecified[i] |= entry.unspecified;
      if (out.low != nullptr) std::tie(out.low[i], out.high[i]) = std::pair(entry.low, entry.high);
    }
  }
  [[nodiscard]] bool is_range() const override { return source_->is_range(); }

 private:
  struct Entry {
    std::int64_t tile = -1;
    double value = 0;
    double low = 0;
    double high = 0;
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
    source = reduction_source(call, recipe, spec, returned, tier);
  }
  if (spec.tiling == per_element) return source;
  return std::make_unique<CachedSource>(std::move(source), element_count(result_type(call, spec)->shape));
}

void read_codes(const Recipe& recipe, const Tensor& tensor, std::int64_t begin,
                std::span<std::uint32_t> codes) {
  swaps_nibbles(recipe, tensor.dtype()) ? read_swapped(tensor, begin, codes) : tensor.read(begin, codes);
}

}  // namespace quantfuzz::oracle
