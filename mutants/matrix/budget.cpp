#include "mutants/matrix/budget.h"

#include "harness/check/check.h"
#include "mutants/matrix/processes.h"

namespace quantfuzz::mutants {
namespace {

using namespace harness;

Subject as_in_python(const Mutant& mutant) {
  Subject subject = subject_of(mutant.kernel);
  subject.validation = mutant.fault_class == "traps" ? Validation::refuses : Validation::none;
  KernelFunction& run = subject.variants.front().run;
  run = [inner = run](qf2_call call) {
    call.cores = 1;
    call.tile_columns = 0;
    return inner(call);
  };
  return subject;
}

Report first_finding(const Mutant& mutant, std::uint64_t seed, std::optional<std::int64_t> max_calls) {
  CheckOptions options{.seed = seed, .max_calls = max_calls, .stop_at_first_finding = true};
  options.run.shrink = false;
  options.run.judge.runner.timeout = std::chrono::seconds(1);
  Report report;
  check(as_in_python(mutant), options, report);
  return report;
}

bool shows_in_python(const Report& report) {
  constexpr std::array kUnseen = {FailureKind::out_of_bounds_read, FailureKind::float_state,
                                  FailureKind::write_before_trap};
  return !report.findings.empty() && !contains(kUnseen, report.findings.front().failure.kind);
}

}  // namespace

std::vector<BudgetResult> calls_to_kill(const Selection& selection, const BudgetOptions& options) {
  const auto possible = parallel_map(selection.mutants.size(), options.jobs, [&](std::size_t i) {
    return static_cast<int>(
        shows_in_python(first_finding(*selection.mutants[i], options.first_seed, std::nullopt)));
  });
  std::vector<const Mutant*> mutants;
  for (std::size_t i = 0; i < possible.size(); ++i) {
    if (possible[i] != 0) mutants.push_back(selection.mutants[i]);
  }
  return parallel_map(mutants.size() * options.seeds, options.jobs, [&](std::size_t i) {
    const Mutant* mutant = mutants[i / options.seeds];
    const Report report = first_finding(*mutant, options.first_seed + i % options.seeds, options.max_calls);
    return BudgetResult{mutant, report.findings.empty() ? 0 : report.totals().all()};
  });
}

}  // namespace quantfuzz::mutants
