// Computes the oracle's answer for one result of a call, one strip (up to kStripSize elements) at a time.
#pragma once

#include <memory>

#include "oracle/ranges.h"
#include "oracle/reference.h"

namespace quantfuzz::oracle {

class Evaluator {
 public:
  static constexpr int kStripSize = fast::kStripSize;

  struct Answers {
    std::array<std::uint32_t, kStripSize> codes;
    std::array<bool, kStripSize> unspecified;
    std::array<bool, kStripSize> open;  // Another code is right too. See is_alternative().
    const double* values;               // What went into each cast; valid until the next strip.
  };

  // The codes of the least and of the greatest value that is right.
  struct CodeRange {
    std::array<std::uint32_t, kStripSize> low;
    std::array<std::uint32_t, kStripSize> high;
  };

  // Requires that `result` comes from a Map stage, that `call` passes validate(), and that the tensors of
  // `call` and `returned` outlive the Evaluator. An earlier output is read from `returned` if it is there, so
  // that one wrong scale does not make its whole tile wrong, and is otherwise computed.
  Evaluator(const Call& call, const Recipe& recipe, const TensorSpec& result, const Outputs& returned = {},
            Tier tier = Tier::exact);

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] int strip_length(std::int64_t begin) const {
    return static_cast<int>(std::min<std::int64_t>(kStripSize, count_ - begin));
  }
  [[nodiscard]] const Reference& reference() const { return reference_; }
  // The last strip's operands and its Formula::rounded_early values. Valid until the next call of evaluate()
  // or operands().
  [[nodiscard]] const fast::Strip& strip() const { return strip_; }

  // Whether the result depends on a bounded step. `codes` then holds the nominal answers.
  [[nodiscard]] bool has_ranges() const { return ranges_ != nullptr; }
  // Of the last strip, for Reference::formula. Requires has_ranges().
  [[nodiscard]] const CodeRange& code_range() const { return code_ranges_.back(); }

  // `count` is at most kStripSize. Throws std::logic_error if the tiers disagree.
  void evaluate(std::int64_t begin, int count, Answers& answers);
  // Whether an alternative of the reference, or a range, has this code for element `i` of the last strip.
  [[nodiscard]] bool is_alternative(int i, std::uint32_t code) const;
  // Whether the code is right for that element, or the element is unspecified.
  bool admits(std::int64_t index, std::uint32_t code);
  Operands operands(std::int64_t index);
  // Which element of the operand in that register goes into element `index`. -1 if there is no such operand.
  [[nodiscard]] std::int64_t operand_index(Register place, std::int64_t index) const;

 private:
  struct Operand {
    Register place;
    std::unique_ptr<ValueSource> source;
    std::optional<TileIndexer> tiles;  // Absent if it is tiled as the result is.
  };

  [[nodiscard]] TileRun run_at(const Operand& operand, std::int64_t index) const;
  void load_operand(const Operand& operand, std::int64_t begin, int count, Tier decoding,
                    const Loaded& out) const;
  void load_operands(std::int64_t begin, int count, Tier decoding, bool* unspecified);
  void evaluate_exact(int count, Answers& answers);
  void evaluate_fast(int count, Answers& answers);
  void evaluate_ranges(int count, Answers& answers);

  fast::DefaultFloatEnvironment environment_;
  const Call& call_;
  Tier tier_;
  Reference reference_;
  std::int64_t count_;
  std::optional<TileIndexer> tiles_;  // Absent if the result has x's shape.
  std::vector<Operand> operands_;
  fast::Strip strip_;
  std::vector<std::array<std::uint32_t, kStripSize>> alternative_codes_;  // Of the last strip.
  std::unique_ptr<RangeStrip> ranges_;
  std::vector<CodeRange> code_ranges_;  // Of the last strip: for each alternative, then for the formula.
};

// The whole outputs of a call that passes validate(). Every element gets Reference::formula's code.
Outputs expected_outputs(const Call& call, const Recipe& recipe, Tier tier = Tier::exact);

}  // namespace quantfuzz::oracle
