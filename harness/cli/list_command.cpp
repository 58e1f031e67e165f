
#include "harness/case/named_formats.h"
#include "harness/cli/command.h"
#include "harness/files/json_field.h"
#include "harness/generate/signature.h"
#include "harness/report/text.h"
#include "quantfuzz/kernels.h"

namespace quantfuzz::cli {
namespace {

using namespace harness;

template <class Range>
std::vector<std::string> names_of(const Range& range) {
  std::vector<std::string> names;
  names.reserve(range.size());
  for (const auto& each : range) names.emplace_back(name(each));
  return names;
}

Json operator_json(const Operator& op) {
  Json json = {{"name", op.name}};
  for (const TensorSpec& spec : op.inputs) {
    if (spec.lies_in_x) continue;
    Json& dtypes = json[std::string(spec.name)] = names_of(spec.dtypes);
    if (spec.optional) dtypes.push_back("none");
  }
  json["y_dtype"] = names_of(op.y().dtypes);
  for (const TensorSpec& spec : op.outputs) json["outputs"].push_back(spec.name);
  json["granularity"] = names_of(op.granularities);
  json["attributes"] = op.attributes;
  json["traps"] = names_of(op.traps);
  if (op.has_attribute("scale_dtype"))
    json["scale_dtype"] = names_of(op.y().stage->operand_in(kScale)->dtypes);
  return json;
}

Json listing() {
  Json json = {{"passed", 0}, {"failed", 0}, {"skipped", 0}};
  for (const Operator& op : operators()) {
    Json& entry = json["operators"].emplace_back(operator_json(op));
    entry["combinations"] = legal_signatures(op).size();
    if (op.widened != nullptr) entry["on_request"] = operator_json(op.in_version(latest_version()));
  }
  for (const NamedFormat& format : named_formats()) {
    json["formats"].push_back(
        {{"name", format.name}, {"op", format.op}, {"only", format.filter}, {"recipe", format.recipe}});
  }
  for (const std::string_view layout : layout_names()) json["layouts"].push_back(layout);
  for (const NumberFormat& type : number_formats()) json["dtypes"].push_back(type.name);
  for (const Preset& preset : presets(latest_version())) json["recipes"].push_back(preset.recipe.name);
  for (const Target& target : targets())
    json["targets"].push_back({{"name", target.name}, {"runnable", target.runnable}});
  return json;
}

std::string words(const Json& array) { return joined(array.get<std::vector<std::string>>(), " "); }

// Prints each list of `op` that `known` does not have too.
void print_lists(const Json& op, const Json& known) {
  for (const auto& field : op.items()) {
    if (field.value().is_array() && !field.value().empty() &&
        known.value(field.key(), Json()) != field.value())
      fmt::print("  {:<12} {}\n", field.key(), words(field.value()));
  }
}

class ListCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add_switch("--json", json_, "Print one JSON object in place of the text");
  }

  int run() override {
    const Json all = listing();
    if (json_) {
      fmt::print("{}", format_json(all));
      return 0;
    }
    for (const Json& op : all["operators"]) {
      fmt::print("{} ({} combinations of dtypes and modes)\n", op["name"].get<std::string>(),
                 op["combinations"].get<int>());
      print_lists(op, Json::object());
      if (!op.contains("on_request")) continue;
      fmt::print("  and for a kernel that asks for the block contract:\n");
      print_lists(op["on_request"], op);
    }
    fmt::print("\nnamed formats, each in place of an operator\n");
    for (const NamedFormat& format : named_formats())
      fmt::print("  {:<21} {}, recipe {}\n  {:<21} {}\n", format.name, format.op, format.recipe, "",
                 format.filter);
    fmt::print("\ndtypes   {}\nlayouts  {}\nrecipes  {}\ntargets  {}\n", words(all["dtypes"]),
               words(all["layouts"]), words(all["recipes"]), machine_text());
    return 0;
  }

 private:
  bool json_ = false;
};

const Registration<ListCommand> kList(
    "list", 0, "Show the operators, named formats, dtypes, layouts, recipes and SIMD targets");

}  // namespace
}  // namespace quantfuzz::cli
