// What a run did and found. Every output format is a view of this.
#pragma once

#include <filesystem>
#include <functional>

#include "harness/finding/reach.h"
#include "harness/judge/declines.h"

namespace quantfuzz::harness {

// A likely cause of a finding.
struct Cause {
  std::string_view id;
  std::string text;
  // Predicted several elements. Findings that share a confirmed cause are folded into one.
  bool confirmed = false;
  bool has_key = true;  // Whether `id` says it all, and so can be listed as known.

  [[nodiscard]] bool is(const Cause& other) const {
    return id == other.id && (has_key || text == other.text);
  }
};

// One reported problem: all failures of one kernel that share an operator and a kind.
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
  std::string condition;                           // The shapes at which it fails, if probing found a rule.
  std::string seen_only;                           // As CommonTraits::text().
  std::vector<FailureKind> accompanying;           // As accompanying_kinds().
  std::string_view shrink_cut_short;               // As Reproducer::cut_short.
  std::filesystem::path file;                      // Where it was saved, or else `given_file`.
  std::filesystem::path given_file;                // The file that it came from, if any.
  std::vector<std::filesystem::path> other_files;  // Given files that fail in the same way.
  std::string replay_command;
  std::vector<std::string> other_keys;  // Of findings with the same cause that were folded into this one.
  std::vector<std::string> owners;      // Subject::owner of each kernel that has this finding.
  bool known = false;                   // Reported, but it does not fail the run.

  void add_other_file(const std::filesystem::path& other);
  // Takes over the count and the files of a finding with the same cause.
  void absorb(const Finding& other);
  // The key that tells it from another kernel's finding: "quantize/saturation@avx2".
  [[nodiscard]] std::string own_key() const { return owners.empty() ? key : key + '@' + owners.front(); }
};

std::string finding_key(const Operator& op, FailureKind kind);

// The start of a saved finding's note: "quantize/rounding in libmine.so".
struct FindingOrigin {
  std::string key;
  std::string subject;

  [[nodiscard]] std::string text() const { return key + " in " + subject; }
  // Nothing for any other note.
  static std::optional<FindingOrigin> of_note(std::string_view note);
};

struct CaseCounts {
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  std::int64_t skipped = 0;
  std::int64_t compared = 0;         // Of those that passed or failed: some element met the oracle's.
  std::int64_t compared_passed = 0;  // Of those.

  void add(const Verdict& verdict);
  CaseCounts& operator+=(const CaseCounts& other);
  [[nodiscard]] std::int64_t judged() const { return passed + failed; }
  [[nodiscard]] std::int64_t all() const { return judged() + skipped; }
};

// One subject's part of a run.
struct Summary {
  std::string op;
  std::string title;      // The subject's.
  std::string owner;      // Likewise.
  bool compares = false;  // It held variants to each other, and not to the oracle.
  std::string not_run;    // Why the kernel was left out, if it was.
  std::vector<std::string> targets;
  std::string recipe;
  CaseCounts cases;
  Tally elements;
  Declines declines;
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
  std::vector<Finding> hazards;     // `known`, unless the run is strict.
  std::vector<std::string> errors;  // Files that could not be read, and reasons why a run proved nothing.
  std::vector<std::string>
      warnings;  // Reasons why a run may have proved nothing. A strict run fails on them.
  bool interrupted = false;
  std::vector<TimelinePoint> timeline;     // In order of time within each operator.
  std::string timeline_unit = "meanings";  // Or "features", where libFuzzer counts.
  // Extra report lines specific to the command, as label and value: {"corpus", "412 inputs"}.
  std::vector<std::pair<std::string, std::string>> facts;

  [[nodiscard]] CaseCounts totals() const;
  [[nodiscard]] Finding* find(std::string_view key, std::string_view owner);
  [[nodiscard]] std::int64_t findings_of(std::string_view op) const;
  [[nodiscard]] std::int64_t findings_of(const Summary& summary) const;
  // 0 all passed; 1 a finding; 2 an error, or nothing checked; 130 interrupted before any finding.
  [[nodiscard]] int exit_status() const;
};

// Calls `action` on each file until Ctrl-C. An InputError is added to the report, and the next file runs.
void for_each_file(std::span<const std::filesystem::path> files, Report& report,
                   const std::function<void(std::size_t index)>& action);

}  // namespace quantfuzz::harness
