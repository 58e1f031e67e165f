#include "harness/files/outcome_json.h"

#include <fmt/format.h>

#include <sstream>

#include "harness/case/spelling.h"
#include "harness/files/text_encoding.h"

namespace quantfuzz::harness {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kAnyReason = "refused";

bool is_absent(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::status(path, ignored).type() == std::filesystem::file_type::not_found;
}

void refuse_without_reason(Dump& dump) {
  dump.file.outputs = Outcome{.trap = Reason::invalid_argument};
  dump.reason_given = false;
}

Outcome read_refusal(const JsonField& field) {
  field.allow_only({"trap", "position"});
  const JsonField trap = field["trap"];
  Outcome outcome{.trap = find_reason(trap.string()).value_or(Reason::ok)};
  if (outcome.trap == Reason::ok) trap.fail("unknown reason '{}'", trap.string());
  if (const auto position = field.find("position")) outcome.position = position->integer(-1);
  return outcome;
}

// If `missing` is not null, an output file that does not exist is added to it and is not an error.
Outcome read_tensors(const JsonField& field, const Case& input, const FileContext& files,
                     std::vector<std::filesystem::path>* missing) {
  for (const auto& [key, member] : field.members()) {
    const auto has_it = [&](const TensorSpec& each) { return each.name == key && dtype_of(input, each); };
    if (std::ranges::none_of(input.op->outputs, has_it) && (missing == nullptr || key != "status_file"))
      member.fail("{} has no such output", input.op->name);
  }
  Outcome outcome;
  for (const TensorSpec& output : input.op->outputs) {
    const auto spec = result_type(input, output);
    if (!spec) continue;
    const JsonField tensor_field = field[output.name];
    if (const auto file = tensor_field.find("file");
        file && missing != nullptr && is_absent(files.locate(*file).path)) {
      missing->push_back(files.locate(*file).path);
      continue;
    }
    const auto [tensor, dirty_byte] = tensor_from_json(tensor_field, files, output.kind, spec);
    outcome.outputs[output] = tensor;
    if (dirty_byte)
      outcome.dirty_padding = dirty_byte_text(output.name, layout_in(tensor_field), *dirty_byte);
    if (tensor.dtype() != spec->dtype || tensor.shape() != spec->shape) {
      tensor_field.fail("is {} {}, and must be {} {}", name(tensor.dtype()), shape_text(tensor.shape()),
                        name(spec->dtype), shape_text(spec->shape));
    }
  }
  return outcome;
}

// Whether y was written more than `margin` after the status file, which an earlier run must then have left.
bool outputs_are_newer(const JsonField& field, const FileContext& files, const std::filesystem::path& status,
                       std::chrono::seconds margin) {
  const auto y = field.find("y");
  const auto file = y ? y->find("file") : std::nullopt;
  std::error_code missing;
  return file && std::filesystem::last_write_time(files.locate(*file).path, missing) >
                     std::filesystem::last_write_time(status) + margin;
}

}  // namespace

Outcome read_expect(const JsonField& field, const Case& input, const FileContext& files) {
  if (field.find("trap")) return read_refusal(field);

  return read_tensors(field, input, files, nullptr);
}

void read_status(std::string_view text, Dump& dump) {
  std::istringstream words(lower_case(to_utf8(text)));
  std::string status;
  std::string position;
  std::string more;
  words >> status >> position >> more;
  const Reason reason = find_reason(status).value_or(Reason::ok);
  if (reason != Reason::ok && more.empty()) {
    dump.file.outputs = Outcome{.trap = reason};
    if (!position.empty()) dump.file.outputs->position = parse_integer(position);
  } else if (status == kAnyReason || status == fmt::format("{}:", kAnyReason)) {
    refuse_without_reason(dump);
  } else if (status == "unsupported") {
    dump.unsupported = true;
  } else if (status != "ok") {
    throw InputError(
        "says {}, and must say ok, unsupported, refused, or a reason and perhaps a position",
        in_quotes(status + (position.empty() ? "" : " " + position) + (more.empty() ? "" : " " + more)));
  }
}

void read_outputs(const JsonField& field, const FileContext& files, Dump& dump) {
  if (const auto trap = field.find("trap")) {
    if (trap->word() != kAnyReason) {
      dump.file.outputs = read_refusal(field);
      return;
    }
    field.allow_only({"trap"});
    return refuse_without_reason(dump);
  }

  if (const auto status = field.find("status_file"); status && !is_absent(files.locate(*status).path)) {
    const std::filesystem::path path = files.locate(*status).path;
    const SharedBytes text = status->attempt([&] { return map_file(path); });
    Dump said = dump;
    JsonField(status->json(), path.string()).attempt([&] { read_status(text.view, said); });
    if (said.file.outputs || said.unsupported) {
      // A program may well write its output buffers just after it has noted a refusal.
      if (!outputs_are_newer(field, files, path, said.unsupported ? 0s : 2s)) {
        dump = std::move(said);
        return;
      }
      dump.stale_status = path;
    }
  }
  Outcome outcome = read_tensors(field, dump.file.input, files, &dump.missing);
  if (dump.missing.empty()) dump.file.outputs = std::move(outcome);
}

Json outcome_to_json(const Outcome& outcome, const Operator& op) {
  Json json = Json::object();
  if (outcome.trap != Reason::ok) json["trap"] = name(outcome.trap);
  if (outcome.position) json["position"] = *outcome.position;
  for (const TensorSpec& output : op.outputs) {
    if (outcome.outputs[output]) json[std::string(output.name)] = tensor_to_json(*outcome.outputs[output]);
  }
  return json;
}

}  // namespace quantfuzz::harness
