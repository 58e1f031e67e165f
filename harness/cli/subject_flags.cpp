#include "harness/cli/subject_flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>

#include "harness/campaign/programs.h"
#include "harness/case/named_formats.h"
#include "harness/case/spelling.h"
#include "harness/cli/progress.h"
#include "harness/files/recipe_file.h"
#include "harness/generate/space.h"
#include "harness/report/escape.h"
#include "harness/subject/plugin.h"
#include "harness/subject/ports.h"

namespace quantfuzz::cli {

using namespace harness;

namespace {

// An instrumented plug-in loads only in a program that has the sanitizers' runtime.
std::vector<Subject> load_with_its_runtime(const std::string& library,
                                           std::chrono::duration<double> timeout) {
  try {
    return load_plugin(library, timeout);
  } catch (const InputError& error) {
    for (const std::string prefix : {"__asan_", "__ubsan_", "__sanitizer_", "__sancov_"}) {
      if (std::string_view(error.what()).find("undefined symbol: " + prefix) != std::string_view::npos)
        rerun_sanitized();
    }
    throw;
  }
}

std::vector<Subject> plugin_subjects(const SubjectFlags& flags) {
  // A timeout that suits a call may be too short for the dynamic linker.
  constexpr double kMinSecondsToLoad = 2;
  flags.preload_sanitizer();
  std::vector<Subject> subjects = load_with_its_runtime(
      flags.kernel, flags.timeout ? std::chrono::duration<double>(std::max(*flags.timeout, kMinSecondsToLoad))
                                  : kPluginLoadTimeout);
  if (flags.in_process) subjects = load_plugin_in_process(flags.kernel);
  for (const Subject& subject : subjects) {
    if (Space(subject).empty()) {
      throw InputError("plug-in {}: kernel '{}': no case of {} fits what it supports{}", flags.kernel,
                       subject.variants.front().name, subject.op->name, conflicting_terms(subject));
    }
  }
  return subjects;
}

std::string name_of(const Subject& subject) { return subject.variants.front().name; }

// The kernels of the plug-in that one of the patterns matches; all of them if there is no pattern.
std::vector<Subject> kernels_named(std::vector<Subject> subjects, const std::vector<std::string>& patterns,
                                   const std::string& library) {
  const auto matches = [](const std::string& pattern, const Subject& subject) {
    return pattern == name_of(subject) || ::fnmatch(pattern.c_str(), name_of(subject).c_str(), 0) == 0;
  };
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(subjects, [&](const Subject& each) { return matches(pattern, each); }))
      throw InputError("plug-in {}: has no kernel named '{}'; it has {}", library, pattern,
                       joined(subjects, ", ", name_of));
  }
  std::erase_if(subjects, [&](const Subject& subject) {
    return !patterns.empty() &&
           std::ranges::none_of(patterns, [&](const std::string& each) { return matches(each, subject); });
  });
  return subjects;
}

// Appends each subject again, paired with the reference for its operator.
void add_pairs(std::vector<Subject>& subjects, const std::vector<Subject>& references, Report& report) {
  const std::size_t count = subjects.size();
  for (std::size_t i = 0; i < count; ++i) {
    Subject subject = subjects[i];
    const auto reference = std::ranges::find_if(references, [&](const Subject& each) {
      return each.op->number == subject.op->number && each.title == subject.title &&
             each.missing_cpu_features.empty();
    });
    if (reference == references.end()) continue;
    std::erase_if(subject.variants, [&](const Subject::Variant& each) {
      return each.name == name_of(*reference) && subject.owner == reference->owner;
    });
    if (subject.variants.empty()) continue;
    Subject both = paired(*reference, subject, Against::first);
    both.title += fmt::format("{}against {}", both.title.empty() ? "" : " ", name_of(*reference));
    both.validation = Validation::none;
    if (reference->supports.storage() == subject.supports.storage() && !Space(both).empty()) {
      subjects.push_back(std::move(both));
    } else {
      report.warnings.push_back(
          fmt::format("{}: '{}' takes no case in the same form as '{}', so the two were not compared",
                      subject.op->name, name_of(subject), name_of(*reference)));
    }
  }
  if (subjects.size() == count)
    throw InputError("--against leaves no two kernels of one operator to compare");
}

constexpr std::string_view kEveryOperator = "all";

// The named format in --op, or null.
const NamedFormat* format_in(const std::vector<std::string>& ops) {
  for (const std::string& word : ops) {
    const NamedFormat* format = find_named_format(word);
    if (format != nullptr && ops.size() > 1)
      throw InputError("--op {} narrows the cases, so it must be the only --op", word);
    if (format != nullptr) return format;
  }
  return nullptr;
}

const Operator& operator_in(const std::string& word) {
  const NamedFormat* format = find_named_format(word);
  return parse_operator(format != nullptr ? format->op : word);
}

// The first operator in `ops` that has no subject, or null.
const Operator* operator_without_subject(const std::vector<std::string>& ops,
                                         const std::vector<Subject>& subjects) {
  for (const std::string& word : ops) {
    if (word == kEveryOperator) continue;
    const Operator* op = &operator_in(word);
    if (std::ranges::none_of(subjects, [&](const Subject& each) { return each.op->number == op->number; }))
      return op;
  }
  return nullptr;
}

}  // namespace

void SubjectFlags::declare(Flags& flags) {
  declare_without_recipe(flags);
  flags.add_nonempty("--recipe", "R", recipe,
                     "Hold the kernel to this preset or recipe file, not to its own");
}

void SubjectFlags::declare_without_recipe(Flags& flags) {
  flags.add_nonempty("--kernel", "LIB", kernel, "Test this plug-in, not the ports");
  flags.add("--op", "OP", ops, "Only this operator, named format, or `all` ports; may be repeated");
  flags.add("--target", "NAME", targets,
            "Only this SIMD target, or kernel of the plug-in; may be a pattern, and repeated");
  flags.add("--only", "FILTER", only, "Only such cases, e.g. 'x=float16 y_dtype=int8,int4 offset=none'");
  flags.add_seconds("--timeout", timeout, "A call that takes longer is a hang (default 5)");
}

void SubjectFlags::declare_against(Flags& flags) {
  flags.add_nonempty("--against", "NAME", against, "Also hold every other variant to the bits of this one");
}

void SubjectFlags::preload_sanitizer() const {
  if (const std::string runtime = text_in_library(kernel, "libasan.so."); !runtime.empty())
    rerun_preloading(runtime);
}

std::string SubjectFlags::filter_text() const {
  const NamedFormat* format = format_in(ops);
  return format != nullptr ? filter_with(*format, joined(only, " ")) : joined(only, " ");
}

bool SubjectFlags::wants(const Operator& op) const {
  // Every word is parsed, so that a misspelt one is never passed over.
  return ops.empty() || std::ranges::count_if(ops, [&](const std::string& word) {
                          return word == kEveryOperator || operator_in(word).number == op.number;
                        }) > 0;
}

std::vector<Subject> SubjectFlags::subjects(Report& report) const {
  const Filter filter(filter_text());
  const std::vector<Subject> declared = kernel.empty() ? std::vector<Subject>() : plugin_subjects(*this);
  const auto named = [&](const std::vector<std::string>& names) {
    return kernel.empty() ? port_subjects(names) : kernels_named(declared, names, kernel);
  };
  std::vector<Subject> all = named(targets);
  std::erase_if(all, [&](const Subject& subject) {
    const Operator& first = operators()[subject.op->number];
    const int asked = std::max(filter.version(), ops.empty() ? 1 : first.version);
    const bool is_unasked =
        kernel.empty() && subject.op->version > asked && !takes_every_port && !contains(ops, kEveryOperator);
    return !wants(first) || is_unasked;
  });

  std::vector<std::string> left_out;
  for (const Subject& subject : all) {
    if (subject.missing_cpu_features.empty()) continue;
    report.summaries.push_back(empty_summary(subject));
    report.summaries.back().not_run =
        fmt::format("{} needs {}", name_of(subject), fmt::join(subject.missing_cpu_features, " "));
    left_out.push_back(fmt::format("kernel '{}' needs {}, which /proc/cpuinfo does not list",
                                   subject.variants.front().name,
                                   fmt::join(subject.missing_cpu_features, " ")));
  }
  std::erase_if(all, [](const Subject& subject) { return !subject.missing_cpu_features.empty(); });
  if (!left_out.empty()) {
    const std::string why = joined(left_out, "; ");
    if (all.empty()) throw InputError("nothing was checked: " + why);
    write_log(fmt::format("left out: {}\n", visible(why)));
    report.facts.emplace_back("left out", why);
  }
  if (const Operator* op = operator_without_subject(ops, all)) {
    throw InputError(kernel.empty() ? fmt::format("{} has no port: give a plug-in with --kernel", op->name)
                                    : fmt::format("plug-in {}: has no kernel for {}", kernel, op->name));
  }

  const std::optional<Recipe> imposed = recipe.empty() ? std::nullopt : std::optional(load_recipe(recipe));
  for (Subject& subject : all) {
    subject.supports = subject.supports.narrowed(filter);
    if (const NamedFormat* format = format_in(ops);
        format != nullptr && !kernel.empty() && subject.recipe == Recipe{})
      subject.recipe = *find_preset(format->recipe);
    subject.recipe = imposed.value_or(subject.recipe);
  }
  if (!against.empty()) add_pairs(all, named({against}), report);
  return all;
}

std::vector<Subject> SubjectFlags::subjects_with_cases(Report& report) const {
  std::vector<Subject> kept = subjects(report);
  if (const NamedFormat* format = format_in(ops);
      format != nullptr && std::ranges::all_of(kept, [](const Subject& each) { return Space(each).empty(); }))
    throw InputError("nothing was checked: no {} takes a case of {}",
                     kernel.empty() ? "port" : "kernel of the plug-in", format->name);
  const std::vector<Subject> removed = remove_subjects_without_cases(kept);
  if (const Operator* op = operator_without_subject(ops, kept))
    throw InputError("--only leaves no case of {}", op->name);
  for (const Subject& subject : removed) {
    const auto is_of_its_op = [&](const Subject& each) { return each.op->number == subject.op->number; };
    if (kernel.empty() && (!subject.title.empty() || std::ranges::any_of(kept, is_of_its_op))) continue;
    write_log(fmt::format("--only leaves no case of {}{}\n", subject.op->name,
                          kernel.empty() ? "" : " for " + visible(subject.variants.front().name)));
  }
  return kept;
}

RunOptions SubjectFlags::run_options() const {
  RunOptions options;
  options.judge.runner.isolated = !in_process;
  if (timeout) options.judge.runner.timeout = std::chrono::duration<double>(*timeout);
  std::vector<std::string> repeated;
  if (!kernel.empty()) repeated.push_back("--kernel " + shell_path(kernel));
  if (!against.empty()) repeated.push_back("--against " + shell_quoted(against));
  if (!recipe.empty()) repeated.push_back("--recipe " + shell_path(recipe));
  if (timeout) repeated.push_back(fmt::format("--timeout {}", *timeout));
  // --target is repeated only for a plug-in: the CPU that replays may lack a port's SIMD target.
  for (std::size_t i = 0; !kernel.empty() && i < targets.size(); ++i)
    repeated.push_back("--target " + shell_quoted(targets[i]));
  options.replay_flags = joined(repeated, " ");
  options.impose_recipe = !recipe.empty() || (format_in(ops) != nullptr && !kernel.empty());
  return options;
}

ProgramSettings SubjectFlags::program_settings(std::span<const Subject> subjects) const {
  // The fuzz program gets the names that the patterns matched.
  std::vector<std::string> names;
  for (const Subject& subject : targets.empty() ? std::span<const Subject>() : subjects) {
    for (const Subject::Variant& variant : subject.variants) {
      if (!contains(names, variant.name)) names.push_back(variant.name);
    }
  }
  return {.kernel = std::filesystem::exists(kernel) ? std::filesystem::absolute(kernel).string() : kernel,
          .targets = joined(names, "\n"),
          .only = filter_text(),
          .recipe = recipe.empty() ? "" : recipe_file_text(subjects.front().recipe, kRecipeFormat)};
}

}  // namespace quantfuzz::cli
