#include "harness/campaign/worker_failures.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <utility>

#include "harness/explain/explain.h"
#include "harness/triage/triage.h"

namespace quantfuzz::harness {
namespace {

constexpr int kTriesForFlaky = 6;

// Shrinking a crash makes a sanitizer report it hundreds of times. Workers forked meanwhile stay silent.
class Silence {
 public:
  Silence() : saved_(::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) {
    const int null = ::open("/dev/null", O_WRONLY | O_CLOEXEC);
    ::dup2(null, STDERR_FILENO);
    ::close(null);
  }
  ~Silence() {
    ::dup2(saved_, STDERR_FILENO);
    ::close(saved_);
  }
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;

 private:
  int saved_;
};

Verdict judge_afresh(Judge& judge, const Case& input, int tries) {
  const Silence silence;
  judge.runner().restart();
  judge.runner().wait_in_full();
  Verdict verdict = judge.judge(input);
  while (verdict.passed() && --tries > 0) verdict = judge.judge(input);
  return verdict;
}

// A worker calls the kernel once for each case; the judge that replays a finding calls it again, mirrored. If
// that hides a fault, these placements make the second call of each earlier case lie where the worker's call
// did.
Reproducer reproduce_unmirrored(Judge& judge, Case input, const Failure& failure,
                                std::vector<Case> earlier_calls) {
  input.placement.gaps = {};
  for (Case& earlier : earlier_calls) earlier.placement = {.at_start = !earlier.placement.at_start};
  return reproduce(judge, input, failure, judge.subject().recipe, earlier_calls);
}

}  // namespace

Finding* WorkerFailures::finding_of(FailureKind kind) const {
  return report_.find(finding_key(*subject().op, kind));
}

bool WorkerFailures::reopen(const std::filesystem::path& file, const Case& input) {
  const Verdict verdict = judge_afresh(judge_, input, kTriesForFlaky);
  for (const Failure& failure : verdict.failures) {
    if (Finding* known = finding_of(failure.kind)) {
      if (known->file != file) known->other_files.push_back(file);
      continue;
    }
    const Silence silence;
    Finding finding{finding_key(*input.op, failure.kind),
                    input,
                    failure,
                    subject().recipe,
                    input.x().shape(),
                    failure.map};
    explain(finding, {input, failure}, &judge_);
    finding.file = file;
    finding.replay_command = replay_command(file, options_.replay.flags);
    if (const auto facts = folder_.state().findings.find(finding.key);
        facts != folder_.state().findings.end()) {
      finding.count = facts->second.count;
      finding.original_shape = facts->second.original_shape;
    }
    report_.findings.push_back(std::move(finding));
  }
  return !verdict.failures.empty();
}

std::optional<FailureKind> WorkerFailures::examine(const std::vector<std::string>& history,
                                                   std::optional<FailureKind> seen) {
  const std::optional<Case> input = history.empty() ? std::nullopt : decode_input(history.back());
  if (!input || input->op != subject().op) return std::nullopt;
  std::vector<Case> earlier_calls;
  for (std::size_t i = 0; i + 1 < history.size(); ++i) {
    if (auto earlier = decode_input(history[i]); earlier && earlier->op == input->op)
      earlier_calls.push_back(std::move(*earlier));
  }

  Verdict verdict = judge_afresh(judge_, *input, seen ? kTriesForFlaky : 1);
  // A kernel may refuse invalid input with a trap, which ends a worker and is no fault.
  const bool trapped = seen == FailureKind::crash && validate(*input);
  // A time-out that does not come back is far more often a busy machine than a fault.
  if (verdict.failures.empty() && seen && !trapped && seen != FailureKind::hang) {
    verdict.add({*seen, subject().variants.front().name,
                 fmt::format("failed in the fuzzer ({}), and passed when it was tried again", name(*seen))});
  }
  std::optional<FailureKind> kind;
  for (const Failure& failure : verdict.failures) kind = record(*input, failure, earlier_calls);
  if (seen && kind) aliases_[*seen] = *kind;
  return kind;
}

FailureKind WorkerFailures::record(const Case& input, const Failure& failure,
                                   const std::vector<Case>& earlier_calls) {
  if (finding_of(failure.kind) != nullptr) return failure.kind;
  std::optional<Silence> silence(std::in_place);
  Reproducer reproducer = reproduce(judge_, input, failure, subject().recipe, earlier_calls);
  if (reproducer.failure.kind == FailureKind::nondeterministic) {
    if (Reproducer other = reproduce_unmirrored(judge_, input, failure, earlier_calls);
        other.failure.kind == FailureKind::history)
      reproducer = std::move(other);
  }
  const FailureKind kind = reproducer.failure.kind;
  // Where the kernel is known to depend on earlier calls, this is one that the trail no longer holds.
  if (kind == FailureKind::nondeterministic && failure.kind != kind &&
      finding_of(FailureKind::history) != nullptr)
    return FailureKind::history;
  if (finding_of(kind) != nullptr) return kind;

  Finding& finding = report_.findings.emplace_back(shrunk_finding(judge_, reproducer, subject().recipe));
  silence.reset();
  counted_once_[kind] = true;
  save_finding(finding, folder_.findings(), options_.replay);
  if (options_.on_finding) options_.on_finding(finding);
  return kind;
}

void WorkerFailures::add_counts(const KindCounts& failures) {
  for (std::size_t i = 0; i < failures.size(); ++i) {
    auto kind = static_cast<FailureKind>(i);
    if (finding_of(kind) == nullptr && aliases_.contains(kind)) kind = aliases_[kind];
    if (Finding* finding = failures[i] > 0 ? finding_of(kind) : nullptr)
      finding->count += failures[i] - (std::exchange(counted_once_[kind], false) ? 1 : 0);
  }
}

std::uint32_t WorkerFailures::settled_kinds() const {
  std::uint32_t bits = 0;
  for (std::size_t i = 0; i < kFailureKindCount; ++i)
    bits |= finding_of(static_cast<FailureKind>(i)) != nullptr ? 1U << i : 0;
  return bits;
}

}  // namespace quantfuzz::harness
