#include "harness/triage/fold.h"

#include <fmt/format.h>

#include <cmath>

#include "harness/explain/fitting.h"

namespace quantfuzz::harness {
namespace {

bool has_confirmed_cause(const Finding& finding) {
  return std::ranges::any_of(finding.causes, &Cause::confirmed);
}

bool explains(const Finding& one, const Finding& other) {
  return std::ranges::any_of(one.causes, [&](const Cause& cause) {
    const auto is_it = [&](const Cause& each) { return each.confirmed && each.is(cause); };
    return cause.confirmed && (std::ranges::any_of(other.causes, is_it) ||
                               ((other.causes.empty() || other.count < one.count) &&
                                predicts(cause, other.input, other.recipe, other.failure)));
  });
}

// Whether `other` is what the fault of `one` also looks like.
bool is_symptom(const Finding& other, const Finding& one) {
  using Kind = FailureKind;
  const Kind kind = one.failure.kind;
  // What a kernel keeps from earlier calls or finds outside its tensors often differs in a new process.
  if (other.failure.kind == Kind::nondeterministic)
    return other.failure.mismatch && contains(std::array{Kind::history, Kind::out_of_bounds_read,
                                                         Kind::out_of_bounds_write, Kind::unwritten},
                                              kind);
  // Without one rule, a kernel accepts the call, or refuses it by a later rule.
  if (other.failure.kind == Kind::wrong_trap)
    return kind == Kind::missing_trap && validate(one.input).reason == validate(other.input).reason;
  return contains(other.accompanying, kind) && !(has_confirmed_cause(one) && has_confirmed_cause(other));
}

bool share_a_cause(const Finding& a, const Finding& b) {
  if (a.input.op != b.input.op || a.recipe != b.recipe || a.owners != b.owners) return false;
  if (a.failure.mismatch && b.failure.mismatch && !a.condition.empty() && a.condition == b.condition)
    return true;
  if (!a.seen_only.empty() && a.seen_only == b.seen_only && !has_confirmed_cause(a) &&
      !has_confirmed_cause(b))
    return true;
  return explains(a, b) || explains(b, a) || is_symptom(a, b) || is_symptom(b, a);
}

// The case with x multiplied by a power of two, so that its largest finite value is near 1.
Case at_ordinary_size(Case input) {
  const DType dtype = input.x().dtype();
  Bits bits = input.x().pattern();
  double largest = 0;
  for (const std::uint64_t each : bits) {
    if (const double size = std::fabs(decode(dtype, each)); std::isfinite(size))
      largest = std::max(largest, size);
  }
  const int exponent = largest > 0 ? std::ilogb(largest) : 0;
  for (std::uint64_t& each : bits) each = encode_nearest(std::ldexp(decode(dtype, each), -exponent), dtype);
  input.inputs.x() = input.x().with_repeated_bits(bits);
  return input;
}

}  // namespace

std::vector<FailureKind> accompanying_kinds(const Finding& finding, Judge& judge) {
  constexpr std::int64_t kMaxElements = 64;
  std::vector<FailureKind> kinds;
  if (!finding.failure.is_wrong_value() || finding.input.x().count() > kMaxElements) return kinds;
  std::vector<Case> cases = {finding.input};
  // A computed scale follows x, so a power of two changes no code, unless the scale under- or overflows.
  if (finding.input.op->computes_scale()) cases.push_back(at_ordinary_size(finding.input));
  for (const Case& input : cases) {
    for (const Failure& failure : judge.judge(input, finding.recipe).failures) kinds.push_back(failure.kind);
  }
  return kinds;
}

void fold_findings(std::vector<Finding>& findings, std::size_t first) {
  for (std::size_t place = first; place < findings.size(); ++place) {
    Finding& kept = findings[place];
    const auto has_its_cause = [&](const Finding& each) { return share_a_cause(each, kept); };
    const std::span later = std::span(findings).subspan(place + 1);
    for (Finding& other : later) {
      if (has_its_cause(other) && other.count > kept.count) std::swap(kept, other);
    }
    for (const Finding& other : later) {
      if (!has_its_cause(other)) continue;
      kept.absorb(other);
      if (kept.causes.empty() && explains(other, kept)) kept.causes = other.causes;
      if (kept.seen_only != other.seen_only) kept.seen_only.clear();
      kept.other_keys.push_back(other.key);
      std::ranges::copy(other.other_keys, std::back_inserter(kept.other_keys));
      kept.lines.push_back(fmt::format("the same cause shows as {}: {}", other.key, other.lines.front()));
    }
    findings.erase(std::remove_if(findings.end() - std::ssize(later), findings.end(), has_its_cause),
                   findings.end());
  }
}

}  // namespace quantfuzz::harness
