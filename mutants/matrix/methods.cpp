#include "mutants/matrix/methods.h"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "harness/check/check.h"
#include "mutants/matrix/processes.h"
#include "mutants/matrix/usual_test.h"
#include "props/property.h"

namespace quantfuzz::mutants {
namespace {

using namespace harness;

// Call the kernel in this process, because the CPU time limit would not count a worker process's time.
const JudgeOptions kInProcess{.runner = {.isolated = false}};

template <Tolerance kTolerance>
int run_usual_test(const qf_kernel& kernel, std::uint64_t seed) {
  return usual_test_fails(kernel, kTolerance, seed) ? kFound : 0;
}

int run_properties(const qf_kernel& kernel, std::uint64_t seed) {
  constexpr int kCasesEachTurn = 50;
  Judge judge(subject_from_kernel(kernel), kInProcess);
  for (std::uint64_t turn = seed << 32;; ++turn) {
    for (const auto properties : {props::judged_properties(), props::relation_properties()}) {
      for (const props::Property& property : properties) {
        if (property.applies_to(judge.subject()) &&
            !props::check_property(property, judge, {turn, kCasesEachTurn, false}).held)
          return kFound;
      }
    }
  }
}

int run_libfuzzer(const qf_kernel& kernel, std::uint64_t seed) {
  const auto program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("quantfuzz-mutant-fuzzer");
  ::setenv("QUANTFUZZ_MUTANT", kernel.name, 1);
  ::setenv("UBSAN_OPTIONS", "handle_segv=0:handle_sigbus=0:handle_sigfpe=0", 1);
  // Add 1, because libFuzzer takes seed 0 to mean a random seed. Its signal handlers are turned off below, so
  // that a crash ends the process with a signal and leaves no file.
  const std::string seed_flag = fmt::format("-seed={}", seed % UINT32_MAX + 1);
  ::execl(program.c_str(), program.c_str(), seed_flag.c_str(), "-timeout=5", "-exact_artifact_path=/dev/null",
          "-verbosity=0", "-print_funcs=0", "-handle_abrt=0", "-handle_segv=0", "-handle_bus=0",
          "-handle_fpe=0", "-handle_ill=0", nullptr);
  return 2;
}

int run_check(const qf_kernel& kernel, std::uint64_t seed) {
  Report report;
  check(subject_from_kernel(kernel),
        {.run = {.judge = kInProcess, .shrink = false},
         .seed = seed,
         .generated_cases = INT64_MAX,
         .stop_at_first_finding = true},
        report);
  return report.findings.empty() ? 0 : kFound;
}

Attempt run_attempt(Attempt attempt, double seconds) {
  const ProcessExit ending = run_with_cpu_limit(seconds, [&] {
    try {
      return attempt.method->run(*attempt.kernel, attempt.seed);
    } catch (const std::exception&) {
      return 2;
    }
  });
  attempt.killed = ending.status == kFound || ending.signal == SIGSEGV || ending.signal == SIGBUS ||
                   ending.signal == SIGFPE || ending.signal == SIGILL || ending.signal == SIGABRT;
  attempt.seconds = ending.cpu_seconds;
  if (attempt.killed || ending.signal == SIGPROF) return attempt;
  throw std::runtime_error(
      fmt::format("the method {} broke down on {} (status {}, signal {}); is everything built?",
                  attempt.method->name, attempt.kernel->name, ending.status, ending.signal));
}

}  // namespace

std::span<const Method> all_methods() {
  static constexpr Method kMethods[] = {{"usual", run_usual_test<Tolerance::usual>},
                                        {"usual_exact", run_usual_test<Tolerance::none>},
                                        {"properties", run_properties},
                                        {"fuzz_edges", run_libfuzzer},
                                        {"check", run_check}};
  return kMethods;
}

MethodComparison compare_methods(const Selection& selection, const RaceOptions& options) {
  MethodComparison comparison{options};
  for (const Method* method : options.methods) {
    for (const Mutant* mutant : selection.mutants) {
      // The usual test knows only the five first operators.
      for (int i = 0; i < options.seeds && mutant->kernel.abi1() != nullptr; ++i)
        comparison.mutants.push_back({mutant->kernel.abi1(), mutant, method, options.first_seed + i});
    }
    // Skip controls that need alignment or do not report refusals with reasons: the usual test ignores what a
    // kernel declares, and these methods run in process, where a refusal by abort() looks like a crash.
    for (const Control* control : selection.controls) {
      const qf_kernel* kernel = control->kernel.abi1();
      if (kernel != nullptr && kernel->validation == QF_VALIDATES_REASONS && kernel->alignment == 0)
        comparison.controls.push_back({kernel, nullptr, method, options.first_seed});
    }
  }
  for (std::vector<Attempt>* attempts : {&comparison.mutants, &comparison.controls}) {
    *attempts = parallel_map(attempts->size(), options.jobs,
                             [&](std::size_t i) { return run_attempt((*attempts)[i], options.seconds); });
  }
  return comparison;
}

}  // namespace quantfuzz::mutants
