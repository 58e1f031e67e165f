#include "harness/case/case_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/case/file_io.h"
#include "harness/case/recipe_file.h"
#include "harness/case/spelling.h"
#include "harness/case/tensor_json.h"
#include "oracle/evaluator.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMostExpectedElements = 4096;

void read_attrs(const JsonField& field, Case& input) {
  for (const auto& member : field.members()) {
    const JsonField& value = member.second;
    if (!input.op->has_attribute(member.first)) {
      value.fail(fmt::format("unknown attribute; {} has y_dtype{}{}", input.op->name,
                             input.op->attributes.empty() ? "" : ", ",
                             fmt::join(input.op->attributes, ", ")));
    }
    const Attribute& attribute = *find_attribute(member.first);
    const std::string text = value.json().is_number() ? std::to_string(value.integer()) : value.word();
    attribute.set(input.attrs, value.attempt([&] { return parse_attribute(attribute, text); }));
  }
  if (!field.find("y_dtype")) field.fail("\"y_dtype\" is missing");
}

void read_inputs(const JsonField& field, const fs::path& folder, Case& input) {
  for (const auto& member : field.members()) {
    const auto& specs = input.op->inputs;
    const auto spec = std::find_if(specs.begin(), specs.end(),
                                   [&](const InputSpec& each) { return name(each.input) == member.first; });
    if (spec == specs.end()) member.second.fail(fmt::format("{} has no such input", input.op->name));
    input.inputs[spec->input] = tensor_from_json(member.second, folder);
  }
  for (const InputSpec& spec : input.op->inputs) {
    if (!spec.optional && !input.inputs[spec.input])
      field.fail(fmt::format("\"{}\" is missing", name(spec.input)));
  }
}

Placement read_placement(const JsonField& field) {
  field.allow_only({"against", "gaps"});
  Placement placement;
  if (const auto against = field.find("against")) {
    if (against->string() != "start" && against->string() != "end") against->fail("must be start or end");
    placement.at_start = against->string() == "start";
  }
  if (const auto gaps = field.find("gaps")) {
    for (const auto& [key, gap] : gaps->members()) {
      const auto* slot = std::find(kSlotNames.begin(), kSlotNames.end(), key);
      if (slot == kSlotNames.end())
        gap.fail(fmt::format("unknown tensor; they are {}", fmt::join(kSlotNames, ", ")));
      placement.gaps[slot - kSlotNames.begin()] = static_cast<std::uint8_t>(gap.integer(0, 255));
    }
  }
  return placement;
}

Case read_call(const JsonField& field, const Operator& op, const fs::path& folder) {
  Case input;
  input.op = &op;
  read_attrs(field["attrs"], input);
  read_inputs(field["inputs"], folder, input);
  if (const auto cores = field.find("cores"))
    input.cores = static_cast<std::int32_t>(cores->integer(1, kMaxCores));
  if (const auto tile = field.find("tile_columns")) input.tile_columns = tile->integer(0);
  if (const auto placement = field.find("placement")) input.placement = read_placement(*placement);
  return input;
}

Outcome read_outcome(const JsonField& field, const Case& input, const fs::path& folder) {
  Outcome outcome;
  if (const auto trap = field.find("trap")) {
    field.allow_only({"trap", "position"});
    outcome.trap = find_reason(trap->string()).value_or(Reason::ok);
    if (outcome.trap == Reason::ok) trap->fail(fmt::format("unknown reason '{}'", trap->string()));
    if (const auto position = field.find("position")) outcome.position = position->integer(-1);
    return outcome;
  }
  field.allow_only({"y", "scale"});
  for (const Output output : kOutputs) {
    const auto spec = output_spec(input, output);
    if (!spec && field.find(name(output)))
      field[name(output)].fail(fmt::format("{} has no such output", input.op->name));
    if (!spec) continue;
    const JsonField tensor_field = field[name(output)];
    const Tensor& tensor = outcome.outputs[output].emplace(tensor_from_json(tensor_field, folder));
    if (tensor.dtype() != spec->dtype || tensor.shape() != spec->shape) {
      tensor_field.fail(fmt::format("is {} {}, and must be {} {}", name(tensor.dtype()),
                                    shape_text(tensor.shape()), name(spec->dtype), shape_text(spec->shape)));
    }
  }
  return outcome;
}

void write_call(const Case& input, Json& json) {
  for (const Attribute& attribute : attributes()) {
    const std::int64_t value = attribute.get(input.attrs);
    if (attribute.name != "y_dtype" && value == attribute.get(Attrs{})) continue;
    Json& field = json["attrs"][std::string(attribute.name)];
    switch (attribute.kind) {
      case Attribute::Kind::word: field = attribute.text(input.attrs); break;
      case Attribute::Kind::flag: field = value != 0; break;
      case Attribute::Kind::integer: field = value; break;
    }
  }
  for (const Input role : kInputs) {
    if (input.inputs[role]) json["inputs"][std::string(name(role))] = tensor_to_json(*input.inputs[role]);
  }
  if (input.cores != 1) json["cores"] = input.cores;
  if (input.tile_columns != 0) json["tile_columns"] = input.tile_columns;
  if (input.placement.at_start) json["placement"]["against"] = "start";
  for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
    if (const int gap = input.placement.gaps[slot])
      json["placement"]["gaps"][std::string(kSlotNames[slot])] = gap;
  }
}

Json outcome_to_json(const Outcome& outcome) {
  Json json = Json::object();
  if (outcome.trap != Reason::ok) json["trap"] = name(outcome.trap);
  if (outcome.position) json["position"] = *outcome.position;
  for (const Output output : kOutputs) {
    if (outcome.outputs[output]) json[std::string(name(output))] = tensor_to_json(*outcome.outputs[output]);
  }
  return json;
}

}  // namespace

CaseFile parse_case_file(std::string_view text, const fs::path& folder) {
  const Json json = parse_json(text);
  const JsonField root(json);
  if (const std::int64_t format = root["format"].integer(1); format > kCaseFormat) {
    root["format"].fail(
        fmt::format("is {}; this release reads case files up to format {}", format, kCaseFormat));
  }
  root.allow_only({"format", "op", "note", "attrs", "inputs", "expect", "outputs", "recipe", "cores",
                   "tile_columns", "placement", "earlier"});
  const std::string op_name = root["op"].string();
  const Operator& op = *root["op"].attempt([&] { return &parse_operator(op_name); });

  CaseFile file{read_call(root, op, folder)};
  if (const auto earlier = root.find("earlier")) {
    for (const JsonField& call : earlier->items()) {
      call.allow_only({"attrs", "inputs", "cores", "tile_columns", "placement"});
      file.input.earlier.push_back(read_call(call, op, folder));
    }
  }
  if (const auto note = root.find("note")) file.note = note->string();
  if (const auto recipe = root.find("recipe")) file.recipe = recipe_from_json(*recipe);

  // First, because a wrong attribute or input is a better explanation than the outputs' shapes that follow
  // from it.
  const auto expect = root.find("expect");
  const auto trap = expect ? expect->find("trap") : std::nullopt;
  const Refusal refusal = validate(file.input);
  if (refusal.reason == Reason::invalid_argument && !(trap && trap->string() == name(refusal.reason))) {
    throw InputError(fmt::format("invalid_argument: {}", refusal.message));
  }
  if (expect) file.expect = read_outcome(*expect, file.input, folder);
  if (const auto outputs = root.find("outputs")) file.outputs = read_outcome(*outputs, file.input, folder);
  return file;
}

CaseFile read_case_file(const fs::path& path) {
  const std::string text = read_file(path);
  try {
    return parse_case_file(text, path.parent_path());
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

std::string case_file_text(const CaseFile& file) {
  Json json = {{"format", kCaseFormat}, {"op", file.input.op->name}};
  if (!file.note.empty()) json["note"] = file.note;
  if (file.recipe) json["recipe"] = recipe_to_json(*file.recipe);
  for (const Case& earlier : file.input.earlier) write_call(earlier, json["earlier"].emplace_back());
  write_call(file.input, json);
  if (file.expect) json["expect"] = outcome_to_json(*file.expect);
  if (file.outputs) json["outputs"] = outcome_to_json(*file.outputs);
  return format_json(json);
}

CaseFile with_expectation(const Case& input, const Recipe& recipe, std::string note) {
  CaseFile file{input, std::move(note), recipe};
  if (const Refusal refusal = validate(input)) {
    file.expect = Outcome{.trap = refusal.reason};
    if (refusal.position >= 0) file.expect->position = refusal.position;
  } else if (input.x().count() <= kMostExpectedElements) {
    file.expect = Outcome{reference(input, recipe)};
  }
  return file;
}

std::vector<fs::path> find_case_files(std::span<const fs::path> paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    if (std::error_code ignored; !fs::is_directory(path, ignored)) {
      files.push_back(path);
      continue;
    }
    const auto first = static_cast<std::ptrdiff_t>(files.size());
    try {
      for (const auto& entry : fs::recursive_directory_iterator(path)) {
        const bool hidden = entry.path().filename().string().starts_with('.');
        if (entry.path().extension() == ".json" && !hidden && !entry.is_directory())
          files.push_back(entry.path());
      }
    } catch (const fs::filesystem_error& error) {
      throw InputError(fmt::format("cannot read {}: {}", path.string(), error.code().message()));
    }
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

}  // namespace quantfuzz::harness
