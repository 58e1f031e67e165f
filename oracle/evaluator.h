// The oracle's answer for one output of a call, a strip at a time, in constant memory.
#pragma once

#include <array>
#include <optional>

#include "oracle/fast.h"
#include "oracle/reference.h"

namespace quantfuzz::oracle {

enum class Tier : std::uint8_t {
  exact,  // Boost arithmetic on every element.
  fast,   // Hardware arithmetic, with one element of every strip checked against Boost.
};

class Evaluator {
 public:
  static constexpr int kStripSize = fast::kStripSize;

  struct Answers {
    std::array<std::uint32_t, kStripSize> codes;
    std::array<bool, kStripSize> unspecified;
    const double* values;  // What went into each cast; valid until the next strip.
  };

  // `call` is not refused, and outlives this. Where the scale is an output, y is worked out from
  // `returned_scale` if that is given, so that one wrong scale does not condemn its whole row.
  Evaluator(const Call& call, const Recipe& recipe, Output output, const Tensor* returned_scale = nullptr);

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] const Reference& reference() const { return reference_; }
  // Holds the last strip's operands and what its formula rounds early, until the next call of evaluate() or
  // operands().
  [[nodiscard]] const fast::Strip& strip() const { return strip_; }

  // `count` is at most kStripSize. Throws std::logic_error if the tiers disagree.
  void evaluate(std::int64_t begin, int count, Tier tier, Answers& answers);

  Operands operands(std::int64_t index);
  // Which element of the scale an element of y uses.
  [[nodiscard]] std::int64_t scale_index(std::int64_t index) const;

  // Where an element lies among a tensor's stored elements: int4 pairs trade places if the high nibble is
  // first.
  [[nodiscard]] std::int64_t stored_index(DType dtype, std::int64_t index) const;
  void read_codes(const Tensor& tensor, std::int64_t begin, std::span<std::uint32_t> codes) const;

 private:
  void load_operands(std::int64_t begin, int count);
  void load_parameters(const TileRun& run, int at, int count);
  void load(const Tensor& tensor, std::int64_t begin, int count, double* values) const;
  void visit_row(std::int64_t row);

  fast::DefaultFloatEnvironment environment_;
  const Call& call_;
  Output output_;
  const Tensor* scale_;
  Tiling tiling_;
  Reference reference_;
  std::optional<Reference> own_scale_rule_;
  std::optional<TileIndexer> indexer_;
  std::int64_t count_;
  bool high_nibble_first_;
  bool amax_ignores_nan_;
  Tier tier_ = Tier::exact;
  struct {
    std::int64_t index = -1;
    double amax = 0;
    double scale = 0;
  } row_;  // The token that was last looked at.
  fast::Strip strip_;
};

// Whole outputs, for a call that is not refused. Unspecified elements get the value of the first reading.
Outputs expected_outputs(const Call& call, const Recipe& recipe, Tier tier = Tier::exact);

}  // namespace quantfuzz::oracle
