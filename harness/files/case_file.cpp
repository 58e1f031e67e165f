#include "harness/files/case_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "harness/base/file_io.h"
#include "harness/case/filter.h"
#include "harness/case/halves.h"
#include "harness/case/spelling.h"
#include "harness/files/dump_file.h"
#include "harness/files/file_limits.h"
#include "harness/files/outcome_json.h"
#include "harness/files/recipe_file.h"
#include "harness/files/tensor_json.h"
#include "oracle/evaluator.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMaxExpectedElements = 4096;

using InputWriter = std::function<Json(std::size_t slot)>;

std::string attribute_text(const JsonField& value, const Attribute& attribute) {
  if (attribute.kind == Attribute::Kind::number) return value.word();
  if (attribute.kind != Attribute::Kind::list || value.json().is_string())
    return value.json().is_number() ? std::to_string(value.integer()) : value.word();
  return joined(value.items(), ",", [](const JsonField& item) { return item.integer(); });
}

void read_attrs(const JsonField& field, Case& input) {
  for (const auto& member : field.members()) {
    const JsonField& value = member.second;
    if (!input.op->has_attribute(member.first)) {
      if (input.op->in_version(latest_version()).has_attribute(member.first))
        value.fail(R"(needs "format": {})", first_version_with(member.first));
      value.fail("unknown attribute; {} has y_dtype{}{}", input.op->name,
                 input.op->attributes.empty() ? "" : ", ", fmt::join(input.op->attributes, ", "));
    }
    const Attribute& attribute = *find_attribute(member.first);
    const std::string text = attribute_text(value, attribute);
    value.attempt([&] { set_attribute(input.attrs, attribute, text); });
  }
  if (!field.find("y_dtype")) field.fail("\"y_dtype\" is missing");
}

void read_inputs(const JsonField& field, const FileContext& files, Case& input) {
  for (const auto& member : field.members()) {
    const TensorSpec* spec = input.op->find_input(member.first);
    if (spec == nullptr || spec->lies_in_x) member.second.fail("{} has no such input", input.op->name);
    input.inputs[*spec] = tensor_from_json(member.second, files, spec->kind).tensor;
    if (spec->kind == TensorKind::index && input.inputs[*spec]->count() > kMaxGroups)
      member.second.fail("has more than the limit of {} groups", kMaxGroups);
  }
  for (const TensorSpec& spec : input.op->inputs) {
    if (!spec.optional && !spec.lies_in_x && !input.inputs[spec]) field.fail("\"{}\" is missing", spec.name);
  }
  field.attempt([&] { split_halves(input); });
}

Placement read_placement(const JsonField& field, int version) {
  field.allow_only({"against", "gaps", "views"});
  Placement placement;
  if (const auto against = field.find("against")) {
    if (against->string() != "start" && against->string() != "end") against->fail("must be start or end");
    placement.at_start = against->string() == "start";
  }
  std::map<std::string_view, std::size_t> slots;
  for (const Slot& slot : all_slots()) {
    if (slot.version <= version) slots[slot.name] = slot.index;
  }
  for (const std::string_view table : {"gaps", "views"}) {
    if (!field.find(table)) continue;
    for (const auto& [key, value] : field[table].members()) {
      if (!slots.contains(key))
        value.fail("unknown tensor; they are {}", fmt::join(std::views::keys(slots), ", "));
      if (table == "views" && value.word() == "transposed") {
        placement.views[slots[key]].transposed = true;
      } else {
        (table == "gaps" ? placement.gaps[slots[key]] : placement.views[slots[key]].row_gap) =
            static_cast<std::uint8_t>(value.integer(0, 255));
      }
    }
  }
  return placement;
}

Case read_call(const JsonField& field, const Operator& op, int format, const FileContext& files) {
  Case input;
  input.op = &op;
  read_attrs(field["attrs"], input);
  read_inputs(field["inputs"], files, input);
  if (const auto cores = field.find("cores"))
    input.cores = static_cast<std::int32_t>(cores->integer(1, kMaxCores));
  if (const auto tile = field.find("tile_columns")) input.tile_columns = tile->integer(0);
  if (const auto placement = field.find("placement"))
    input.placement = read_placement(*placement, op.version);
  if (const int needed = version_needed(input); needed > format)
    field.fail(R"(says "format": {}, and its operator, dtypes or attributes need {})", format, needed);
  return input;
}

void write_attribute(const Attribute& attribute, const Attrs& attrs, Json& call) {
  Json& field = call["attrs"][std::string(attribute.name)];
  switch (attribute.kind) {
    case Attribute::Kind::word: field = attribute.text(attrs); break;
    case Attribute::Kind::flag: field = attribute.get(attrs) != 0; break;
    case Attribute::Kind::integer: field = attribute.get(attrs); break;
    case Attribute::Kind::number: {
      // Through its shortest decimal. JSON has no number for Inf and NaN.
      const Json number = Json::parse(attribute.text(attrs), nullptr, /*allow_exceptions=*/false);
      field = number.is_number() ? number : Json(attribute.text(attrs));
      break;
    }
    case Attribute::Kind::list:
      if (attrs.block) field = Shape(attrs.block.extents().begin(), attrs.block.extents().end());
      break;
  }
}

void write_call(const Case& input, Json& json, const InputWriter& write_input) {
  for (const Attribute& attribute : attributes()) {
    if (attribute.name == "y_dtype" || !attribute.is_default(input.attrs))
      write_attribute(attribute, input.attrs, json);
  }
  for (std::size_t slot = 0; slot < kMaxInputs; ++slot) {
    if (input.inputs.slots[slot] && !find_slot(slot)->spec->lies_in_x)
      json["inputs"][slot_name(slot)] = write_input(slot);
  }
  if (input.cores != 1) json["cores"] = input.cores;
  if (input.tile_columns != 0) json["tile_columns"] = input.tile_columns;
  if (input.placement.at_start) json["placement"]["against"] = "start";
  for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
    if (const int gap = input.placement.gaps[slot]) json["placement"]["gaps"][slot_name(slot)] = gap;
    if (const View view = input.placement.views[slot]; view != View{})
      json["placement"]["views"][slot_name(slot)] = view.transposed ? Json("transposed") : Json(view.row_gap);
  }
}

InputWriter inline_inputs(const Case& input) {
  return [inputs = joined_inputs(input)](std::size_t slot) { return tensor_to_json(*inputs.slots[slot]); };
}

Json case_file_json(const CaseFile& file, const InputWriter& write_input) {
  const bool is_new =
      !file.supports.empty() || has_views(file.input) || std::ranges::any_of(file.input.earlier, has_views);
  Json json = {{"format", std::max({file.input.op->version, version_needed(file.input), is_new ? 2 : 1})},
               {"op", file.input.op->name}};
  if (!file.note.empty()) json["note"] = file.note;
  if (file.sanitize) json["sanitize"] = true;
  if (!file.supports.empty()) json["supports"] = file.supports;
  if (file.recipe) json["recipe"] = recipe_to_json(*file.recipe, file.input.op->version);
  if (file.impose_recipe) json["impose_recipe"] = true;
  for (const Case& earlier : file.input.earlier)
    write_call(earlier, json["earlier"].emplace_back(), inline_inputs(earlier));
  write_call(file.input, json, write_input);
  if (file.expect) json["expect"] = outcome_to_json(*file.expect, *file.input.op);
  if (file.outputs) json["outputs"] = outcome_to_json(*file.outputs, *file.input.op);
  return json;
}

bool says_invalid_argument(const std::optional<JsonField>& outcome) {
  const auto trap = outcome ? outcome->find("trap") : std::nullopt;
  return trap && trap->word() == name(Reason::invalid_argument);
}

bool has_offset_in_ggml_blocks(const JsonField& root) {
  return std::ranges::any_of(std::array{"inputs", "expect", "outputs"}, [&](const char* key) {
    const auto tensors = root.find(key);
    return tensors && tensors->json().is_object() && layout_in(tensors->find("offset")).kind == Layout::ggml;
  });
}

bool is_set(const std::optional<JsonField>& flag) {
  if (flag && flag->word() != "true" && flag->word() != "false") flag->fail("must be true or false");
  return flag && flag->word() == "true";
}

void collect_case_files(const fs::path& folder, std::vector<fs::path>& files) {
  // Symbolic links are followed, so track the visited folders to avoid a cycle.
  std::set<fs::path> visited = {fs::canonical(folder)};
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink);
       entry != fs::end(entry); ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_directory()) {
      if (!visited.insert(fs::canonical(path)).second) entry.disable_recursion_pending();
    } else if (lower_case(path.extension().string()) == ".json") {
      files.push_back(path);
    }
  }
}

}  // namespace

Dump parse_dump(std::string_view text, const ReadOptions& options) {
  const Json json = parse_json(text);
  const JsonField root(json);
  const std::int64_t format = root["format"].integer(1);
  if (format > latest_version()) {
    root["format"].fail("is {}; this release reads case files up to format {}", format, latest_version());
  }
  root.allow_only({"format", "op", "note", "attrs", "inputs", "expect", "outputs", "recipe", "cores",
                   "tile_columns", "placement", "earlier", "sanitize", "impose_recipe", "supports"});
  const std::string op_name = root["op"].string();
  const auto version = static_cast<int>(format);
  const Operator& op = root["op"].attempt([&] { return &parse_operator(op_name); })->in_version(version);

  Dump dump;
  CaseFile& file = dump.file;
  if (const auto note = root.find("note")) file.note = note->string();
  if (const auto supports = root.find("supports")) {
    file.supports = supports->string();
    supports->attempt([&] { return Filter(file.supports); });
  }
  file.sanitize = is_set(root.find("sanitize"));
  if (const auto recipe = root.find("recipe")) file.recipe = recipe_from_json(*recipe);
  file.impose_recipe = is_set(root.find("impose_recipe"));
  if (file.impose_recipe && !file.recipe) root["impose_recipe"].fail("needs a \"recipe\"");
  const Recipe recipe = options.recipe.value_or(file.recipe.value_or(Recipe{}));
  const FileContext files{options.folder, recipe.nibbles == Recipe::Nibbles::high_first, options.on_progress,
                          version, has_offset_in_ggml_blocks(root)};

  file.input = read_call(root, op, version, files);
  if (const auto earlier = root.find("earlier")) {
    if (earlier->json().size() > kMaxEarlierCalls)
      earlier->fail("has more than the limit of {} calls", kMaxEarlierCalls);
    for (const JsonField& call : earlier->items()) {
      call.allow_only({"attrs", "inputs", "cores", "tile_columns", "placement"});
      file.input.earlier.push_back(read_call(call, op, version, files));
    }
  }

  // Validate the call before reading outputs: a bad attribute or input would show up there as a wrong shape.
  const auto expect = root.find("expect");
  const auto outputs = root.find("outputs");
  const Refusal refusal = validate(file.input);
  if (refusal.reason == Reason::invalid_argument && !says_invalid_argument(expect ? expect : outputs))
    throw InputError("invalid_argument: {}", refusal.message);
  if (expect) file.expect = read_expect(*expect, file.input, files);
  if (outputs) read_outputs(*outputs, files, dump);
  for (const TensorSpec& spec : op.inputs)
    file.layouts[spec.slot()] = layout_in(root["inputs"].find(spec.name));
  for (const TensorSpec& spec : op.outputs)
    file.layouts[spec.slot()] = layout_in(outputs ? outputs->find(spec.name) : std::nullopt);
  return dump;
}

Dump read_dump(const fs::path& path, ReadOptions options) {
  for (const char* extension : {".npy", ".bin", ".safetensors"}) {
    if (path.extension() == extension) throw InputError(path.string() + ": is a tensor, not a case file");
  }
  const std::string text = read_file(path);
  options.folder = path.parent_path();
  return with_context(path.string(), [&] { return parse_dump(text, options); });
}

CaseFile parse_case_file(std::string_view text, const fs::path& folder) {
  return parse_dump(text, {folder}).file;
}

CaseFile read_case_file(const fs::path& path) { return read_dump(path).file; }

std::string case_file_text(const CaseFile& file) {
  return format_json(case_file_json(file, inline_inputs(file.input)));
}

std::string dump_file_text(const CaseFile& file, const DumpNames& names) {
  const auto in_file = [&](std::size_t slot) {
    const Operator& op = *file.input.op;
    const Packing packing = *names.storage.packing(file.input, *op.in_slot(slot));
    if (lies_among_codes(packing.layout(), *op.in_slot(slot))) slot = codes_of(op).slot();
    Json json = {{"dtype", name(packing.type().dtype)},
                 {"shape", slot == 0 ? joined_shape(op, packing.type().shape) : packing.type().shape},
                 {"file", names.tensors[slot]}};
    if (packing.layout() != Layout{}) json["layout"] = packing.layout().text();
    return json;
  };
  Json json = case_file_json(file, in_file);
  // A program that runs the case should not have to know the defaults.
  for (const std::string_view attribute : file.input.op->attributes)
    write_attribute(*find_attribute(attribute), file.input.attrs, json);
  for (const TensorSpec& output : file.input.op->outputs) {
    if (dtype_of(file.input, output)) json["outputs"][std::string(output.name)] = in_file(output.slot());
  }
  json["outputs"]["status_file"] = names.status;
  return format_json(json);
}

CaseFile with_expectation(const Case& input, const Recipe& recipe, std::string note) {
  CaseFile file{input, std::move(note), recipe};
  if (const Refusal refusal = validate(input)) {
    file.expect = Outcome{.trap = refusal.reason};
    if (refusal.position >= 0) file.expect->position = refusal.position;
  } else if (input.x().count() <= kMaxExpectedElements) {
    file.expect = Outcome{expected_outputs(input, recipe)};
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
      collect_case_files(path, files);
    } catch (const fs::filesystem_error& error) {
      throw InputError("cannot read {}: {}", path.string(), error.code().message());
    }
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

}  // namespace quantfuzz::harness
