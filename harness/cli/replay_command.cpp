#include <fmt/format.h>

#include <algorithm>

#include "harness/base/file_io.h"
#include "harness/campaign/programs.h"
#include "harness/check/replay.h"
#include "harness/cli/progress.h"
#include "harness/cli/report_flags.h"
#include "harness/cli/subject_flags.h"
#include "harness/dump/c_test.h"
#include "harness/files/case_file.h"
#include "harness/report/text.h"
#include "harness/subject/plugin.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;

bool wants_sanitizers(const std::filesystem::path& file) {
  try {
    if (!std::filesystem::is_regular_file(file)) return false;
    const std::string text = read_file(file);
    if (text.find("\"sanitize\"") == std::string::npos && text.find(kFuzzerInputNote) == std::string::npos)
      return false;
    // A fuzzer has sanitizers, and its input does not say whether one of them saw the fault.
    const CaseFile read = read_case_file(file);
    return read.sanitize || read.note.starts_with(kFuzzerInputNote);
  } catch (const std::runtime_error&) {
    return false;  // replay() reports the unreadable file later.
  }
}

// Why no sanitizer watches the kernel, or "" if one does.
std::string lack_of_sanitizers(const std::string& kernel) {
  if (!has_sanitized_program()) return "this build has no sanitizers";
  if (std::error_code ignored; !std::filesystem::is_regular_file(kernel, ignored)) return "";
  if (!text_in_library(kernel, "__asan_").empty() || !text_in_library(kernel, "__ubsan_").empty()) return "";
  return fmt::format(
      "{} was built without one: give --kernel an instrumented build, such as libNAME_sanitized.so", kernel);
}

class ReplayCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("PATH", "", paths_, "Case files, or folders of them at any depth");
    subject_.declare(flags);
    subject_.declare_against(flags);
    flags.add_switch("--in-process", subject_.in_process,
                     "Call the kernel in this process, as a debugger needs");
    flags.add_switch("--emit-c", emit_c_, "Run nothing, and print the one case as a test in C");
    report_.declare_strict(flags);
    report_.declare(flags);
  }

  int run() override {
    const auto files = find_case_files(std::vector<std::filesystem::path>(paths_.begin(), paths_.end()));
    if (emit_c_) {
      if (files.size() != 1) throw InputError("--emit-c takes one case file, and there are {}", files.size());
      fmt::print("{}", c_test_text(read_case_file(files.front())));
      return 0;
    }
    Report report{.command = "replay"};
    subject_.preload_sanitizer();
    Progress progress;
    if (const auto file = std::ranges::find_if(files, wants_sanitizers); file != files.end()) {
      if (has_sanitized_program()) rerun_sanitized();
      if (const std::string lack = lack_of_sanitizers(subject_.kernel); !lack.empty())
        report.warnings.push_back(
            fmt::format("{} may fail only under a sanitizer, and {}", file->string(), lack));
    }
    subject_.takes_every_port = true;
    std::vector<Subject> subjects = subject_.subjects(report);
    progress.announce(machine_text());
    ReplayOptions options{.run = subject_.run_options(),
                          .subjects_take_file_recipe = !subject_.kernel.empty() && subject_.recipe.empty(),
                          .subjects_are_ports = subject_.kernel.empty()};
    options.expect_alone_passes = [&, filter = Filter(subject_.filter_text())](const Case& input) {
      return subject_.kernel.empty() && input.op->version > 1 && subject_.wants(*input.op) &&
             filter.admits(input);
    };
    options.on_progress = [&](double share) { progress.show("replay: {:.0f}%", 100 * share); };
    replay(std::vector<std::filesystem::path>(paths_.begin(), paths_.end()), std::move(subjects), options,
           report);
    require_a_checked_file(report, /*empty_cases_count=*/true);
    progress.clear();
    for (const auto& [label, value] : report.facts) {
      if (label == "note") progress.announce("note: " + value);
    }
    return report_.deliver(report);
  }

 private:
  std::vector<std::string> paths_;
  bool emit_c_ = false;
  SubjectFlags subject_;
  ReportFlags report_;
};

const Registration<ReplayCommand> kReplay(
    "replay", 20, "Run case files against the oracle, and the oracle against their `expect`");

}  // namespace
}  // namespace quantfuzz::cli
