#include "harness/explain/known_keys.h"

#include <ranges>

#include "harness/explain/known_bugs.h"

namespace quantfuzz::harness {

bool is_finding_key(std::string_view word) {
  if (word.ends_with('@')) return false;
  word = word.substr(0, word.find('@'));
  const Operator* op = find_operator(word.substr(0, word.find('/')));
  if (op == nullptr || word == op->name) return false;
  const std::string_view kind = word.substr(op->name.size() + 1);
  if (kind.starts_with(kKernelKind))
    return kind != kKernelKind &&
           kind.find_first_not_of(kKindCharacters, kKernelKind.size()) == std::string_view::npos;
  const auto& outputs = op->in_version(latest_version()).outputs;
  return std::any_of(outputs.begin() + 1, outputs.end(),
                     [&](const TensorSpec& output) { return output.name == kind; }) ||
         std::ranges::any_of(std::views::iota(std::size_t{0}, kFailureKindCount),
                             [&](std::size_t i) { return name(static_cast<FailureKind>(i)) == kind; });
}

bool is_cause_key(std::string_view word) {
  const std::size_t slash = word.find('/');
  return slash != std::string_view::npos && find_operator(word.substr(0, slash)) != nullptr &&
         find_by(known_bugs(), word.substr(slash + 1), &KnownBug::id) != nullptr;
}

KnownCause known_causes(const std::set<std::string>& keys) {
  std::vector<std::pair<std::string_view, const KnownBug*>> causes;
  for (const Operator& op : operators()) {
    for (const KnownBug& bug : known_bugs()) {
      if (keys.contains(fmt::format("{}/{}", op.name, bug.id))) causes.emplace_back(op.name, &bug);
    }
  }
  if (causes.empty()) return nullptr;
  return [causes](const Call& call, const Recipe& recipe, Evaluator& evaluator,
                  const Mismatch& mismatch) -> std::optional<FailureKind> {
    const Element element{call, recipe, *mismatch.output, evaluator, mismatch.index, mismatch.operands};
    for (const auto& [op, bug] : causes) {
      const Prediction code = op == call.op->name ? bug->predict(element) : std::nullopt;
      if (code && same_value(element.dtype(), *code, mismatch.got)) return kind_named(bug->id);
    }
    return std::nullopt;
  };
}

}  // namespace quantfuzz::harness
