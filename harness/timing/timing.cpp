#include "harness/timing/timing.h"

#include <benchmark/benchmark.h>

#include <cstring>

#include "harness/case/edit.h"
#include "harness/case/halves.h"
#include "harness/generate/space.h"
#include "harness/subject/child.h"
#include "harness/subject/ports.h"
#include "harness/subject/runner.h"

namespace quantfuzz::harness {
namespace {

constexpr int kRepetitions = 3;

// Keeps the quickest repetition, which other processes disturbed least.
class Quickest : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration)
        seconds = std::min(seconds, run.real_accumulated_time / static_cast<double>(run.iterations));
    }
  }

  double seconds = kInfinity;
};

template <class Work>
double seconds_of(const Work& work, double seconds) {
  benchmark::RegisterBenchmark("call",
                               [&](benchmark::State& state) {
                                 for ([[maybe_unused]] const auto turn : state) work();
                               })
      ->MinTime(seconds / kRepetitions)
      ->Repetitions(kRepetitions)
      ->UseRealTime();
  Quickest reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter, "call");
  return reporter.seconds;
}

std::int64_t bytes_of(const qf2_tensor* const* tensors) {
  std::int64_t bytes = 0;
  for (; *tensors != nullptr; ++tensors) bytes += (*tensors)->bytes;
  return bytes;
}

// Reads and writes as many bytes in all as the call does.
double seconds_of_copy(std::int64_t bytes, double seconds) {
  const std::vector<char> from(bytes / 2, 1);
  std::vector<char> to(from.size());
  return seconds_of(
      [&] {
        std::memcpy(to.data(), from.data(), from.size());
        benchmark::DoNotOptimize(to);
      },
      seconds);
}

// The loop runs inside one call of the runner, so that placing the tensors is not timed.
std::optional<Timing> time_call(Subject subject, const Case& input, std::string target, double seconds,
                                bool as_copy = false) {
  Timing timing{std::string(input.op->name), std::move(target),
                fmt::format("{} to {}", name(input.x().dtype()), name(input.attrs.y_dtype)),
                joined_shape(*input.op, input.x().shape())};
  const std::string answer = with_context("kernel '" + timing.target + "'", [&] {
    return run_in_child("while it was timed", std::chrono::duration<double>(120 + 10 * seconds), [&] {
      std::string measured;
      subject.variants = {{"", [&, run = subject.variants.front().run](const qf2_call& call) {
                             const int status = run(call);
                             if (status != QF_OK) return status;
                             const std::int64_t bytes = bytes_of(call.inputs) + bytes_of(call.outputs);
                             measured = fmt::format("{} {}", bytes,
                                                    as_copy ? seconds_of_copy(bytes, seconds)
                                                            : seconds_of([&] { run(call); }, seconds));
                             return status;
                           }}};
      Runner(subject, {.isolated = false}).run(0, input, {});
      return measured;
    });
  });
  if (answer.empty()) return std::nullopt;
  timing.bytes = std::stoll(answer);
  timing.seconds = std::stod(answer.substr(answer.find(' ')));
  return timing;
}

// The subject's simplest signature with ordinary values: one row, a size that fits a cache, and one that does
// not.
std::vector<Case> cases_to_time(const Subject& subject) {
  const Space space(subject);
  std::vector<Case> cases;
  for (const Shape& shape :
       space.shapes().empty() ? std::vector<Shape>{{1, 4096}, {64, 1024}, {2048, 4096}} : space.shapes()) {
    Random random(0);
    CaseSpec spec{space.signatures().front(), shape, space.granularities().front()};
    spec.style = {Aim::ordinary, ScaleStyle::fine, OffsetStyle::positive};
    Case input = space.build(spec, random);
    input.placement = {.at_start = true};
    if (space.admits(input)) cases.push_back(std::move(input));
  }
  return cases;
}

std::optional<Timing> time_port(const Subject& like, Case input, double seconds) {
  for (const Subject& port : port_subjects()) {
    // A port that stores its tensors in another way would move other bytes.
    const bool stores_alike = port.supports.storage() == like.supports.storage() ||
                              info(*dtype_of(input, codes_of(*input.op))).bits >= 8;
    if (stores_alike &&
        port.supports.storage().has_ggml_blocks() == like.supports.storage().has_ggml_blocks() &&
        convert_to_version(input, *port.op) && port.takes(input))
      return time_call(port, input, "port", seconds);
  }
  return std::nullopt;
}

}  // namespace

std::vector<Timing> time_subjects(std::span<const Subject> subjects, double seconds_each) {
  // Subjects that take the same case share its copy and its port.
  std::vector<std::pair<Case, std::vector<const Subject*>>> groups;
  for (const Subject& subject : subjects) {
    for (Case& input : cases_to_time(subject)) {
      const auto group = std::ranges::find_if(groups, [&](const auto& each) {
        const Case& other = each.first;
        return other.op == input.op && other.attrs == input.attrs && other.x().shape() == input.x().shape() &&
               other.x().dtype() == input.x().dtype() && subject.takes(other);
      });
      (group != groups.end() ? *group : groups.emplace_back(std::move(input), 0)).second.push_back(&subject);
    }
  }
  std::vector<Timing> timings;
  for (const auto& [input, members] : groups) {
    std::vector<std::optional<Timing>> rows = {std::nullopt,
                                               time_port(*members.front(), input, seconds_each)};
    for (const Subject* subject : members) {
      rows.push_back(time_call(*subject, input,
                               subject->owner.empty() ? subject->variants.front().name : subject->owner,
                               seconds_each));
      if (rows.back() && !rows.front())
        rows.front() = time_call(*subject, input, "copy", seconds_each, /*as_copy=*/true);
    }
    for (const std::optional<Timing>& row : rows) {
      if (row && rows.front()) timings.emplace_back(*row).of_copy = rows.front()->seconds / row->seconds;
    }
  }
  return timings;
}

}  // namespace quantfuzz::harness
