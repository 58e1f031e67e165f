#include "harness/sweep/cast_finding.h"

#include <fmt/format.h>

#include "harness/base/interrupt.h"
#include "harness/case/spelling.h"
#include "harness/generate/signature.h"
#include "harness/report/wording.h"

namespace quantfuzz::harness {
namespace {

bool ends_in(const Call& call, const Recipe& recipe, const Cast& cast) {
  Cast own = formula_of(call, recipe, call.op->y()).cast;
  if (is_integer(own.dtype)) own.nan = cast.nan;  // Zero either way.
  return own == cast;
}

// A call that passes the float32 `value` to the cast unchanged, as x or else as the scale, with other inputs
// 1. If the scale is computed, x also holds y's highest value, which makes the scale about 1.
std::optional<Case> call_with(const Operator& op, Signature signature, std::uint32_t value) {
  constexpr std::int64_t kColumns = 256;  // Long enough for a kernel's main loop.
  const Granularity granularity = signature.needs_block ? Granularity::tile : op.granularities.front();
  if (signature.needs_block) signature.attrs.block = Block(Shape{1, kGgmlTile});
  Case input = blank_case(signature, {1, kColumns}, granularity);
  const TensorKind carrier = signature.x_dtype() == DType::float32 ? TensorKind::data : TensorKind::scale;
  if (signature.dtype(carrier) != DType::float32 || signature.has(TensorKind::offset)) return std::nullopt;
  for (const TensorSpec& spec : op.inputs) {
    auto& tensor = input.inputs[spec];
    if (!tensor) continue;
    Bits pattern = {spec.kind == carrier ? value : encode_nearest(1, tensor->dtype())};
    if (!signature.has(TensorKind::scale))
      pattern.push_back(encode_nearest(highest_value(signature.attrs.y_dtype), DType::float32));
    tensor = tensor->with_repeated_bits(pattern);
  }
  return input;
}

Finding* express(const Cast& cast, std::uint32_t value, const Subject& witness, const RunOptions& options,
                 Report& report) {
  Judge judge(witness, options.judge);
  for (const Signature& signature : legal_signatures(*witness.op, witness.supports)) {
    if (signature.attrs.y_dtype != cast.dtype) continue;
    const std::optional<Case> input = call_with(*witness.op, signature, value);
    if (!input || !ends_in(*input, witness.recipe, cast)) continue;
    const Verdict verdict = judge.judge(*input);
    if (!verdict.failures.empty())
      return &Triage(options, report).add({*input, verdict.failures.front(), witness.recipe, &judge});
  }
  return nullptr;
}

// A dummy Operator named `label`, for a finding that has none. Static, since the finding keeps a pointer.
const Operator& stand_in(const std::string& label) {
  static std::map<std::string, Operator> stand_ins;
  auto& [kept_label, op] = *stand_ins.try_emplace(label).first;
  op.name = kept_label;
  return op;
}

Finding bare_finding(const SweptCast& swept, const CastMismatch& mismatch) {
  const std::uint64_t bits = mismatch.input;
  Finding finding{.failure = {FailureKind::value, swept.kernels[mismatch.kernel].name},
                  .original_shape = {1}};
  finding.input.op = &stand_in(cast_label(swept));
  finding.input.attrs.y_dtype = swept.cast.dtype;
  finding.input.inputs.x() = Tensor::from_bits(DType::float32, {1}, {&bits, 1});
  finding.key = finding_key(*finding.input.op, finding.failure.kind);
  finding.lines = {"no call of an operator showed it, so no case was saved"};
  return finding;
}

}  // namespace

std::string cast_label(const SweptCast& swept) { return "cast:" + swept.name; }

void report_cast(const SweptCast& swept, const CastResult& result, std::span<const Subject> users,
                 const RunOptions& options, Report& report) {
  const CastMismatch& mismatch = result.first.value();
  Finding* finding = nullptr;
  try {
    for (const Subject& witness : users) {
      if (finding == nullptr) finding = express(swept.cast, mismatch.input, witness, options, report);
    }
  } catch (const Interrupted&) {
    report.interrupted = true;
  }
  if (finding == nullptr) finding = &report.findings.emplace_back(bare_finding(swept, mismatch));
  const auto shown = [](DType dtype, std::uint32_t bits) {
    return fmt::format("{} ({})", value_text(dtype, bits), bits_text(dtype, bits));
  };
  finding->lines.push_back(
      fmt::format("{} has {} wrong, first for {} on {}: expected {}, got {}", cast_label(swept),
                  counted(result.wrong, "result"), shown(DType::float32, mismatch.input),
                  swept.kernels[mismatch.kernel].name, shown(swept.cast.dtype, mismatch.expected),
                  shown(swept.cast.dtype, mismatch.got)));
}

}  // namespace quantfuzz::harness
