#include <rapidcheck/detail/TestListenerAdapter.h>

#include <sstream>

#include "harness/base/input_error.h"
#include "harness/files/case_file.h"
#include "harness/subject/ports.h"
#include "harness/triage/triage.h"
#include "props/trial.h"

namespace quantfuzz::props {
namespace {

std::vector<Outputs> run_each_variant(Runner& runner, const Case& input) {
  std::vector<Outputs> all(runner.subject().variants.size());
  for (std::size_t variant = 0; variant < all.size(); ++variant) {
    const Observation observation = runner.run(variant, input, {});
    if (observation.reply.ending != Reply::Ending::returned || observation.reply.code != QF_OK) {
      RC_FAIL("the call did not succeed: " + case_file_text({input}));
    }
    all[variant] = observation.outputs.owned();
  }
  return all;
}

}  // namespace

void require(bool condition, std::string_view problem, std::int64_t element, const Case& input) {
  if (!condition) RC_FAIL(fmt::format("{} at element {} of\n{}", problem, element, case_file_text({input})));
}

void Trial::require_passes(const Case& input) {
  const Verdict verdict = judge_.judge(input);
  RC_PRE(!verdict.skipped);
  if (verdict.passed()) return;
  last_failure_ = {input, verdict.failures.front()};
  RC_FAIL(finding_key(*input.op, verdict.failures.front().kind));
}

std::vector<Outputs> Trial::run(const Case& input) { return run_each_variant(judge_.runner(), input); }

std::vector<Outputs> Trial::run_port(const Case& input) {
  static const std::vector<Subject> kPorts = port_subjects();
  const auto port = std::ranges::find_if(
      kPorts, [&](const Subject& each) { return each.op == input.op && each.takes(input); });
  if (port == kPorts.end()) RC_FAIL("no port takes " + case_file_text({input}));
  return run_each_variant(
      other_ports_.try_emplace(port - kPorts.begin(), *port, RunnerOptions{}).first->second, input);
}

PropertyResult check_property(const Property& property, Judge& judge, const PropertyOptions& options) {
  Trial trial(judge);
  rc::detail::TestParams params;
  params.seed = options.seed;
  params.maxSuccess = options.cases;
  params.disableShrinking = !options.shrink;
  rc::detail::TestListenerAdapter quiet;
  const std::string id(property.name);
  const auto outcome = rc::detail::checkProperty(rc::detail::toProperty([&] { property.test(trial); }),
                                                 {id, id}, params, quiet);

  std::ostringstream text;
  rc::detail::printResultMessage(outcome, text);
  PropertyResult result{outcome.is<rc::detail::SuccessResult>(), text.str()};
  // RapidCheck has shrunk its own choices, such as the shape. The harness's shrinker also shrinks the values.
  if (const auto& failure = trial.last_failure()) {
    Report report;
    Triage triage({.findings_folder = options.findings_folder, .shrink = options.shrink}, report);
    result.finding = triage.add({failure->input, failure->failure, judge.subject().recipe, &judge});
    if (!report.errors.empty()) throw InputError(report.errors.front());
  }
  return result;
}

}  // namespace quantfuzz::props
