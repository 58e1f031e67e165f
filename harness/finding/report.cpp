#include "harness/finding/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/input_error.h"
#include "harness/base/interrupt.h"
#include "harness/generate/space.h"

namespace quantfuzz::harness {
namespace {

template <class Map>
std::int64_t count_in(const Map& counts, const typename Map::key_type& key) {
  const auto found = counts.find(key);
  return found == counts.end() ? 0 : found->second;
}

// The values of a filter key that occur in the space; none for a key with no fixed set of values.
std::set<std::int64_t> possible_values(const FilterKey& key, const Space& space) {
  std::set<std::int64_t> values;
  if (key.name == "granularity") {
    for (const Granularity each : space.granularities()) values.insert(static_cast<std::int64_t>(each));
  } else if (key.name == "rank") {
    values.insert(space.ranks().begin(), space.ranks().end());
  } else {
    for (const Signature& signature : space.signatures()) {
      if (const auto value = signature.value_of(key)) values.insert(*value);
    }
  }
  return values;
}

bool judged_an_element_or_refusal(const Summary& summary) {
  return summary.elements.checked > 0 || std::ranges::any_of(summary.reach, [](const Reach::Row& row) {
           return row.cases > 0 && (row.group == "refusal" || row.group == "trap");
         });
}

}  // namespace

std::string finding_key(const Operator& op, FailureKind kind) {
  return fmt::format("{}/{}", op.name, name(kind));
}

void Reach::add(const Case& input, const Features& features) {
  if (features.refusal != Reason::ok) {
    ++refusals_[features.refusal];
    return;
  }
  for (const FilterKey& key : filter_keys()) {
    if (key.attribute != nullptr ? key.attribute->kind != Attribute::Kind::integer : key.name != "ragged")
      ++keys_[{&key, key.of(input)}];
  }
  for (int i = 0; i < kShapeFeatureCount; ++i)
    shapes_[i] += features.has(static_cast<ShapeFeature>(i)) ? 1 : 0;
  for (int i = 0; i < kValueFeatureCount; ++i)
    values_[i] += features.has(static_cast<ValueFeature>(i)) ? 1 : 0;
}

std::vector<Reach::Row> Reach::rows(const Subject& subject) const {
  const Operator& op = *subject.op;
  const Space space(subject);
  std::vector<Row> all;
  for (const FilterKey& key : filter_keys()) {
    if (!key.applies_to(op)) continue;
    for (const std::int64_t value : possible_values(key, space)) {
      all.push_back({std::string(key.name), key.text(value), count_in(keys_, {&key, value})});
    }
  }
  for (int i = 0; i < kShapeFeatureCount; ++i) {
    if (const auto shape_feature = static_cast<ShapeFeature>(i); can_happen(shape_feature, op))
      all.push_back({"shape", std::string(name(shape_feature)), shapes_[i]});
  }
  for (int i = 0; i < kValueFeatureCount; ++i) {
    if (const auto value_feature = static_cast<ValueFeature>(i); can_happen(value_feature, op))
      all.push_back({"value", std::string(name(value_feature)), values_[i]});
  }
  if (subject.validation == Validation::none) return all;
  all.push_back({"refusal", std::string(name(Reason::invalid_argument)),
                 count_in(refusals_, Reason::invalid_argument)});
  for (const Reason trap : op.traps)
    all.push_back({"trap", std::string(name(trap)), count_in(refusals_, trap)});
  return all;
}

std::int64_t Reach::reached(const Operator& op) const {
  auto count = static_cast<std::int64_t>(refusals_.size());
  for (const auto& [key, cases] : keys_) count += key.first->applies_to(op) ? 1 : 0;
  for (int i = 0; i < kShapeFeatureCount; ++i)
    count += shapes_[i] > 0 && can_happen(static_cast<ShapeFeature>(i), op);
  for (int i = 0; i < kValueFeatureCount; ++i)
    count += values_[i] > 0 && can_happen(static_cast<ValueFeature>(i), op);
  return count;
}

void TilingKeys::add(std::uint64_t key, std::int64_t cases) {
  const auto count =
      std::ranges::find_if(counts_, [&](const Count& each) { return each.cases == 0 || each.key == key; });
  if (count != counts_.end()) *count = {key, count->cases + cases};
}

TilingKeys& TilingKeys::operator+=(const TilingKeys& other) {
  for (const Count& count : other.counts_) {
    if (count.cases > 0) add(count.key, count.cases);
  }
  return *this;
}

void TilingKeys::append_to(std::vector<Reach::Row>& rows) const {
  auto sorted = counts_;
  std::ranges::sort(sorted, {}, &Count::key);
  for (const Count& count : sorted) {
    if (count.cases > 0) rows.push_back({std::string(kGroup), std::to_string(count.key), count.cases});
  }
}

void CaseCounts::add(const Verdict& verdict) {
  ++(verdict.skipped ? skipped : (verdict.passed() ? passed : failed));
}

CaseCounts& CaseCounts::operator+=(const CaseCounts& other) {
  return *this = {passed + other.passed, failed + other.failed, skipped + other.skipped};
}

Summary empty_summary(const Subject& subject) {
  Summary summary{.op = std::string(subject.op->name), .title = subject.title, .recipe = subject.recipe.name};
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

Finding* Report::find(std::string_view key) { return find_by(findings, key, &Finding::key); }

void Report::mark_known(const std::set<std::string>& keys) {
  const auto is_known = [&](const std::string& key) { return keys.contains(key); };
  for (Finding& finding : findings)
    finding.known = is_known(finding.key) && std::ranges::all_of(finding.other_keys, is_known);
}

int Report::exit_status() const {
  if (!errors.empty()) return 2;
  if (std::ranges::any_of(findings, [](const Finding& each) { return !each.known; })) return 1;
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

void require_a_checked_file(Report& report) {
  if (!report.errors.empty() || !report.findings.empty() || report.interrupted) return;
  const CaseCounts cases = report.totals();
  if (cases.passed == 0) {
    report.errors.emplace_back(cases.skipped == 0 ? "nothing was checked: found no case files"
                                                  : "nothing was checked: every case was skipped");
  } else if (cases.skipped > 0 && std::ranges::none_of(report.summaries, judged_an_element_or_refusal)) {
    report.errors.emplace_back("nothing was checked: every case with elements was skipped");
  }
}

}  // namespace quantfuzz::harness
