#include "harness/campaign/worker_failures.h"

#include <fmt/format.h>

#include "harness/case/edit.h"
#include "harness/files/fuzzer_input.h"

namespace quantfuzz::harness {

constexpr int kTriesOfSeenFailure = 6;
constexpr std::chrono::seconds kMaxTimeForTries{1};

bool WorkerFailures::reopen(const std::filesystem::path& file, const Case& input, std::string_view key) {
  const bool flaky = key == finding_key(*subject().op, FailureKind::nondeterministic);
  const Verdict verdict = judge_afresh(judge_, input, subject().recipe,
                                       flaky ? kFlakyTries : kTriesOfSeenFailure, kMaxTimeForTries);
  for (const Failure& failure : verdict.failures)
    triage_.add({input, failure, subject().recipe, &judge_, {}, file, nullptr, true});
  judge_.runner().executor().restart();  // The workers may need its device.
  return !verdict.failures.empty();
}

std::optional<FailureKind> WorkerFailures::examine(const std::vector<std::string>& history,
                                                   std::optional<FailureKind> seen, bool workers_run) {
  if (seen && aliases_.contains(*seen) && triage_.time_left(judge_).count() <= 0) return aliases_[*seen];
  std::vector<Case> calls;
  for (const std::string& bytes : history) {
    if (auto call = decode_input(bytes); call && convert_to_version(*call, *subject().op)) {
      calls.push_back(std::move(*call));
    } else if (&bytes == &history.back()) {
      calls.clear();
    }
  }
  if (calls.empty()) return std::nullopt;
  const Case& input = calls.back();
  Verdict verdict =
      judge_afresh(judge_, input, subject().recipe, seen ? kTriesOfSeenFailure : 1, kMaxTimeForTries);
  judge_.runner().executor().restart();
  if (workers_run && seen != FailureKind::error && verdict.find(FailureKind::error) != nullptr)
    throw DeviceMayBeBusy{};
  // A kernel may refuse invalid input by aborting, which kills a worker but is not a bug.
  const bool trapped = seen == FailureKind::crash && validate(input);
  // A failure that does not reproduce is still a finding, except a timeout: usually just a busy machine.
  if (verdict.failures.empty() && seen && !trapped && seen != FailureKind::hang) {
    verdict.add({*seen, subject().variants.front().name,
                 fmt::format("failed in the fuzzer ({}), and passed when it was tried again", name(*seen))});
  }
  std::optional<FailureKind> kind;
  const auto earlier = std::span(calls).first(calls.size() - 1);
  for (const Failure& failure : verdict.failures)
    kind = triage_.add({input, failure, subject().recipe, &judge_, earlier, {}, nullptr, true}).failure.kind;
  if (seen && kind) aliases_[*seen] = *kind;
  return kind;
}

void WorkerFailures::add_count(FailureKind kind, std::int64_t count) {
  if (finding_of(kind) == nullptr && aliases_.contains(kind)) kind = aliases_[kind];
  if (Finding* finding = finding_of(kind)) finding->count += count;
}

}  // namespace quantfuzz::harness
