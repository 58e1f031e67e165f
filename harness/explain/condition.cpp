#include "harness/explain/condition.h"

#include <fmt/format.h>

#include <map>
#include <numeric>
#include <set>

#include "harness/case/edit.h"
#include "harness/case/spelling.h"
#include "harness/generate/values.h"
#include "harness/judge/diagnosis.h"

namespace quantfuzz::harness {
namespace {

constexpr std::int64_t kMaxShrunkElements = 1 << 17;
constexpr std::int64_t kMaxTriedElements = 1 << 20;
// A shorter limit more often means that the fault needs a few different values.
constexpr std::int64_t kMinLimit = 7;

std::string grouped(std::int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

// A fault that shows at lengths above `limit`, and if there is a modulus, only with that remainder.
struct Rule {
  static constexpr std::int64_t kAnyButZero = -1;
  std::int64_t limit = 0;
  std::int64_t modulus = 1;
  std::int64_t remainder = 0;

  [[nodiscard]] bool fails(std::int64_t length) const {
    return length > limit &&
           (remainder == kAnyButZero ? length % modulus != 0 : length % modulus == remainder);
  }
};

struct Result {
  bool fails = false;
  std::optional<std::int64_t> first_wrong;  // Of y.
};

class Prober {
 public:
  Prober(const Finding& finding, Judge& judge) : finding_(finding), judge_(judge), base_(finding.input) {
    const auto& mismatch = finding.failure.mismatch;
    if (mismatch && mismatch->output->is_y() && (!base_.op->computes_scale() || base_.x().count() <= 2)) {
      base_ = all_like(base_, finding.recipe, *mismatch);
      keeps_values_ = true;
      keeps_values_ = fails_at(base_.x().shape()).value_or(false);
    }
  }

  std::string condition() {
    // With new values, a fault of one element shows by chance, and more often in a long row.
    if (!keeps_values_ && finding_.failure.is_wrong_value() && base_.x().count() <= 2) return "";
    if (!fails_at(base_.x().shape()).value_or(false)) return "";
    use_one_row();
    const Shape shape = base_.x().shape();
    if (const auto rule = rule_along(shape.size() - 1)) return words_for_columns(*rule);
    if (shape.size() < 2 || shape[0] < 2 || shape[0] != row_count(shape)) return "";
    const auto rule = rule_along(0);
    if (!rule) return "";
    // The fault may count elements, and not rows.
    Shape wider = shape;
    wider[0] = rule->modulus > 1 ? shape[0] : rule->limit;
    wider.back() *= std::max<std::int64_t>(rule->modulus, 2);
    const std::optional<bool> wider_fails = fails_at(wider);
    return wider_fails == rule->fails(wider[0])
               ? words(*rule, "x has more than {} rows", "the number of rows")
               : "";
  }

 private:
  // The shrinker removes whole rows or columns, so a fault that counts elements may have stopped it at a
  // matrix.
  void use_one_row() {
    Shape row(base_.x().rank(), 1);
    std::int64_t passing = base_.x().shape().back();
    std::int64_t failing = row.back() = base_.x().count();
    if (passing == failing || passing == 1 || !fails_at(row).value_or(false)) return;
    while (failing - passing > 1) {
      row.back() = std::midpoint(passing, failing);
      (fails_at(row).value_or(false) ? failing : passing) = row.back();
    }
    row.back() = failing;
    base_ = *case_of(row);
  }

  [[nodiscard]] std::optional<Case> case_of(const Shape& shape) const {
    Case input = base_;
    const Granularity granularity = granularity_of(input);
    if (shape.size() != input.x().shape().size())
      input.attrs.axis = input.op->has_attribute("axis") ? -1 : input.attrs.axis;
    input.inputs.x() = reshaped(input.x(), shape);
    if (auto& index = input.given(TensorKind::index)) {
      std::vector<std::int64_t> ends = integer_values(*index);
      for (std::int64_t& end : ends)
        end = end == ends.back() ? row_count(shape) : std::min(end, row_count(shape));
      index = index->with_repeated_bits(Bits(ends.begin(), ends.end()));
    }
    const auto offset = input.given(TensorKind::offset);
    fit_parameters(input, granularity);
    // Some operators have one offset for all their scales.
    if (offset && validate(input)) input.given(TensorKind::offset) = offset;
    return element_count(shape) > kMaxTriedElements || validate(input) ? std::nullopt : std::optional(input);
  }

  void draw_values(Case& input, int draw) const {
    Random random(draw);
    const ValueDomain domain{finding_.recipe, DataRange::ordinary, judge_.subject().supports.zero_point()};
    fill_values(input, {Aim::ordinary, ScaleStyle::fine, OffsetStyle::positive, false}, domain, random);
    if (!input.op->computes_scale() || draw > 1) return;
    // A maximum that leaves out part of a row shows only if the peak lies there.
    const ValuePicker picker(input, domain, random);
    Bits bits(input.x().count());
    for (std::uint64_t& each : bits) each = picker.fit_x(random.sign() * (0.1 + random.unit()));
    (draw == 0 ? bits.back() : bits.front()) = picker.fit_x(3);
    input.inputs.x() = input.x().with_repeated_bits(bits);
  }

  // Nothing if the kernel does not take that shape.
  std::optional<Result> result_at(const Shape& shape) {
    std::optional<Case> input = case_of(shape);
    for (int draw = 0; input && draw < (keeps_values_ ? 1 : 3); ++draw) {
      if (!keeps_values_) draw_values(*input, draw);
      const Verdict verdict = judge_.judge(*input, finding_.recipe);
      if (verdict.skipped) return std::nullopt;
      if (verdict.failures.empty()) continue;
      const auto& mismatch = verdict.failures.front().mismatch;
      return Result{true,
                    mismatch && mismatch->output->is_y() ? std::optional(mismatch->index) : std::nullopt};
    }
    return input ? std::optional(Result{}) : std::nullopt;
  }

  std::optional<bool> fails_at(const Shape& shape) {
    const std::optional<Result> result = result_at(shape);
    return result ? std::optional(result->fails) : std::nullopt;
  }

  std::optional<Rule> rule_along(std::size_t axis) {
    const std::int64_t least = base_.x().shape()[axis];
    results_.clear();
    const auto probe = [&](std::int64_t length) {
      Shape shape = base_.x().shape();
      shape[axis] = length;
      if (length < 1 || results_.contains(length)) return;
      if (const auto result = result_at(shape)) results_[length] = *result;
    };
    const auto count_of = [&](bool fails) {
      return std::ranges::count(results_, fails, [](const auto& each) { return each.second.fails; });
    };
    const std::int64_t round = (least + 255) / 256 * 256;
    for (const std::int64_t length : {least, least - 1, least - 2, round, round + 2}) probe(length);
    if (count_of(false) == 0) return std::nullopt;

    std::int64_t limit = 0;
    for (const auto& [length, result] : results_) limit = length < least && !result.fails ? length : limit;
    std::set<std::int64_t> moduli = {least, limit, base_.cores};
    for (std::int64_t power = 2; power <= 256; power *= 2) {
      moduli.insert(power);
      for (const std::int64_t length : {power, power + 2, round + power, round + power + least % power,
                                        round + power - 1, round + 3 * power})
        probe(length);
    }
    for (const std::int64_t length : {least / 2, least + 1, least + 2, least + limit, least + 2 * limit,
                                      2 * limit, 3 * limit, 2 * least, 3 * least, 2 * least + 6})
      probe(length);
    // The shrinker cannot step from one tile's edge to another's, so it may have stopped at a later one.
    for (std::int64_t tiles = 2; tiles <= 16 && least > 256; ++tiles) {
      for (const std::int64_t edge : {limit, least}) {
        if (edge % tiles != 0 || edge == 0) continue;
        moduli.insert(edge / tiles);
        probe(edge / tiles + least - edge);
      }
    }
    if (count_of(true) < 3 || count_of(false) < 3) return std::nullopt;

    std::vector<Rule> rules;
    if (limit >= kMinLimit) rules.push_back({limit});
    for (const std::int64_t above : {std::int64_t{0}, limit}) {
      for (const std::int64_t modulus : moduli) {
        if (modulus > 1)
          rules.insert(rules.end(), {{above, modulus, Rule::kAnyButZero}, {above, modulus, least % modulus}});
      }
    }
    const auto fits = [&](const Rule& rule) {
      return std::ranges::all_of(
          results_, [&](const auto& seen) { return rule.fails(seen.first) == seen.second.fails; });
    };
    // The lengths so far were chosen before the rule, so it must also hold at its own multiples and between
    // them.
    for (const Rule& rule : rules) {
      const std::int64_t step = rule.modulus > 1 ? rule.modulus : rule.limit;
      const std::int64_t first = (least / step + 1) * step;
      for (const std::int64_t steps : {0, 1, 2, 3, 6, 14}) {
        for (const std::int64_t rest : {std::int64_t{0}, least % step, step / 2, step - 2}) {
          if (fits(rule)) probe(first + steps * step + rest);
        }
      }
      if (fits(rule)) return rule;
    }
    return std::nullopt;
  }

  std::string words_for_columns(const Rule& rule) {
    const Shape& shape = base_.x().shape();
    // Several rows tell a fault that counts columns from one that counts elements.
    Shape taller = shape.size() > 1 ? shape : Shape{1, shape.back()};
    taller.back() = rule.modulus > 1 ? shape.back() : rule.limit;
    taller[0] *= rule.modulus > 1 && rule.remainder != 0 ? rule.modulus : 2;
    if (rule.modulus > 1 && rule.remainder == 0) taller.back() /= 2;
    const std::optional<bool> taller_fails = fails_at(taller);
    const bool counts_columns = taller_fails.value_or(rule.fails(taller.back())) == rule.fails(taller.back());
    if (!counts_columns && row_count(shape) > 1) return "";
    const bool only_in_tail =
        rule.remainder == Rule::kAnyButZero && row_count(shape) == 1 &&
        std::ranges::all_of(results_, [&](const auto& seen) {
          const auto& [length, result] = seen;
          return !result.fails || result.first_wrong.value_or(-1) >= length - length % rule.modulus;
        });
    if (only_in_tail) {
      return fmt::format("fails only in the last n mod {} {}{}", rule.modulus,
                         counts_columns ? "columns" : "elements of x",
                         rule.limit > 0 ? ", when n is more than " + grouped(rule.limit) : "");
    }
    return counts_columns ? words(rule, "the row is longer than {}", "the row's length")
                          : words(rule, "x has more than {} elements", "the number of elements");
  }

  static std::string words(const Rule& rule, fmt::format_string<std::string> above, std::string_view length) {
    std::vector<std::string> parts;
    const std::string modulus = grouped(rule.modulus);
    if (rule.limit > 0) parts.push_back(fmt::format(above, grouped(rule.limit)));
    if (rule.modulus > 1 && rule.remainder > 0) {
      parts.push_back(fmt::format("{} is {} more than a multiple of {}", length, rule.remainder, modulus));
    } else if (rule.modulus > 1) {
      parts.push_back(
          fmt::format("{} is {}a multiple of {}", length, rule.remainder == 0 ? "" : "not ", modulus));
    }
    return "fails when " + joined(parts, " and ");
  }

  const Finding& finding_;
  Judge& judge_;
  Case base_;
  bool keeps_values_ = false;  // Every element has the wrong one's operands. Otherwise values are drawn.
  std::map<std::int64_t, Result> results_;  // By length, along the last axis that was probed.
};

}  // namespace

std::string shape_condition(const Finding& finding, Judge& judge) {
  const FailureKind kind = finding.failure.kind;
  const bool may_have_one = finding.failure.is_wrong_value() ||
                            contains(std::array{FailureKind::unwritten, FailureKind::out_of_bounds_read,
                                                FailureKind::out_of_bounds_write, FailureKind::crash},
                                     kind);
  const Tensor& x = finding.input.x();
  // Other lengths move the groups across the tiles, and the rule would be about that.
  if (finding.input.op->computes_scale() && finding.input.given(TensorKind::index)) return "";
  if (!may_have_one || validate(finding.input) || x.rank() == 0 || x.count() == 0 ||
      x.count() > kMaxShrunkElements || !finding.shrink_cut_short.empty())
    return "";
  return Prober(finding, judge).condition();
}

}  // namespace quantfuzz::harness
