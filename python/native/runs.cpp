#include "python/native/runs.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "harness/case/edit.h"
#include "harness/case/spelling.h"
#include "harness/check/check.h"
#include "harness/check/replay.h"
#include "harness/explain/known_keys.h"
#include "harness/files/recipe_file.h"
#include "harness/finding/conclusion.h"
#include "harness/identify/identify.h"
#include "harness/identify/words.h"
#include "harness/report/formats.h"
#include "harness/report/text.h"

namespace quantfuzz::python {
namespace {

template <class Type>
Type field(nb::handle object, const char* name) {
  return nb::cast<Type>(object.attr(name));
}

Subject subject_from(Host& host, nb::handle adaptor) {
  const Operator& op =
      parse_operator(field<std::string>(adaptor, "op")).in_version(field<int>(adaptor, "version"));
  const Filter filter(field<std::string>(adaptor, "filter"));
  Subject subject{
      .op = &op,
      .variants = {{field<std::string>(adaptor, "name"), host.kernel(op, filter.storage(), adaptor)}},
      .supports = filter,
      .recipe = recipe_from(field<std::string>(adaptor, "recipe")),
      .validation = field<bool>(adaptor, "refuses") ? Validation::refuses : Validation::none};
  const auto bytes = field<std::optional<std::string>>(adaptor, "meaning_of_bytes");
  subject.can_express = [dtype = bytes ? std::optional(parse_dtype(*bytes))
                                       : std::nullopt](const Call& call) { return can_express(call, dtype); };
  if (field<bool>(adaptor, "stops_slow_calls"))
    subject.limit_next_call = [&host](double seconds) { host.limit_next_call(seconds); };
  if (field<bool>(adaptor, "spawns")) {
    subject.prepare = [adaptor] {
      const nb::gil_scoped_acquire gil;
      if (const auto problem = nb::cast<std::string>(adaptor.attr("spawn")()); !problem.empty())
        throw InputError(problem);
    };
  }
  return subject;
}

// Warns of each key that no finding could have.
PassRules pass_rules(nb::handle settings, Report& report) {
  PassRules rules{.strict = field<bool>(settings, "strict")};
  for (const std::string& key : field<std::vector<std::string>>(settings, "known")) {
    rules.known.insert(key);
    if (!is_finding_key(key) && !is_cause_key(key))
      report.warnings.push_back(
          fmt::format("known: {} is an unknown key. A key is a finding's, such as quantize/rounding, or a "
                      "cause's, such as quantize/ties_away",
                      in_quotes(key)));
  }
  return rules;
}

RunOptions run_options(nb::handle adaptor, nb::handle settings, const PassRules& rules) {
  RunOptions options{.findings_folder = field<std::string>(settings, "findings"),
                     .impose_recipe = true,
                     .supports = field<std::string>(adaptor, "hidden_terms")};
  options.judge.runner = {field<bool>(adaptor, "isolated"),
                          std::chrono::duration<double>(field<double>(settings, "timeout"))};
  options.saves_hazards = rules.strict;
  options.judge.known_cause = known_causes(rules.known);
  options.replay_command = [adaptor](const std::filesystem::path& file) {
    const nb::gil_scoped_acquire gil;
    return nb::cast<std::string>(adaptor.attr("replay_command")(to_python(file.string())));
  };
  return options;
}

nb::tuple call_details(const Case& input, const Storage& storage) {
  nb::dict places;
  for (const TensorSpec& spec : input.op->inputs) {
    const View view = input.placement.views[spec.slot()];
    if (input.inputs[spec] && !Strided(input.x().dtype(), input.inputs[spec]->shape(), view).is_dense())
      places[to_python(spec.name)] = nb::make_tuple(0, view.row_gap, view.transposed);
  }
  return nb::make_tuple(inputs_to_python(input, storage), to_python(*input.op, input.attrs),
                        inputs_to_python(input), places, output_types(input, storage));
}

// `storage` is null for a finding without its calls: the caller of verify has the tensors, and they may be
// huge.
nb::dict finding_details(const Finding& finding, const Report& report, const Storage* storage) {
  nb::dict details;
  details["text"] = to_python(finding_text(finding, report.seed));
  const int version = version_for(*finding.input.op, finding.recipe);
  const Recipe recipe = in_version(finding.recipe, version);
  details["recipe"] = recipe_argument(recipe, nearest_preset(recipe, version));
  nb::list calls;
  if (storage != nullptr) {
    for (const Case& earlier : finding.input.earlier) calls.append(call_details(earlier, *storage));
    calls.append(call_details(finding.input, *storage));
  }
  details["calls"] = calls;
  details["valid"] = !validate(finding.input);
  return details;
}

// Gives the findings or hazards from `first` to `end` their calls, and the adaptor that made those. `list`
// has the details of `all`.
void add_calls(nb::handle list, const std::vector<Finding>& all, std::size_t first, std::size_t end,
               const Report& report, nb::handle adaptor) {
  const Filter filter(field<std::string>(adaptor, "filter"));
  for (std::size_t i = first; i < end; ++i) {
    nb::dict details = finding_details(all[i], report, &filter.storage());
    details["adaptor"] = adaptor;
    list[i] = details;
  }
}

void add_all_calls(const nb::dict& result, const Report& report, nb::handle adaptor) {
  add_calls(result["findings"], report.findings, 0, report.findings.size(), report, adaptor);
  add_calls(result["hazards"], report.hazards, 0, report.hazards.size(), report, adaptor);
}

}  // namespace

Recipe recipe_from(const std::string& text) {
  Recipe recipe = load_recipe(text);
  recipe.nibbles = Recipe::Nibbles::low_first;
  return recipe;
}

nb::dict result_of(const Report& report, const std::string& json, const std::string& heading,
                   const Host& host) {
  nb::dict result;
  result["json"] = to_python(json);
  result["heading"] = to_python(heading);
  result["text"] = to_python(report_text(report));
  nb::list findings;
  for (const Finding& finding : report.findings) findings.append(finding_details(finding, report, nullptr));
  result["findings"] = findings;
  nb::list hazards;
  for (const Finding& hazard : report.hazards) hazards.append(finding_details(hazard, report, nullptr));
  result["hazards"] = hazards;
  result["stopped_by"] = host.stopped_by();
  return result;
}

nb::dict run_check(const nb::list& adaptors, nb::handle settings, nb::handle should_stop) {
  Host host(should_stop);
  const nb::object adaptor = adaptors[0];
  const bool compares = adaptors.size() > 1;
  Subject subject = subject_from(host, adaptor);
  if (compares) subject = paired(subject, subject_from(host, adaptors[1]), Against::first_by_symptom);
  Report report{.command = compares ? "compare" : "check", .seed = field<std::uint64_t>(settings, "seed")};
  const PassRules rules = pass_rules(settings, report);
  const CheckOptions options{.run = run_options(adaptor, settings, rules),
                             .seed = *report.seed,
                             .seconds = field<std::optional<double>>(settings, "seconds"),
                             .max_calls = field<std::optional<std::int64_t>>(settings, "max_calls"),
                             .sizes = static_cast<Sizes>(field<int>(settings, "sizes"))};
  host.run([&] { check(subject, options, report); });
  conclude(report, rules);
  nb::dict result = result_of(report, report_json(report), "", host);
  add_all_calls(result, report, adaptor);
  return result;
}

nb::dict run_identify(nb::handle adaptor, nb::handle settings, const std::string& save,
                      nb::handle should_stop) {
  Host host(should_stop);
  const Subject subject = subject_from(host, adaptor);
  Report report{.command = "identify", .seed = field<std::uint64_t>(settings, "seed")};
  const IdentifyOptions options{
      .run = run_options(adaptor, settings, {}), .seed = *report.seed, .recipe_file = save};
  std::vector<Identification> found;
  host.run([&] {
    if (auto one = identify(subject, options, report)) found.push_back(std::move(*one));
  });
  conclude(report, {});
  nb::dict result = result_of(report, identifications_json(found, report),
                              found.empty() ? "" : identification_text(found[0]), host);
  add_all_calls(result, report, adaptor);
  return result;
}

nb::list describe_cases(const std::vector<std::string>& paths) {
  nb::list all;
  for (const auto& path : find_case_files(std::vector<std::filesystem::path>(paths.begin(), paths.end()))) {
    try {
      CaseFile file = read_case_file(path);
      const int version =
          convert_to_version(file.input, operators()[file.input.op->number]) ? 1 : file.input.op->version;
      const auto recipe = file.recipe ? std::optional(recipe_file_text(*file.recipe, version)) : std::nullopt;
      all.append(nb::make_tuple(to_python(path.string()),
                                nb::make_tuple(to_python(file.input.op->name), version, file.supports, recipe,
                                               static_cast<bool>(validate(file.input)))));
    } catch (const InputError& error) {
      all.append(nb::make_tuple(to_python(path.string()), to_python(error.what())));
    }
  }
  return all;
}

nb::dict run_replay(const nb::list& groups, nb::handle settings, const std::vector<std::string>& errors,
                    const std::vector<std::string>& warnings, nb::handle should_stop) {
  Host host(should_stop);
  Report report{.command = "replay", .errors = errors, .warnings = warnings};
  const PassRules rules = pass_rules(settings, report);
  std::vector<std::size_t> firsts = {0};
  for (const nb::handle group : groups) {
    const nb::object adaptor = group[0];
    const auto files = nb::cast<std::vector<std::string>>(group[1]);
    const Subject subject = subject_from(host, adaptor);
    const ReplayOptions options{.run = run_options(adaptor, settings, rules)};
    host.run([&] {
      replay(std::vector<std::filesystem::path>(files.begin(), files.end()), {subject}, options, report);
    });
    firsts.push_back(report.findings.size());
  }
  require_a_checked_file(report, /*empty_cases_count=*/true);
  conclude(report, rules);
  nb::dict result = result_of(report, report_json(report), "", host);
  for (std::size_t i = 0; i < groups.size(); ++i)
    add_calls(result["findings"], report.findings, firsts[i], firsts[i + 1], report, groups[i][0]);
  return result;
}

}  // namespace quantfuzz::python
