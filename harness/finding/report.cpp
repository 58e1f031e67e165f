#include "harness/finding/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/input_error.h"
#include "harness/base/interrupt.h"

namespace quantfuzz::harness {

std::string finding_key(const Operator& op, FailureKind kind) {
  return fmt::format("{}/{}", op.name, name(kind));
}

void Finding::add_other_file(const std::filesystem::path& other) {
  if (!other.empty() && other != given_file && !contains(other_files, other)) other_files.push_back(other);
}

void Finding::absorb(const Finding& other) {
  count += other.count;
  add_other_file(other.given_file.empty() ? other.file : other.given_file);
  for (const auto& each : other.other_files) add_other_file(each);
}

std::optional<FindingOrigin> FindingOrigin::of_note(std::string_view note) {
  constexpr std::string_view kIn = " in ";
  const std::string_view key = note.substr(0, note.find(' '));
  note.remove_prefix(key.size());
  if (key.find('/') == std::string_view::npos || find_operator(key.substr(0, key.find('/'))) == nullptr ||
      !note.starts_with(kIn))
    return std::nullopt;
  note.remove_prefix(kIn.size());
  return FindingOrigin{std::string(key), std::string(note.substr(0, note.find(": ")))};
}

void CaseCounts::add(const Verdict& verdict) {
  ++(verdict.skipped ? skipped : (verdict.passed() ? passed : failed));
  compared += verdict.tally.checked > 0 ? 1 : 0;
  compared_passed += verdict.tally.checked > 0 && verdict.passed() ? 1 : 0;
}

CaseCounts& CaseCounts::operator+=(const CaseCounts& other) {
  return *this = {passed + other.passed, failed + other.failed, skipped + other.skipped,
                  compared + other.compared, compared_passed + other.compared_passed};
}

Summary empty_summary(const Subject& subject) {
  Summary summary{.op = std::string(subject.op->name),
                  .title = subject.title,
                  .owner = subject.owner,
                  .compares = subject.against != Against::oracle,
                  .recipe = subject.recipe.name};
  for (const Subject::Variant& variant : subject.variants) summary.targets.push_back(variant.name);
  return summary;
}

CaseCounts Report::totals() const {
  CaseCounts total;
  for (const Summary& summary : summaries) total += summary.cases;
  return total;
}

std::int64_t Report::findings_of(std::string_view op) const {
  return std::ranges::count(findings, op, [](const Finding& each) { return each.input.op->name; });
}

std::int64_t Report::findings_of(const Summary& summary) const {
  if (summary.cases.failed == 0) return 0;
  return std::ranges::count_if(findings, [&](const Finding& each) {
    return each.input.op->name == summary.op &&
           (summary.owner.empty() || contains(each.owners, summary.owner)) &&
           (command == "compare" || summary.compares != each.failure.against.empty());
  });
}

Finding* Report::find(std::string_view key, std::string_view owner) {
  return find_by(findings, owner.empty() ? std::string(key) : fmt::format("{}@{}", key, owner),
                 &Finding::own_key);
}

int Report::exit_status() const {
  if (!errors.empty()) return 2;
  if (std::ranges::any_of(findings, [](const Finding& each) { return !each.known; })) return 1;
  if (!std::ranges::all_of(hazards, &Finding::known)) return 1;
  if (interrupted) return 130;
  return totals().passed > 0 || !findings.empty() ? 0 : 2;
}

void for_each_file(std::span<const std::filesystem::path> files, Report& report,
                   const std::function<void(std::size_t)>& action) {
  for (std::size_t i = 0; i < files.size() && !report.interrupted; ++i) {
    try {
      throw_if_interrupted();
      action(i);
    } catch (const InputError& error) {
      const std::string what = error.what();
      report.errors.push_back(
          what.find(files[i].string()) != std::string::npos ? what : files[i].string() + ": " + what);
    } catch (const Interrupted&) {
      report.interrupted = true;
    }
  }
}

}  // namespace quantfuzz::harness
