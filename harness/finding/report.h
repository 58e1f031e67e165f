// What a run did and found. Every output format is a view of this.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>

#include "harness/judge/verdict.h"
#include "harness/subject/subject.h"

namespace quantfuzz::harness {

// A likely cause of a finding.
struct Cause {
  std::string_view id;
  std::string text;
  bool confirmed =
      false;  // Predicted several elements. Findings that share a confirmed cause are folded into one.
};

// One reported problem: all failures that share an operator and a kind.
struct Finding {
  std::string key;  // "quantize/saturation"
  Case input;       // Shrunk, if the kernel could be called again.
  Failure failure;  // The failure of `input`.
  Recipe recipe;
  Shape original_shape;
  ErrorMap original_map;
  std::int64_t count = 1;                          // Cases that failed in this way.
  std::vector<std::string> lines;                  // What went wrong, in words.
  std::vector<Cause> causes;                       // The likeliest first.
  std::string_view shrink_cut_short;               // As Reproducer::cut_short.
  std::filesystem::path file;                      // Where it was saved, or else `given_file`.
  std::filesystem::path given_file;                // The file that it came from, if any.
  std::vector<std::filesystem::path> other_files;  // Given files that fail in the same way.
  std::string replay_command;
  std::vector<std::string> other_keys;  // Of findings with the same cause that were folded into this one.
  bool known = false;                   // Reported, but it does not fail the run.
};

std::string finding_key(const Operator& op, FailureKind kind);

// Counts the cases that reached each coverage feature.
class Reach {
 public:
  struct Row {
    std::string group;  // "x", "y_dtype", "shape", "value", "trap", ...
    std::string name;
    std::int64_t cases;
  };

  void add(const Case& input, const Features& features);
  // A row for every feature that the subject's cases could reach, with 0 for those that none did.
  [[nodiscard]] std::vector<Row> rows(const Subject& subject) const;
  // How many of rows() have a count above 0. Much cheaper than rows().
  [[nodiscard]] std::int64_t reached(const Operator& op) const;

 private:
  std::map<std::pair<const FilterKey*, std::int64_t>, std::int64_t> keys_;
  std::array<std::int64_t, kShapeFeatureCount> shapes_{};
  std::array<std::int64_t, kValueFeatureCount> values_{};
  std::map<Reason, std::int64_t> refusals_;
};

// Counts the cases that reached each tiling key. It is plain data, so that processes can share it, and so it
// keeps only the first keys that it meets.
class TilingKeys {
 public:
  static constexpr std::string_view kGroup = "tiling_key";

  void add(std::uint64_t key, std::int64_t cases = 1);
  TilingKeys& operator+=(const TilingKeys& other);
  // Appends a row for each key, in rising order.
  void append_to(std::vector<Reach::Row>& rows) const;

 private:
  struct Count {
    std::uint64_t key;
    std::int64_t cases;  // 0 in an unused entry.
  };
  std::array<Count, 128> counts_{};
};

struct CaseCounts {
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  std::int64_t skipped = 0;

  void add(const Verdict& verdict);
  CaseCounts& operator+=(const CaseCounts& other);
  [[nodiscard]] std::int64_t judged() const { return passed + failed; }
  [[nodiscard]] std::int64_t all() const { return judged() + skipped; }
};

// One subject's part of a run.
struct Summary {
  std::string op;
  std::string title;  // The subject's.
  std::vector<std::string> targets;
  std::string recipe;
  CaseCounts cases;
  Tally elements;
  std::vector<Reach::Row> reach;
  std::optional<double> directed_share;  // How much of the directed pass a check had time for.
  double seconds = 0;

  [[nodiscard]] std::string label() const { return title.empty() ? op : op + ' ' + title; }
};

Summary empty_summary(const Subject& subject);

// How far one operator had come at one moment. Every count is a total so far, for that operator alone.
struct TimelinePoint {
  double seconds = 0;  // Spent on the operator.
  std::string op;
  std::int64_t cases = 0;
  std::int64_t reached = 0;  // In the report's `timeline_unit`.
  std::int64_t findings = 0;
};

struct Report {
  std::string command;
  std::optional<std::uint64_t> seed;
  std::vector<Summary> summaries;
  std::vector<Finding> findings;
  std::vector<std::string> errors;  // Files that could not be read, and reasons why a run proved nothing.
  bool interrupted = false;
  std::vector<TimelinePoint> timeline;     // In order of time within each operator.
  std::string timeline_unit = "meanings";  // Or "features", where libFuzzer counts.
  // Extra report lines specific to the command, as label and value: {"corpus", "412 inputs"}.
  std::vector<std::pair<std::string, std::string>> facts;

  [[nodiscard]] CaseCounts totals() const;
  [[nodiscard]] Finding* find(std::string_view key);
  [[nodiscard]] std::int64_t findings_of(std::string_view op) const;
  // A finding is known only if all of its keys are.
  void mark_known(const std::set<std::string>& keys);
  // 0 all passed; 1 a finding; 2 an error, or nothing checked; 130 interrupted before any finding.
  [[nodiscard]] int exit_status() const;
};

// Calls `action` on each file until Ctrl-C. An InputError is added to the report, and the next file runs.
void for_each_file(std::span<const std::filesystem::path> files, Report& report,
                   const std::function<void(std::size_t index)>& action);

// Adds an error to the report if a run over files would otherwise succeed without having checked anything.
void require_a_checked_file(Report& report);

}  // namespace quantfuzz::harness
