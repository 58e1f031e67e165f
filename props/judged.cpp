#include "harness/generate/faults.h"
#include "props/trial.h"

namespace quantfuzz::props {
namespace {

void equals_the_oracle(Trial& trial) { trial.require_passes(trial.build(trial.arbitrary_spec())); }

void traps_as_the_oracle_does(Trial& trial) {
  CaseSpec spec = trial.arbitrary_spec();
  spec.signature.attrs.device_asserts = trial.space().op().has_attribute("device_asserts");
  spec.shape.back() = arbitrary_size(1, 40);
  Random random = Trial::arbitrary_random();
  Case input = trial.space().build(spec, random);
  const auto groups = std::max<std::size_t>(spec.group_ends.size(), 1);
  for (std::size_t faults = arbitrary_index(3); faults > 0; --faults) {
    const auto fault = static_cast<GroupFault>(arbitrary_index(kGroupFaultCount));
    inject_group_fault(input, fault, static_cast<std::int64_t>(arbitrary_index(groups)), random);
  }
  RC_TAG(std::string(name(validate(input).reason)));
  trial.require_passes(input);
}

void refuses_invalid_arguments(Trial& trial) {
  Random random = Trial::arbitrary_random();
  Case input = trial.space().build(trial.arbitrary_spec(), random);
  RC_PRE(
      inject_argument_fault(input, static_cast<ArgumentFault>(arbitrary_index(kArgumentFaultCount)), random));
  const std::string message = validate(input).message;
  RC_TAG("about " + message.substr(0, message.find(' ')));
  trial.require_passes(input);
}

bool validates(const Subject& subject) { return subject.validation != Validation::none; }

}  // namespace

std::span<const Property> judged_properties() {
  static constexpr Property kProperties[] = {
      {"equals_the_oracle", [](const Subject&) { return true; }, equals_the_oracle},
      {"traps_as_the_oracle_does",
       [](const Subject& each) {
         const auto asserts = static_cast<std::int64_t>(true);
         return validates(each) &&
                (Space(each).has_groups() || (each.op->has_attribute("device_asserts") &&
                                              each.supports.allows("device_asserts", asserts)));
       },
       traps_as_the_oracle_does},
      {"refuses_invalid_arguments", validates, refuses_invalid_arguments},
  };
  return kProperties;
}

}  // namespace quantfuzz::props
