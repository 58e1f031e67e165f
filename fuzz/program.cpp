// libFuzzer's entry points. The program fuzzes the plug-in that is linked into it, or else the one that
// QUANTFUZZ_FUZZ_KERNEL names, or else the ports.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "fuzz/campaign_worker.h"
#include "harness/campaign/program_settings.h"
#include "harness/case/spelling.h"
#include "harness/files/recipe_file.h"
#include "harness/report/text.h"
#include "harness/subject/plugin.h"
#include "harness/subject/ports.h"
#include "harness/triage/triage.h"

#pragma weak quantfuzz_plugin
#pragma weak quantfuzz_plugin2
// Defined by a program that is for one operator.
extern "C" __attribute__((weak)) const char* quantfuzz_fuzz_operator();

namespace quantfuzz::fuzz {
namespace {

// The counters of count_path(), and then the one that `note_rejection` sets. libFuzzer clears and
// scans whole words, so the size is a multiple of the alignment.
__attribute__((section("__libfuzzer_extra_counters"),
               aligned(64))) std::uint8_t extra_counters[kCounterCount + 64];

// These objects are never destroyed, because libFuzzer calls exit() while its threads still run.
Target* target = nullptr;
CampaignWorker* worker = nullptr;  // In place of `target`, under `quantfuzz fuzz`.
bool minimizing = false;

bool has_linked_plugin() { return &quantfuzz_plugin != nullptr || &quantfuzz_plugin2 != nullptr; }

bool fuzzes_a_plugin(const ProgramSettings& settings) {
  return has_linked_plugin() || !settings.kernel.empty();
}

std::vector<Subject> chosen_subjects(const ProgramSettings& settings) {
  const std::vector<std::string> names = settings.target_names();
  std::vector<Subject> subjects;
  if (fuzzes_a_plugin(settings)) {
    subjects = has_linked_plugin() ? subjects_from_plugin({&quantfuzz_plugin, &quantfuzz_plugin2}, "plug-in")
                                   : load_plugin_in_process(settings.kernel);
    std::erase_if(subjects, [&](const Subject& subject) {
      return !subject.missing_cpu_features.empty() ||
             (!names.empty() && std::ranges::count(names, subject.variants.front().name) == 0);
    });
  } else {
    subjects = port_subjects(names);
  }

  std::string op_name = &quantfuzz_fuzz_operator != nullptr ? quantfuzz_fuzz_operator() : "";
  if (op_name.empty()) op_name = settings.op;
  if (!op_name.empty())
    std::erase_if(subjects, [op = &parse_operator(op_name)](const Subject& subject) {
      return subject.op->number != op->number;
    });
  if (subjects.empty()) throw InputError("there is no such kernel that this CPU can run");
  for (Subject& subject : subjects) {
    subject.supports = subject.supports.narrowed(Filter(settings.only));
    if (!settings.recipe.empty()) subject.recipe = load_recipe(settings.recipe);
  }
  remove_subjects_without_cases(subjects);
  return subjects;
}

void abort_on_failure(const Subject& subject, const Case& input, const Verdict& verdict) {
  if (verdict.failures.empty()) return;
  Report report;
  for (const Failure& failure : verdict.failures)
    fmt::print(stderr, "\n{}",
               finding_text(Triage({}, report).add({input, failure, subject.recipe}), std::nullopt));
  fmt::print(stderr, "  `quantfuzz corpus show` turns the input that libFuzzer saves into a case file\n\n");
  std::abort();
}

// Whether this process only starts libFuzzer's workers.
bool starts_workers(std::span<char*> arguments) {
  return std::ranges::any_of(arguments, [](std::string_view each) { return each.starts_with("-jobs="); });
}

void initialize(std::span<char*> arguments) {
  const ProgramSettings settings = ProgramSettings::from_environment();
  int parent_pipe = -1;
  int shared = -1;
  if (!settings.campaign.empty()) {
    std::istringstream(settings.campaign) >> parent_pipe >> shared;
    die_with_campaign(parent_pipe);
    // Loading a plug-in may be slow, or change the folder in which the workers start.
    if (starts_workers(arguments)) return;
  }
  if (shared >= 0) {
    worker = new CampaignWorker(shared, chosen_subjects(settings), extra_counters);
    return;
  }
  // A parent pipe without shared memory means `corpus minimize`, which only drops failing inputs.
  minimizing = parent_pipe >= 0;
  target = new Target(chosen_subjects(settings), {.counters = extra_counters,
                                                  .on_verdict = minimizing ? nullptr : abort_on_failure,
                                                  .kernels_may_trap = fuzzes_a_plugin(settings)});
}

const Target& mutating_target() { return worker != nullptr ? worker->target() : *target; }

// Given no corpus, libFuzzer starts from a newline, which is no case and so reaches no instrumented code.
// Before version 15 it then exits with "no interesting inputs", so give it a feature. Later versions discard
// the features of a rejected input, except in a merge, which must keep only cases.
void note_rejection() { extra_counters[kCounterCount] = minimizing ? 0 : 1; }

// The defaults go first, so the user's own flags override them. Hit counts are off because they mostly
// measure a tensor's size, and so reward slow cases. The entropic schedule is off because, with thousands of
// features for each input, it takes over a third of the time.
void add_default_flags(int& argc, char**& argv) {
  static std::array<std::string, 2> defaults = {"-use_counters=0", "-entropic=0"};
  static std::vector<char*> arguments = {argv[0], defaults[0].data(), defaults[1].data()};
  arguments.insert(arguments.end(), argv + 1, argv + argc + 1);
  argc += defaults.size();
  argv = arguments.data();
}

std::string_view view(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

std::size_t deliver(const std::string& bytes, std::uint8_t* out) {
  std::ranges::copy(bytes, out);
  return bytes.size();
}

}  // namespace
}  // namespace quantfuzz::fuzz

using namespace quantfuzz::fuzz;

extern "C" {

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  add_default_flags(*argc, *argv);
  try {
    initialize({*argv, static_cast<std::size_t>(*argc)});
  } catch (const std::exception& error) {
    fmt::print(stderr, "quantfuzz: {}\n", error.what());
    std::exit(2);
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (worker != nullptr ? worker->run(view(data, size)) : target->run(view(data, size))) return 0;
  note_rejection();
  return -1;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  return deliver(mutating_target().mutate(view(data, size), most, seed), data);
}

std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* first, std::size_t first_size,
                                      const std::uint8_t* second, std::size_t second_size, std::uint8_t* out,
                                      std::size_t most, unsigned seed) {
  return deliver(mutating_target().cross(view(first, first_size), view(second, second_size), most, seed),
                 out);
}

// Allocation stacks are not recorded, since most are the harness's. Container checks are off, since the
// uninstrumented harness does not update their annotations.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
const char* __asan_default_options() {
  return "malloc_context_size=0:quarantine_size_mb=8:detect_container_overflow=0";
}

}  // extern "C"
