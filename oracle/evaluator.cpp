#include "oracle/evaluator.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace quantfuzz::oracle {

Evaluator::Evaluator(const Call& call, const Recipe& recipe, Output output, const Tensor* returned_scale)
    : call_(call),
      output_(output),
      scale_(call.inputs[Input::scale] ? &*call.inputs[Input::scale] : returned_scale),
      tiling_(tiling_of(call)),
      reference_(Reference::make(call, recipe, output)),
      count_(output == Output::y ? call.x().count() : call.x().count() / call.x().shape().back()),
      high_nibble_first_(recipe.nibbles == Recipe::Nibbles::high_first),
      amax_ignores_nan_(recipe.amax_nan == Recipe::AmaxNan::ignore) {
  if (output == Output::y && count_ > 0) indexer_.emplace(call, tiling_);
  if (output == Output::y && scale_ == nullptr)
    own_scale_rule_ = Reference::make(call, recipe, Output::scale);
}

std::int64_t Evaluator::scale_index(std::int64_t index) const {
  return indexer_ ? indexer_->run_at(index).first_tile : index;
}

std::int64_t Evaluator::stored_index(DType dtype, std::int64_t index) const {
  return high_nibble_first_ && is_packed(dtype) ? index ^ 1 : index;
}

void Evaluator::read_codes(const Tensor& tensor, std::int64_t begin, std::span<std::uint32_t> codes) const {
  if (stored_index(tensor.dtype(), 0) == 0) return tensor.read(begin, codes);
  for (std::uint32_t& code : codes) code = static_cast<std::uint32_t>(tensor.bits(begin++ ^ 1));
}

void Evaluator::load(const Tensor& tensor, std::int64_t begin, int count, double* values) const {
  std::array<std::uint32_t, kStripSize> buffer;
  const std::span codes(buffer.data(), count);
  read_codes(tensor, begin, codes);
  if (tier_ == Tier::fast) return fast::decode(tensor.dtype(), codes, values);
  for (const std::uint32_t code : codes) *values++ = decode(tensor.dtype(), code);
}

void Evaluator::visit_row(std::int64_t row) {
  if (row == row_.index) return;
  // The magnitudes of float32, float16 and bfloat16 are ordered as their bits, with NaN above all.
  const Tensor& x = call_.x();
  const std::int64_t length = x.shape().back();
  const auto magnitude_mask = static_cast<std::uint32_t>(bit_mask(x.dtype()) >> 1);
  const std::uint32_t last_counted =
      amax_ignores_nan_ ? std::get<MiniFloat>(info(x.dtype()).encoding).overflow_code : magnitude_mask;
  std::array<std::uint32_t, kStripSize> buffer;
  std::uint32_t largest = 0;
  for (std::int64_t done = 0; done < length; done += kStripSize) {
    const std::span codes(buffer.data(), std::min<std::int64_t>(kStripSize, length - done));
    x.read(row * length + done, codes);
    for (const std::uint32_t code : codes) {
      const std::uint32_t magnitude = code & magnitude_mask;
      largest = std::max(largest, magnitude <= last_counted ? magnitude : 0);
    }
  }
  row_ = {row, decode(x.dtype(), largest)};
  if (own_scale_rule_) row_.scale = evaluate_exactly(own_scale_rule_->formula, {0, 0, 0, row_.amax}).value;
}

void Evaluator::load_parameters(const TileRun& run, int at, int count) {
  const auto spread = [&](Register target, const Tensor& tensor, std::int64_t first, bool advances) {
    double* values = strip_.registers[target].data() + at;
    load(tensor, first, advances ? count : 1, values);
    if (!advances) std::fill_n(values + 1, count - 1, values[0]);
  };
  if (scale_ != nullptr) spread(kScale, *scale_, run.first_tile, run.advances);
  if (const auto& offset = call_.inputs[Input::offset]) {
    const bool follows = tiling_.offset_follows_scale();
    spread(kOffset, *offset, follows ? run.first_tile : 0, follows && run.advances);
  }
  for (int i = at; tiling_.granularity == Granularity::token && i < at + count; ++i) {
    visit_row(run.first_tile + (run.advances ? i - at : 0));
    strip_.registers[kAmax][i] = row_.amax;
    if (scale_ == nullptr) strip_.registers[kScale][i] = row_.scale;
  }
}

void Evaluator::load_operands(std::int64_t begin, int count) {
  for (Register operand = 0; operand < kOperandCount; ++operand)
    std::fill_n(strip_.registers[operand].data(), count, 0);
  if (output_ == Output::scale) {
    for (int i = 0; i < count; ++i) {
      visit_row(begin + i);
      strip_.registers[kAmax][i] = row_.amax;
    }
    return;
  }
  load(call_.x(), begin, count, strip_.registers[kX].data());
  for (int at = 0; at < count;) {
    const TileRun run = indexer_->run_at(begin + at);
    const auto length = static_cast<int>(std::min<std::int64_t>(run.length, count - at));
    load_parameters(run, at, length);
    at += length;
  }
}

Operands Evaluator::operands(std::int64_t index) {
  tier_ = Tier::exact;
  load_operands(index, 1);
  return strip_.operands(0);
}

void Evaluator::evaluate(std::int64_t begin, int count, Tier tier, Answers& answers) {
  // The sample is decoded exactly too. Its place moves, so that a periodic tensor is not met at one value
  // only.
  const auto sample =
      static_cast<int>((static_cast<std::uint64_t>(begin + count) * 0x9E3779B97F4A7C15 >> 40) % count);
  const Operands sampled = operands(begin + sample);
  tier_ = tier;
  load_operands(begin, count);
  double* values = strip_.registers[reference_.formula.result].data();
  answers.values = values;
  const Register unrounded = reference_.formula.rounded_early.value_or(reference_.formula.result);
  if (tier == Tier::exact) {
    for (int i = 0; i < count; ++i) {
      const Trace trace = reference_.evaluate_exactly(strip_.operands(i));
      answers.codes[i] = trace.code;
      answers.unspecified[i] = trace.unspecified;
      values[i] = trace.value;
      strip_.registers[unrounded][i] = trace.registers[unrounded];
    }
    return;
  }

  const DType dtype = reference_.formula.cast.dtype;
  std::fill_n(answers.unspecified.data(), count, false);
  fast::evaluate(reference_.formula, strip_, count, answers.codes.data(), answers.unspecified.data());
  if (!reference_.alternatives.empty()) {
    const auto first_values = strip_.registers[reference_.formula.result];
    const auto first_unrounded = strip_.registers[unrounded];
    std::array<std::uint32_t, kStripSize> codes;
    for (const Formula& alternative : reference_.alternatives) {
      fast::evaluate(alternative, strip_, count, codes.data(), answers.unspecified.data());
      for (int i = 0; i < count; ++i)
        answers.unspecified[i] |= !same_value(dtype, codes[i], answers.codes[i]);
    }
    strip_.registers[reference_.formula.result] = first_values;
    strip_.registers[unrounded] = first_unrounded;
  }
  const Trace exact = reference_.evaluate_exactly(sampled);
  if (!same_value(dtype, exact.code, answers.codes[sample]) ||
      exact.unspecified != answers.unspecified[sample]) {
    throw std::logic_error(
        fmt::format("a bug in quantfuzz: the oracle's tiers disagree on {} to {}, operands {}",
                    call_.op->name, name(dtype), sampled));
  }
}

Outputs expected_outputs(const Call& call, const Recipe& recipe, Tier tier) {
  Outputs outputs;
  for (const Output output : kOutputs) {
    const auto spec = output_spec(call, output);
    if (!spec) continue;
    Evaluator evaluator(call, recipe, output);
    auto bytes = std::make_shared<std::byte[]>(byte_size(spec->dtype, evaluator.count()));
    Evaluator::Answers answers;
    Bits strip;
    for (std::int64_t begin = 0; begin < evaluator.count(); begin += Evaluator::kStripSize) {
      const auto count =
          static_cast<int>(std::min<std::int64_t>(Evaluator::kStripSize, evaluator.count() - begin));
      evaluator.evaluate(begin, count, tier, answers);
      strip.resize(count);
      for (int i = 0; i < count; ++i) strip[evaluator.stored_index(spec->dtype, i)] = answers.codes[i];
      Tensor::from_bits(spec->dtype, {count}, strip).copy_to(bytes.get() + byte_size(spec->dtype, begin));
    }
    outputs[output] = Tensor::from_bytes(spec->dtype, spec->shape, {bytes, bytes.get()});
  }
  return outputs;
}

}  // namespace quantfuzz::oracle
