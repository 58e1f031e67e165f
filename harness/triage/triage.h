// Turns failures into findings, for every command: groups and counts them by key, then reproduces, shrinks,
// explains, saves and folds them.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <span>

#include "harness/base/stopwatch.h"
#include "harness/explain/common_traits.h"
#include "harness/finding/report.h"
#include "harness/judge/reproducer.h"

namespace quantfuzz::harness {

struct CaseFile;

struct RunOptions {
  JudgeOptions judge;
  std::filesystem::path findings_folder;  // If empty, findings are not saved.
  // What `replay` needs to judge a finding as this run did.
  std::string replay_flags;    // Such as "--kernel lib.so".
  bool impose_recipe = false;  // The run overrode the kernel's own recipe.
  std::string supports;        // As CaseFile::supports.
  // If set, gives the command that replays a saved case, in place of the command line's.
  std::function<std::string(const std::filesystem::path&)> replay_command;
  bool shrink = true;
  bool saves_hazards = false;  // A run that passes leaves no files, so only a strict one does this.
  std::optional<double>
      seconds;  // How long the run is to take, if it has a limit. Triage then ends soon after.
  std::function<void(const Finding&)> on_finding;  // Once for each key, as soon as it is shrunk.
};

struct FailingCase {
  const Case& input;
  const Failure& failure;
  const Recipe& recipe;
  Judge* judge = nullptr;           // Null if the kernel cannot be called again.
  std::span<const Case> history;    // The calls that its process made before, oldest first.
  std::filesystem::path file;       // The file that the case came from, if any. Only a dump's is shrunk.
  const Outputs* dumped = nullptr;  // A dump's outputs, which are cut down to the wrong element.
  bool from_fuzzer = false;  // Its workers do the counting, and `history` may lack most of their calls.
};

// A kernel may return from an empty or invalid call before it sets itself up.
inline bool has_work(const Case& call) { return call.x().count() > 0 && !validate(call); }
// Whether a kernel is likely to take one path for both calls, and so to keep state from one for the other.
inline bool have_same_dtypes(const Case& a, const Case& b) {
  return a.x().dtype() == b.x().dtype() && a.attrs.y_dtype == b.attrs.y_dtype;
}

class Triage {
 public:
  Triage(RunOptions options, Report& report)
      : options_(std::move(options)), report_(report), first_(report.findings.size()) {}

  // The failure's finding, new or not; valid until the next add(). The finding's kind may differ: `history`
  // if the case fails only after other calls, and `nondeterministic` if it fails only now and then.
  Finding& add(const FailingCase& failing);
  // Tests each finding's causes on its other failures, and merges the findings of one fault. Call it last.
  void fold();
  void save_hazards(const Subject& subject);
  // The time left for calls that only improve a finding, allowing for the restarts that they need.
  [[nodiscard]] std::chrono::duration<double> time_left(Judge& judge) const;
  // Whether so many such calls would end before that time does, or within a moment.
  [[nodiscard]] bool has_time_for(int calls, Judge& judge) const;

 private:
  Finding* seen_before(const FailingCase& failing);
  [[nodiscard]] Reproducer reproduce(const FailingCase& failing) const;
  [[nodiscard]] std::optional<Reproducer> after_history(const FailingCase& failing, Case input,
                                                        std::span<const Case> history) const;
  Finding& create(const FailingCase& failing, const Reproducer& original);
  [[nodiscard]] std::string command_text(std::string_view command, const std::filesystem::path& file) const;
  [[nodiscard]] CaseFile case_file_of(const Finding& finding, const Subject& subject) const;
  void save(Finding& finding, CaseFile file, std::string_view command);

  // A kind of failure that reproduced as another kind.
  struct Alias {
    std::string key;
    std::uint64_t hits = 0;
  };

  // The failures that a finding stands for.
  struct Sightings {
    void add(const FailingCase& failing);

    CommonTraits traits;
    std::vector<Reproducer> samples;  // The first few small ones with a wrong value.
  };

  RunOptions options_;
  Report& report_;
  std::size_t first_;
  Stopwatch stopwatch_;
  std::map<std::pair<std::string, std::string>, Alias> aliases_;  // By key and owner.
  std::map<std::string, Sightings> sightings_;                    // By Finding::own_key().
};

}  // namespace quantfuzz::harness
