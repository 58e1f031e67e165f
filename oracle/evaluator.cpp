#include "oracle/evaluator.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "oracle/basics.h"

namespace quantfuzz::oracle {

Evaluator::Evaluator(const Call& call, const Recipe& recipe, const TensorSpec& result,
                     const Outputs& returned, Tier tier)
    : call_(call), tier_(tier), reference_(Reference::make(call, recipe, result)), count_(call.x().count()) {
  if (result.tiling != per_element) {
    const Tiling tiling = tiling_of(call, result);
    count_ = element_count(tiling.shape(call));
    tiles_.emplace(call, tiling);
  }
  alternative_codes_.resize(reference_.alternatives.size());
  strip_.operand_count = kOffset + 1;
  operands_.reserve(result.stage->operands.size());
  for (const auto& [spec, place] : result.stage->operands) {
    strip_.operand_count = std::max(strip_.operand_count, place + 1);
    if (!dtype_of(call, *spec)) continue;
    Operand& operand =
        operands_.emplace_back(Operand{place, value_source(call, recipe, *spec, returned, tier)});
    if (spec->tiling != result.tiling) operand.tiles.emplace(call, tiling_of(call, *spec));
  }
  if (std::ranges::any_of(reference_.formula.steps, &Step::is_bounded) ||
      std::ranges::any_of(operands_, [](const Operand& each) { return each.source->is_range(); })) {
    ranges_ = std::make_unique_for_overwrite<RangeStrip>();
    code_ranges_.resize(reference_.alternatives.size() + 1);
  }
}

TileRun Evaluator::run_at(const Operand& operand, std::int64_t index) const {
  if (!operand.tiles) return {index, count_ - index, true};
  if (!tiles_) return operand.tiles->run_at(index);
  return {operand.tiles->tile_of(tiles_->first_element(index)), 1, false};
}

// Each load has a fixed cost, so runs whose tiles lie close together share one. Short rows have many runs.
void Evaluator::load_operand(const Operand& operand, std::int64_t begin, int count, Tier decoding,
                             const Loaded& out) const {
  std::array<TileRun, kStripSize> runs;
  std::array<std::array<double, kStripSize>, 3> values;
  std::array<bool, kStripSize> unspecified;
  const Loaded tiles{values[0].data(), unspecified.data(), out.low != nullptr ? values[1].data() : nullptr,
                     out.low != nullptr ? values[2].data() : nullptr};
  for (int at = 0; at < count;) {
    std::size_t taken = 0;
    std::int64_t first = INT64_MAX;
    std::int64_t end = 0;
    for (std::int64_t next = at; next < count;) {
      TileRun run = run_at(operand, begin + next);
      run.length = std::min(run.length, count - next);
      const std::int64_t run_end = run.first_tile + (run.advances ? run.length : 1);
      if (taken > 0 && (run.first_tile > end || run_end < first ||
                        std::max(end, run_end) - std::min(first, run.first_tile) > kStripSize))
        break;
      first = std::min(first, run.first_tile);
      end = std::max(end, run_end);
      next += run.length;
      runs[taken++] = run;
    }
    const auto size = static_cast<int>(end - first);
    if (taken == 1 && runs[0].advances) {
      operand.source->load(first, size, decoding, out.from(at));
      at += size;
      continue;
    }
    std::fill_n(unspecified.begin(), size, false);
    operand.source->load(first, size, decoding, tiles);
    const bool has_unspecified = contains(std::span(unspecified).first(size), true);
    for (const TileRun& run : std::span(runs).first(taken)) {
      const std::int64_t from = run.first_tile - first;
      const auto spread = [&](const double* source, double* target) {
        run.advances ? std::copy_n(source + from, run.length, target + at)
                     : std::fill_n(target + at, run.length, source[from]);
      };
      spread(tiles.values, out.values);
      if (out.low != nullptr) {
        spread(tiles.low, out.low);
        spread(tiles.high, out.high);
      }
      for (int i = 0; has_unspecified && i < run.length; ++i)
        out.unspecified[at + i] |= unspecified[from + (run.advances ? i : 0)];
      at += static_cast<int>(run.length);
    }
  }
}

void Evaluator::load_operands(std::int64_t begin, int count, Tier decoding, bool* unspecified) {
  for (int place = 0; place < strip_.operand_count; ++place) {
    if (find_by(operands_, place, &Operand::place) == nullptr)
      std::fill_n(strip_.registers[place].data(), count, 0);
  }
  std::fill_n(unspecified, count, false);
  for (const Operand& operand : operands_) {
    Loaded out{strip_.registers[operand.place].data(), unspecified};
    if (ranges_ && operand.source->is_range()) std::tie(out.low, out.high) = ranges_->operand(operand.place);
    load_operand(operand, begin, count, decoding, out);
  }
}

Operands Evaluator::operands(std::int64_t index) {
  bool unspecified = false;
  load_operands(index, 1, Tier::exact, &unspecified);
  return strip_.operands(0);
}

std::int64_t Evaluator::operand_index(Register place, std::int64_t index) const {
  for (const Operand& operand : operands_) {
    if (operand.place == place) return run_at(operand, index).first_tile;
  }
  return -1;
}

void Evaluator::evaluate_exact(int count, Answers& answers) {
  const Formula& formula = reference_.formula;
  const Register unrounded = formula.rounded_early.value_or(formula.result);
  for (int i = 0; i < count; ++i) {
    const Operands operands = strip_.operands(i);
    const Trace trace = reference_.evaluate_exactly(operands);
    answers.codes[i] = trace.code;
    answers.unspecified[i] |= trace.unspecified;
    answers.open[i] = trace.open;
    for (std::size_t k = 0; k < alternative_codes_.size(); ++k)
      alternative_codes_[k][i] =
          trace.open ? evaluate_exactly(reference_.alternatives[k], operands).code : trace.code;
    strip_.registers[formula.result][i] = trace.value;
    strip_.registers[unrounded][i] = trace.registers[unrounded];
  }
}

void Evaluator::evaluate_fast(int count, Answers& answers) {
  const Formula& formula = reference_.formula;
  // The alternatives go first, so that the strip is left with the registers of the formula itself.
  for (std::size_t k = 0; k < alternative_codes_.size(); ++k)
    fast::evaluate(reference_.alternatives[k], strip_, count, alternative_codes_[k].data(),
                   answers.unspecified.data());
  fast::evaluate(formula, strip_, count, answers.codes.data(), answers.unspecified.data());
  std::fill_n(answers.open.begin(), count, false);
  for (const auto& codes : alternative_codes_) {
    for (int i = 0; i < count; ++i)
      answers.open[i] |= !same_value(formula.cast.dtype, codes[i], answers.codes[i]);
  }
}

void Evaluator::evaluate_ranges(int count, Answers& answers) {
  const auto size = static_cast<std::size_t>(count);
  for (std::size_t k = 0; k < code_ranges_.size(); ++k) {
    const Formula& formula = k + 1 < code_ranges_.size() ? reference_.alternatives[k] : reference_.formula;
    auto& [low, high] = code_ranges_[k];
    // The strip must hold this formula's registers, and the exact tier keeps only the result.
    if (tier_ == Tier::exact || code_ranges_.size() > 1)
      fast::evaluate(formula, strip_, count, low.data(), answers.unspecified.data());
    ranges_->evaluate(formula, reference_.quotient_ulps, tier_, strip_, count, answers.unspecified.data());
    fast::encode({ranges_->low(), size}, formula.cast, low.data());
    fast::encode({ranges_->high(), size}, formula.cast, high.data());
    for (int i = 0; i < count; ++i)
      answers.open[i] |= low[i] != high[i] && !same_value(formula.cast.dtype, low[i], high[i]);
  }
}

bool Evaluator::is_alternative(int i, std::uint32_t code) const {
  const DType dtype = reference_.formula.cast.dtype;
  const auto holds_it = [&](const CodeRange& range) {
    if (same_value(dtype, range.low[i], code) || same_value(dtype, range.high[i], code)) return true;
    const double value = decode(dtype, code);
    const double low = decode(dtype, range.low[i]);
    const double high = decode(dtype, range.high[i]);
    // A NaN at one end is a cast that overflowed there.
    return !std::isnan(value) && !(std::isnan(low) && std::isnan(high)) &&
           (std::isnan(low) || precedes(low, value)) && (std::isnan(high) || precedes(value, high));
  };
  return std::ranges::any_of(code_ranges_, holds_it) ||
         std::ranges::any_of(alternative_codes_,
                             [&](const auto& codes) { return same_value(dtype, codes[i], code); });
}

bool Evaluator::admits(std::int64_t index, std::uint32_t code) {
  Answers answers;
  evaluate(index, 1, answers);
  return answers.unspecified[0] || same_value(reference_.formula.cast.dtype, answers.codes[0], code) ||
         is_alternative(0, code) || reference_.tolerates(strip_.operands(0), code);
}

void Evaluator::evaluate(std::int64_t begin, int count, Answers& answers) {
  const Formula& formula = reference_.formula;
  answers.values = strip_.registers[formula.result].data();
  if (tier_ == Tier::exact) {
    load_operands(begin, count, tier_, answers.unspecified.data());
    evaluate_exact(count, answers);
    return evaluate_ranges(count, answers);
  }

  // The exact tier spot-checks one element of each strip. The position is a hash of the strip's end, so that
  // a periodic tensor is not always checked at the same value.
  const auto sample =
      static_cast<int>((static_cast<std::uint64_t>(begin + count) * 0x9E3779B97F4A7C15 >> 40) % count);
  const Operands sampled = operands(begin + sample);
  const Trace exact = reference_.evaluate_exactly(sampled);
  load_operands(begin, count, tier_, answers.unspecified.data());
  const bool unspecified = exact.unspecified || answers.unspecified[sample];
  evaluate_fast(count, answers);
  if (!same_value(formula.cast.dtype, exact.code, answers.codes[sample]) ||
      unspecified != answers.unspecified[sample] || exact.open != answers.open[sample]) {
    throw std::logic_error(
        fmt::format("a bug in quantfuzz: the oracle's tiers disagree on {} to {}, operands {}",
                    call_.op->name, name(formula.cast.dtype), sampled));
  }
  evaluate_ranges(count, answers);
}

Outputs expected_outputs(const Call& call, const Recipe& recipe, Tier tier) {
  Outputs outputs;
  for (const Stage& stage : call.op->stages) {
    const auto type = result_type(call, stage.result);
    if (stage.result.role != TensorSpec::kOutput || !type) continue;
    Evaluator evaluator(call, recipe, stage.result, outputs, tier);
    auto bytes = std::make_shared<std::byte[]>(byte_size(type->dtype, evaluator.count()));
    Evaluator::Answers answers;
    Bits strip;
    for (std::int64_t begin = 0; begin < evaluator.count(); begin += Evaluator::kStripSize) {
      const int count = evaluator.strip_length(begin);
      evaluator.evaluate(begin, count, answers);
      strip.resize(count);
      for (int i = 0; i < count; ++i) strip[stored_index(recipe, type->dtype, i, count)] = answers.codes[i];
      Tensor::from_bits(type->dtype, {count}, strip).copy_to(bytes.get() + byte_size(type->dtype, begin));
    }
    outputs[stage.result] = Tensor::from_bytes(type->dtype, type->shape, {bytes, bytes.get()});
  }
  return outputs;
}

}  // namespace quantfuzz::oracle
