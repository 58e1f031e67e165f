#include <fmt/format.h>

#include "harness/case/spelling.h"
#include "harness/check/check.h"
#include "harness/cli/known_flag.h"
#include "harness/cli/progress.h"
#include "harness/cli/report_flags.h"
#include "harness/cli/subject_flags.h"
#include "harness/files/json_field.h"
#include "harness/report/formats.h"
#include "harness/report/text.h"
#include "harness/timing/timing.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;

double gigabytes_per_second(const Timing& timing) {
  return static_cast<double>(timing.bytes) / timing.seconds / 1e9;
}

std::string timings_text(const std::vector<Timing>& timings) {
  std::vector<std::vector<std::string>> rows = {
      {"operator", "work", "shape", "kernel", "ns a call", "GB/s", "of copy"}};
  for (const Timing& each : timings) {
    rows.push_back({each.op, each.work, shape_text(each.shape), each.target,
                    fmt::format("{:.0f}", each.seconds * 1e9),
                    fmt::format("{:.1f}", gigabytes_per_second(each)), fmt::format("{:.2f}", each.of_copy)});
  }
  return timings.empty() ? "" : table_text(rows) + '\n';
}

std::string timings_json(const std::vector<Timing>& timings, const Report& report) {
  Json json = Json::parse(report_json(report));
  json["benchmarks"] = Json::array();
  for (const Timing& each : timings) {
    json["benchmarks"].push_back(
        {{"name", fmt::format("{}/{}/{}", each.op, fmt::join(each.shape, "x"), each.target)},
         {"op", each.op},
         {"target", each.target},
         {"work", each.work},
         {"shape", each.shape},
         {"real_time", each.seconds * 1e9},
         {"time_unit", "ns"},
         {"bytes_per_second", 1e9 * gigabytes_per_second(each)},
         {"of_copy", each.of_copy}});
  }
  return format_json(json);
}

class BenchCommand : public Command {
 public:
  void declare(Flags& flags) override {
    subject_.declare(flags);
    flags.add_seconds("--seconds", seconds_, "Time each row about this long (default 0.06)");
    flags.add("--findings", "DIR", findings_, "Where the shrunk cases of a kernel that fails are saved");
    declare_known(flags, known_);
    report_.declare(flags);
  }

  int run() override {
    constexpr std::int64_t kCheckedCalls = 200;
    if (subject_.kernel.empty())
      throw InputError("bench needs --kernel; the program quantfuzz-bench times the ports");
    Report report{.command = "bench", .seed = 1};
    std::vector<Subject> subjects = subject_.subjects_with_cases(report);
    report_.rules.known = known_keys(known_);
    Progress progress;
    progress.announce(machine_text());
    CheckOptions options{.run = subject_.run_options(), .max_calls = kCheckedCalls};
    options.run.findings_folder = findings_;
    for (const Subject& subject : subjects) check(subject, options, report);
    for (Summary& summary : report.summaries) summary.directed_share.reset();
    conclude(report, report_.rules);
    std::erase_if(subjects, [&](const Subject& subject) {
      return std::ranges::any_of(report.findings, [&](const Finding& each) {
        return !each.known && each.input.op->number == subject.op->number &&
               (each.owners.empty() || contains(each.owners, subject.owner));
      });
    });
    const std::vector<Timing> timings =
        report.interrupted ? std::vector<Timing>() : time_subjects(subjects, seconds_.value_or(0.06));
    if (timings.empty() && !subjects.empty() && !report.interrupted)
      report.errors.emplace_back(
          "nothing was timed: no kernel takes the usual shapes; name one, as in --only shape=8x128");

    write_report_files(report);
    fmt::print("{}", report_.json ? timings_json(timings, report)
                                  : timings_text(timings) + report_text(report, report_.reach));
    std::fflush(stdout);
    print_errors(report);
    return report.exit_status();
  }

 private:
  SubjectFlags subject_;
  std::vector<std::string> known_;
  ReportFlags report_;
  std::optional<double> seconds_;
  std::string findings_ = "findings";
};

const Registration<BenchCommand> kBench("bench", 46,
                                        "Time a plug-in's kernels that pass, beside a copy and the port");

}  // namespace
}  // namespace quantfuzz::cli
