#include "mutants/matrix/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace quantfuzz::mutants {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kAllClasses = "all";

// The upper one of two middle values; 0 if there are none.
double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? 0 : values[values.size() / 2];
}

// The rows of a table: each class or each name, in the order of the catalog.
template <class Result>
std::vector<std::string_view> rows_of(const std::vector<Result>& results, bool by_name = false) {
  std::vector<std::string_view> rows;
  for (const Result& result : results) {
    const std::string_view row = by_name ? result.mutant->name() : result.mutant->fault_class;
    if (std::ranges::find(rows, row) == rows.end()) rows.push_back(row);
  }
  if (!by_name && !rows.empty()) rows.push_back(kAllClasses);
  return rows;
}

bool is_in_row(const Mutant& mutant, std::string_view row) {
  return row == kAllClasses || row == mutant.fault_class || row == mutant.name();
}

std::string key_of(const MutantResult& result) {
  return fmt::format("{}/{}", result.mutant->kernel.op, name(result.kind));
}

std::string class_line(std::string_view row, const std::vector<MutantResult>& results) {
  int total = 0;
  int directed = 0;
  double slowest = 0;
  std::vector<double> seconds;
  std::vector<double> cases;
  std::vector<double> elements;
  for (const MutantResult& result : results) {
    if (!is_in_row(*result.mutant, row)) continue;
    ++total;
    if (!result.killed) continue;
    directed += result.directed ? 1 : 0;
    slowest = std::max(slowest, result.seconds);
    seconds.push_back(result.seconds);
    cases.push_back(static_cast<double>(result.cases));
    elements.push_back(static_cast<double>(result.elements));
  }
  return fmt::format("{:<16}{:>8}{:>8}{:>10}{:>8}{:>10.3f}{:>10.3f}{:>12}\n", row, total, seconds.size(),
                     directed, median(cases), median(seconds), slowest, median(elements));
}

// How many of a row's mutants the method killed with each seed.
std::vector<int> kills_by_seed(const MethodComparison& comparison, const Method* method,
                               std::string_view row) {
  std::vector<int> kills(comparison.options.seeds);
  for (const Attempt& attempt : comparison.mutants) {
    if (attempt.method == method && attempt.killed && is_in_row(*attempt.mutant, row))
      ++kills[attempt.seed - comparison.options.first_seed];
  }
  return kills;
}

std::int64_t false_alarms(const MethodComparison& comparison, const Method* method) {
  return std::ranges::count_if(comparison.controls, [&](const Attempt& attempt) {
    return attempt.method == method && attempt.killed;
  });
}

Json json_of(const MethodComparison& comparison) {
  Json methods = Json::array();
  for (const Method* method : comparison.options.methods) {
    Json mutants = Json::object();
    for (const Attempt& attempt : comparison.mutants) {
      if (attempt.method == method)
        mutants[attempt.kernel->name].push_back(attempt.killed ? Json(attempt.seconds) : Json());
    }
    methods.push_back({{"name", method->name},
                       {"kills_by_seed", kills_by_seed(comparison, method, kAllClasses)},
                       {"false_alarms", false_alarms(comparison, method)},
                       {"seconds_to_kill", mutants}});
  }
  return {{"seconds", comparison.options.seconds}, {"seeds", comparison.options.seeds}, {"methods", methods}};
}

}  // namespace

std::string text_of(const Matrix& matrix, bool verbose) {
  std::string out;
  for (const MutantResult& result : matrix.mutants) {
    if (!result.killed) {
      out += fmt::format("SURVIVED {}: {}\n", result.mutant->name(), result.mutant->description);
    } else if (verbose) {
      out += fmt::format("{:<32}{:<38}{:>6} cases{:>8.3f} s{:>11} elements\n", result.mutant->name(),
                         key_of(result), result.cases, result.seconds, result.elements);
    }
  }
  if (!matrix.mutants.empty()) {
    out += fmt::format("{:<16}{:>8}{:>8}{:>10}{:>8}{:>10}{:>10}{:>12}\n", "class", "mutants", "killed",
                       "directed", "cases", "seconds", "slowest", "shrunk x");
    for (const std::string_view row : rows_of(matrix.mutants)) out += class_line(row, matrix.mutants);
    out += "cases, seconds (of processor time) and shrunk x (elements) are medians\n";
  }
  std::int64_t cases = 0;
  std::size_t alarms = 0;
  for (const ControlResult& result : matrix.controls) {
    cases += result.cases;
    alarms += result.alarms;
    if (result.alarms > 0)
      out += fmt::format("FALSE ALARM on {}: {}\n", result.control->kernel.name, result.first_alarm.data());
  }
  if (!matrix.controls.empty())
    out += fmt::format("{} controls, {} cases, {} alarms\n", matrix.controls.size(), cases, alarms);
  return out;
}

std::string text_of(const MethodComparison& comparison, bool verbose) {
  std::string out = fmt::format("mutants killed in {} s of processor time each, mean of {} seeds\n",
                                comparison.options.seconds, comparison.options.seeds);
  const auto line = [&](std::string_view label, const auto& cell) {
    out += fmt::format("{:<{}}", label, verbose ? 32 : 16);
    for (const Method* method : comparison.options.methods) out += fmt::format("{:>14}", cell(method));
    out += '\n';
  };
  line("", [](const Method* method) { return method->name; });
  for (const bool by_name : {true, false}) {
    if (by_name && !verbose) continue;
    for (const std::string_view row : rows_of(comparison.mutants, by_name)) {
      line(row, [&](const Method* method) {
        double sum = 0;
        for (const int kills : kills_by_seed(comparison, method, row)) sum += kills;
        return fmt::format("{:.1f}", sum / comparison.options.seeds);
      });
    }
  }
  line("least to most", [&](const Method* method) {
    const std::vector<int> kills = kills_by_seed(comparison, method, kAllClasses);
    const auto [least, most] = std::minmax_element(kills.begin(), kills.end());
    return fmt::format("{} to {}", *least, *most);
  });
  if (!comparison.controls.empty())
    line("false alarms", [&](const Method* method) { return false_alarms(comparison, method); });
  return out;
}

std::string text_of(std::span<const BudgetResult> results, std::int64_t max_calls, bool verbose) {
  std::string out;
  for (const BudgetResult& result : results) {
    if (verbose)
      out += fmt::format("{:<34}{:<17}{}\n", result.mutant->name(), result.mutant->kernel.op,
                         result.calls > 0 ? std::to_string(result.calls) : "survived");
  }
  std::vector<std::int64_t> limits = {10, 20, 50, 100, 200, 500};
  std::erase_if(limits, [&](std::int64_t limit) { return limit >= max_calls; });
  limits.push_back(max_calls);
  for (const std::int64_t limit : limits) {
    const auto kills = std::ranges::count_if(
        results, [&](const BudgetResult& each) { return each.calls > 0 && each.calls <= limit; });
    out += fmt::format("{:>6} calls: {} kills in {} tries ({:.1f}%)\n", limit, kills, results.size(),
                       100 * oracle::ratio(kills, std::max<std::size_t>(results.size(), 1)));
  }
  return out;
}

std::string json_of(std::span<const BudgetResult> results, std::int64_t max_calls) {
  Json out = {{"max_calls", max_calls}, {"calls_to_kill", Json::object()}};
  for (const BudgetResult& result : results)
    out["calls_to_kill"][std::string(result.mutant->name())].push_back(result.calls > 0 ? Json(result.calls)
                                                                                        : Json());
  return out.dump() + "\n";
}

std::string json_of(const Matrix& matrix, const MethodComparison* comparison) {
  Json out = {{"mutants", Json::array()}, {"controls", Json::array()}};
  for (const MutantResult& result : matrix.mutants) {
    Json entry = {{"name", result.mutant->name()},
                  {"killed", result.killed},
                  {"op", result.mutant->kernel.op},
                  {"class", result.mutant->fault_class},
                  {"min_elements", result.mutant->min_elements},
                  {"cases", result.cases},
                  {"seconds", result.seconds}};
    if (result.killed)
      entry.update(
          {{"key", key_of(result)}, {"directed", result.directed}, {"shrunk_elements", result.elements}});
    out["mutants"].push_back(std::move(entry));
  }
  for (const ControlResult& result : matrix.controls) {
    Json entry = {{"name", result.control->kernel.name},
                  {"alarms", result.alarms},
                  {"op", result.control->kernel.op},
                  {"cases", result.cases}};
    if (result.alarms > 0) entry["first_alarm"] = result.first_alarm.data();
    out["controls"].push_back(std::move(entry));
  }
  if (comparison != nullptr) out["full"] = json_of(*comparison);
  return out.dump() + "\n";
}

}  // namespace quantfuzz::mutants
