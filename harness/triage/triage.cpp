#include "harness/triage/triage.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "harness/base/file_io.h"
#include "harness/base/interrupt.h"
#include "harness/explain/explain.h"
#include "harness/files/case_file.h"
#include "harness/shrink/shrinker.h"
#include "harness/subject/sanitizer.h"

namespace quantfuzz::harness {
namespace {

std::optional<Failure> fails_as(Judge& judge, const Case& input, const Recipe& recipe, FailureKind kind) {
  if (kind == FailureKind::nondeterministic) {
    constexpr int kTries = 6;
    for (int attempt = 0; attempt < kTries; ++attempt) {
      if (const Verdict verdict = judge.judge(input, recipe); const Failure* failure = verdict.find(kind))
        return *failure;
    }
    return std::nullopt;
  }
  const Verdict verdict = judge.judge(input, recipe);
  const Failure* failure = verdict.find(kind);
  return failure != nullptr ? std::optional(*failure) : std::nullopt;
}

std::optional<Failure> always_fails_fresh(Judge& judge, const Case& input, const Recipe& recipe,
                                          FailureKind kind, int times) {
  std::optional<Failure> failure;
  for (int attempt = 0; attempt < times; ++attempt) {
    judge.runner().restart();
    failure = fails_as(judge, input, recipe, kind);
    if (!failure) break;
  }
  return failure;
}

Reproducer shrink_alike(Judge& judge, const Reproducer& start, const Recipe& recipe) {
  constexpr int kMaxTries = 3;
  const FailureKind kind = start.failure.kind;
  for (int attempt = 0; attempt < kMaxTries; ++attempt) {
    Reproducer shrunk = shrink(start, [&](const Case& candidate) {
      // What is saved must fail in a new process too, not only after the candidates before it.
      return fails_as(judge, candidate, recipe, kind) ? always_fails_fresh(judge, candidate, recipe, kind, 1)
                                                      : std::nullopt;
    });
    if (kind != FailureKind::hang || shrunk.input == start.input) return shrunk;
    // The candidates had little time. If this one was only slow, the runner learns how slow.
    judge.runner().wait_in_full();
    try {
      if (always_fails_fresh(judge, shrunk.input, recipe, kind, 1)) return shrunk;
    } catch (const Interrupted&) {
      break;
    }
  }
  return start;
}

std::uint32_t fnv1a(std::string_view text) {
  std::uint32_t hash = 2166136261;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619;
  return hash;
}

}  // namespace

Reproducer reproduce(Judge& judge, const Case& input, const Failure& failure, const Recipe& recipe,
                     std::span<const Case> history) {
  if (failure.kind != FailureKind::nondeterministic) {
    if (auto again = always_fails_fresh(judge, input, recipe, failure.kind, 2))
      return {input, std::move(*again)};
  }
  for (const std::size_t wanted : {std::size_t{1}, std::size_t{4}, history.size()}) {
    if (wanted == 0 || wanted > history.size()) continue;
    Case with_history = input;
    with_history.earlier.assign(history.end() - static_cast<std::ptrdiff_t>(wanted), history.end());
    if (auto again = always_fails_fresh(judge, with_history, recipe, FailureKind::history, 3))
      return {with_history, std::move(*again)};
  }
  Reproducer flaky{input, failure};
  flaky.failure.kind = FailureKind::nondeterministic;
  return flaky;
}

Finding plain_finding(const Case& input, const Failure& failure, const Recipe& recipe) {
  Finding finding{
      finding_key(*input.op, failure.kind), input, failure, recipe, input.x().shape(), failure.map};
  explain(finding, {input, failure}, nullptr);
  return finding;
}

Finding shrunk_finding(Judge& judge, const Reproducer& reproducer, const Recipe& recipe) {
  Reproducer shrunk = shrink_alike(judge, reproducer, recipe);
  Finding finding{finding_key(*reproducer.input.op, reproducer.failure.kind),
                  std::move(shrunk.input),
                  std::move(shrunk.failure),
                  recipe,
                  reproducer.input.x().shape(),
                  reproducer.failure.map};
  explain(finding, reproducer, &judge);
  return finding;
}

std::string shell_quoted(const std::string& word) {
  const auto plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_-./=,:+@").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string replay_command(const std::filesystem::path& file, const std::string& flags) {
  return fmt::format("quantfuzz replay {}{}{}", flags, flags.empty() ? "" : " ", shell_quoted(file.string()));
}

std::filesystem::path save_case_file(const CaseFile& file, FailureKind kind,
                                     const std::filesystem::path& folder) {
  const std::string text = case_file_text(file);
  auto path = folder / fmt::format("{}-{}-{:04x}.json", file.input.op->name, name(kind), fnv1a(text) >> 16);
  write_file_atomically(path, text);
  return path;
}

void save_finding(Finding& finding, const std::filesystem::path& folder, const ReplayTerms& terms) {
  const std::string note =
      fmt::format("{} in {}: {}", finding.key, finding.failure.subject, finding.lines.front());
  CaseFile file = with_expectation(finding.input, finding.recipe, note);
  file.impose_recipe = terms.impose_recipe;
  file.sanitize = finding.failure.detail.find(kSanitizerReport) != std::string::npos;
  finding.file = save_case_file(file, finding.failure.kind, folder);
  finding.replay_command = replay_command(finding.file, terms.flags);
}

}  // namespace quantfuzz::harness
