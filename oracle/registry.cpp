#include "oracle/registry.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "oracle/basics.h"
#include "oracle/operators/definitions.h"

namespace quantfuzz::oracle {
namespace {

void require(bool condition, const Operator& op, std::string_view tensor, std::string_view problem) {
  if (!condition)
    throw std::logic_error(fmt::format("in the definition of {}, {} {}", op.name, tensor, problem));
}

// An earlier result hides an input of the same name.
const TensorSpec& operand_named(const Operator& op, const Stage& reader, std::string_view name) {
  const TensorSpec* found = op.find_input(name);
  for (const Stage* stage = op.stages.data(); stage != &reader; ++stage) {
    if (stage->result.name == name) found = &stage->result;
  }
  require(found != nullptr && found->tiling != nullptr, op, name,
          "is neither a tiled input nor an earlier result");
  return *found;
}

void resolve_operands(const Operator& op, Stage& stage) {
  if (const auto* reduce = std::get_if<Reduce>(&stage.step)) {
    stage.operands = {{&operand_named(op, stage, reduce->operand), kX}};
    require(stage.operands[0].spec->tiling == per_element, op, reduce->operand,
            "is reduced, and must be per_element");
    require(stage.result.role == TensorSpec::kInternal && stage.result.kind == TensorKind::statistic, op,
            stage.result.name, "is reduced, and must be an internal statistic");
    return;
  }
  Register next_free = kOffset + 1;
  for (const std::string_view name : std::get<Map>(stage.step).operands) {
    const TensorSpec& spec = operand_named(op, stage, name);
    const bool first =
        spec.kind <= TensorKind::offset && stage.operand_in(register_for(spec.kind)) == nullptr;
    stage.operands.push_back({&spec, first ? register_for(spec.kind) : next_free++});
  }
  require(next_free <= kOperandCount, op, stage.result.name, "has too many operands");
}

// Validates `op` and fills in its derived fields. These point into `op`, so it must not move afterwards.
void link(Operator& op) {
  for (Stage& stage : op.stages) {
    stage.result.stage = &stage;
    resolve_operands(op, stage);
    if (stage.result.role == TensorSpec::kOutput) op.outputs.push_back(stage.result);
  }
  std::ranges::sort(op.outputs, [](const auto& a, const auto& b) { return a.number < b.number; });
  require(!op.inputs.empty() && op.inputs.front().number == 0, op, "x", "must be the first input");
  require(!op.outputs.empty() && op.y().is_y() && std::get<Map>(op.y().stage->step).inverse != nullptr, op,
          "y", "must be an output whose Map has an inverse");
  require(op.y().stage->operand_in(kScale) != nullptr, op, "y", "must have an operand of kind scale");
  require(!op.granularities.empty() && (op.granularities.size() == 1 || op.granularity != nullptr), op,
          "granularities", "must hold one, or several with a function that picks among them");
  op.all_attributes = {find_attribute("y_dtype")};
  for (const std::string_view attribute : op.attributes)
    require(op.all_attributes.emplace_back(find_attribute(attribute)) != nullptr, op, attribute,
            "is not in the table of attributes");

  op.given_numbers = {0, kAbsentInput, kAbsentInput, kAbsentInput, kAbsentInput};
  for (const TensorSpec& spec : op.inputs) {
    const bool applied = (spec.kind == TensorKind::scale || spec.kind == TensorKind::offset) &&
                         op.y().stage->operand_in(register_for(spec.kind)) == &spec;
    if (applied || spec.kind == TensorKind::index)
      op.given_numbers.at(static_cast<std::size_t>(spec.kind)) = spec.number;
  }
}

class Registry {
 public:
  Registry() {
    for (Operator& op : built_in_operators()) add(std::move(op));
  }

  void add(Operator definition) {
    const auto first =
        std::ranges::find_if(operators, [&](const Operator& each) { return each.name == definition.name; });
    definition.number = first - operators.begin();
    Operator* earlier = first == operators.end() ? nullptr : newest_[definition.number];
    require(earlier == nullptr || earlier->version < definition.version, definition, "the version",
            "must be later than that of the definition before");

    Operator& op = (earlier == nullptr ? operators : widened_).emplace_back(std::move(definition));
    link(op);
    if (earlier != nullptr) earlier->widened = &op;
    newest_[op.number] = &op;
    latest_version = std::max(latest_version, op.version);
    for (const std::string_view attribute : op.attributes) first_versions.try_emplace(attribute, op.version);
    for (const TensorSpec& spec : op.inputs) first_versions.try_emplace(spec.name, op.version);
    for (const TensorSpec& spec : op.inputs) add_slot(op, spec);
    for (const TensorSpec& spec : op.outputs) add_slot(op, spec);
  }

  std::deque<Operator> operators;
  std::vector<Slot> slots;
  std::map<std::string_view, int> first_versions;
  int latest_version = 1;

 private:
  void add_slot(const Operator& op, const TensorSpec& spec) {
    const bool is_input = spec.role == TensorSpec::kInput;
    require(spec.number < (is_input ? kAbsentInput : kMaxOutputs), op, spec.name, "has too high a number");
    const std::string name = fmt::format("{}{}", is_input || spec.is_y() ? "" : "y_", spec.name);
    for (const Slot& slot : slots) {
      require((slot.index == spec.slot()) == (slot.name == name), op, spec.name,
              fmt::format("clashes with {}, whose number is {}", slot.name, slot.spec->number));
    }
    const auto place =
        std::ranges::find_if(slots, [&](const Slot& each) { return each.index >= spec.slot(); });
    if (place == slots.end() || place->index != spec.slot())
      slots.insert(place, {spec.slot(), name, &spec, op.version});
  }

  std::deque<Operator> widened_;
  std::map<std::size_t, Operator*> newest_;
};

Registry& registry() {
  static Registry all;
  return all;
}

}  // namespace

const std::deque<Operator>& operators() { return registry().operators; }

const Operator* find_operator(std::string_view name) { return find_by(operators(), name, &Operator::name); }

void add_operator(Operator op) { registry().add(std::move(op)); }

int latest_version() { return registry().latest_version; }

int first_version_with(std::string_view input_or_attribute) {
  const auto found = registry().first_versions.find(input_or_attribute);
  return found == registry().first_versions.end() ? 1 : found->second;
}

int version_needed(const Call& call) {
  // The first definition that has each input and attribute of the call.
  const Operator* op = &operators()[call.op->number];
  int of_values = 1;
  for (const TensorSpec& spec : call.op->inputs) {
    if (!call.inputs[spec]) continue;
    while (op != call.op && op->find_input(spec.name) == nullptr) op = op->widened;
    of_values = std::max(of_values, info(call.inputs[spec]->dtype()).version);
  }
  for (const Attribute* attribute : call.op->all_attributes) {
    if (attribute->is_default(call.attrs)) continue;
    while (op != call.op && !op->has_attribute(attribute->name)) op = op->widened;
    of_values = std::max(of_values, attribute->version_of(attribute->get(call.attrs)));
  }
  return std::max(op->version, of_values);
}

const std::vector<Slot>& all_slots() { return registry().slots; }

const Slot* find_slot(std::size_t index) { return find_by(all_slots(), index, &Slot::index); }

}  // namespace quantfuzz::oracle
