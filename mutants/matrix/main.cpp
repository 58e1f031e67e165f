// quantfuzz-mutants: how many faulty kernels does the harness catch?
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <thread>

#include "mutants/matrix/tables.h"

namespace quantfuzz::mutants {
namespace {

struct Flags {
  std::vector<std::string> only;
  bool json = false;
  bool list = false;
  bool verbose = false;
  bool huge = false;
  bool full = false;
  std::int64_t max_calls = 0;
  MatrixOptions matrix{.jobs = static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 8U))};
  RaceOptions comparison;
  std::vector<std::string> methods;
};

Selection select(const Flags& flags) {
  std::vector<std::string> unmatched = flags.only;
  const auto wanted = [&](std::initializer_list<std::string_view> labels) {
    bool named = flags.only.empty();
    for (const std::string_view label : labels) {
      std::erase(unmatched, label);
      named = named || std::ranges::find(flags.only, label) != flags.only.end();
    }
    return named;
  };
  Selection selection;
  for (const Mutant& mutant : all_mutants()) {
    if (mutant.huge() && !flags.huge && !flags.list) continue;
    if (wanted({mutant.name(), mutant.fault_class, mutant.kernel.op, "mutants"}))
      selection.mutants.push_back(&mutant);
  }
  for (const Control& control : all_controls()) {
    if (wanted({control.kernel.name, control.kernel.op, "controls"})) selection.controls.push_back(&control);
  }
  if (unmatched.empty()) return selection;
  throw harness::InputError(find_kernel(unmatched.front()) != nullptr
                                ? fmt::runtime("'{}' needs --huge")
                                : fmt::runtime("'{}' is no mutant, control, class or operator: see --list"),
                            unmatched.front());
}

void list(const Selection& selection) {
  const auto line = [](const Kernel& kernel, std::string_view group, std::string_view description) {
    fmt::print("{:<31}{:<17}{:<17}{}\n", kernel.name, kernel.op, group, description);
  };
  for (const Mutant* mutant : selection.mutants)
    line(mutant->kernel, mutant->fault_class, mutant->description);
  for (const Control* control : selection.controls) line(control->kernel, "controls", control->description);
}

int measure(Flags flags, const Selection& selection) {
  if (flags.max_calls > 0) {
    const auto results = calls_to_kill(
        selection, {flags.max_calls, flags.matrix.seed, flags.comparison.seeds, flags.matrix.jobs});
    fmt::print("{}", flags.json ? json_of(results, flags.max_calls)
                                : text_of(results, flags.max_calls, flags.verbose));
    return 0;
  }
  const Matrix matrix = flags.methods.empty() ? run_matrix(selection, flags.matrix) : Matrix{};
  if (!flags.json) fmt::print("{}", text_of(matrix, flags.verbose));
  std::optional<MethodComparison> comparison;
  if (flags.full) {
    for (const Method& method : all_methods()) {
      if (flags.methods.empty() || std::ranges::count(flags.methods, method.name) > 0)
        flags.comparison.methods.push_back(&method);
    }
    flags.comparison.first_seed = flags.matrix.seed;
    flags.comparison.jobs = flags.matrix.jobs;
    comparison = compare_methods(selection, flags.comparison);
    if (!flags.json) fmt::print("\n{}", text_of(*comparison, flags.verbose));
  }
  if (flags.json) fmt::print("{}", json_of(matrix, comparison ? &*comparison : nullptr));
  return matrix.perfect() ? 0 : 1;
}

int run(int argc, char** argv) {
  Flags flags;
  CLI::App app("Runs the harness against kernels with known faults, and against correct ones");
  app.add_option("--only", flags.only, "Names, classes or operators; or 'mutants' or 'controls'")
      ->delimiter(',');
  app.add_flag("--list", flags.list, "Describe the mutants and controls");
  app.add_flag("--json", flags.json, "Print one JSON object");
  app.add_flag("--verbose", flags.verbose, "Print a line for each mutant");
  app.add_flag("--huge", flags.huge, "Add the mutants that need 2^31 elements (minutes, and 7 GB of memory)");
  app.add_flag("--whole-controls", flags.matrix.whole_controls,
               "Check the block controls on more than 1,024 elements too");
  app.add_option("--seed", flags.matrix.seed, "Seed of the generated cases")->check(CLI::NonNegativeNumber);
  app.add_option("--save", flags.matrix.save, "Write each shrunk case into this folder")->type_name("DIR");
  app.add_option("--jobs", flags.matrix.jobs, "Processes at once")->check(CLI::Range(1, 256));
  CLI::Option* full =
      app.add_flag("--full", flags.full, "Also compare the methods of testing, at equal time");
  std::vector<std::string> methods;
  methods.reserve(all_methods().size());
  for (const Method& method : all_methods()) methods.emplace_back(method.name);
  app.add_option("--methods", flags.methods, "Only these, and no kill matrix")
      ->delimiter(',')
      // Scripts for release 0.1 may name the second fuzzing method that it had.
      ->transform([](const std::string& method) { return method == "fuzz_meaning" ? "fuzz_edges" : method; })
      ->check(CLI::IsMember(methods))
      ->needs(full);
  app.add_option("--seconds", flags.comparison.seconds, "Processor time for each method, mutant and seed")
      ->check(CLI::Range(0.01, 3600.0))
      ->capture_default_str()
      ->needs(full);
  app.add_option("--seeds", flags.comparison.seeds,
                 "For --full and --max-calls: how many seeds, from --seed on")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_option("--max-calls", flags.max_calls,
                 "In place of the kill matrix, count the calls that each kill takes")
      ->check(CLI::PositiveNumber)
      ->excludes(full);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const Selection selection = select(flags);
  if (flags.list) {
    list(selection);
    return 0;
  }
  return measure(flags, selection);
}

}  // namespace
}  // namespace quantfuzz::mutants

int main(int argc, char** argv) {
  try {
    return quantfuzz::mutants::run(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "quantfuzz-mutants: {}\n", error.what());
    return 2;
  }
}
