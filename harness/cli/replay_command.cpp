#include <fmt/format.h>

#include <algorithm>

#include "harness/base/file_io.h"
#include "harness/campaign/programs.h"
#include "harness/check/replay.h"
#include "harness/cli/progress.h"
#include "harness/cli/report_flags.h"
#include "harness/cli/subject_flags.h"
#include "harness/files/case_file.h"
#include "harness/report/escape.h"
#include "harness/report/text.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;

bool wants_sanitizers(const std::filesystem::path& file) {
  try {
    return std::filesystem::is_regular_file(file) &&
           read_file(file).find("\"sanitize\"") != std::string::npos && read_case_file(file).sanitize;
  } catch (const std::runtime_error&) {
    return false;  // replay() reports the unreadable file later.
  }
}

class ReplayCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("PATH", "", paths_, "Case files, or folders of them at any depth");
    subject_.declare(flags);
    report_.declare(flags);
  }

  int run() override {
    const auto files = find_case_files(std::vector<std::filesystem::path>(paths_.begin(), paths_.end()));
    Report report{.command = "replay"};
    Progress progress;
    if (const auto file = std::ranges::find_if(files, wants_sanitizers); file != files.end()) {
      if (has_sanitized_program()) {
        rerun_sanitized();
      } else {
        report.facts.emplace_back(
            "note",
            fmt::format("this build has no sanitizers, and {} may fail only under one", file->string()));
      }
    }
    subject_.takes_every_port = true;
    std::vector<Subject> subjects = subject_.subjects(report);
    progress.announce(machine_text());
    ReplayOptions options{.run = subject_.run_options(),
                          .subjects_take_file_recipe = !subject_.kernel.empty() && subject_.recipe.empty()};
    options.expect_alone_passes = [&, filter = Filter(subject_.filter_text())](const Case& input) {
      return subject_.kernel.empty() && input.op->version > 1 && subject_.wants(*input.op) &&
             filter.admits(input);
    };
    options.on_progress = [&](double share) { progress.show("replay: {:.0f}%", 100 * share); };
    replay(std::vector<std::filesystem::path>(paths_.begin(), paths_.end()), std::move(subjects), options,
           report);
    progress.clear();
    for (const auto& [label, value] : report.facts) {
      if (label == "note") progress.announce("note: " + visible(value));
    }
    return report_.deliver(report);
  }

 private:
  std::vector<std::string> paths_;
  SubjectFlags subject_;
  ReportFlags report_;
};

const Registration<ReplayCommand> kReplay(
    "replay", 20, "Run case files against the oracle, and the oracle against their `expect`");

}  // namespace
}  // namespace quantfuzz::cli
