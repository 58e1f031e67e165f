#include "harness/files/json_field.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/case/spelling.h"

namespace quantfuzz::harness {
namespace {

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

bool holds_objects(const Json& json) {
  return json.is_structured() && std::ranges::any_of(json, [](const Json& child) {
           return child.is_object() || holds_objects(child);
         });
}

void append_json(const Json& json, int depth, std::string& out) {
  if (!json.is_structured() || json.empty()) {
    out += dump(json);
    return;
  }
  const bool spread = holds_objects(json);
  out += json.is_object() ? '{' : '[';
  for (auto child = json.begin(); child != json.end(); ++child) {
    if (child != json.begin()) out += spread ? "," : ", ";
    if (spread) out += '\n' + std::string(2 * static_cast<std::size_t>(depth + 1), ' ');
    if (json.is_object()) out += dump(child.key()) + ": ";
    append_json(*child, depth + 1, out);
  }
  if (spread) out += '\n' + std::string(2 * static_cast<std::size_t>(depth), ' ');
  out += json.is_object() ? '}' : ']';
}

}  // namespace

std::string format_json(const Json& json) {
  std::string out;
  append_json(json, 0, out);
  return out + '\n';
}

void JsonField::fail(std::string_view problem) const {
  throw InputError(printable(path_.empty() ? std::string(problem) : fmt::format("{}: {}", path_, problem)));
}

void JsonField::require_object() const {
  if (!json_->is_object()) fail("expected an object, found {}", json_->type_name());
}

std::optional<JsonField> JsonField::find(std::string_view key) const {
  require_object();
  const auto found = json_->find(std::string(key));
  if (found == json_->end() || found->is_null()) return std::nullopt;
  return member(key, *found);
}

JsonField JsonField::member(std::string_view key, const Json& value) const {
  return JsonField(value, path_.empty() ? std::string(key) : fmt::format("{}.{}", path_, key));
}

JsonField JsonField::operator[](std::string_view key) const {
  if (auto found = find(key)) return *found;
  fail("\"{}\" is missing", key);
}

std::vector<std::pair<std::string, JsonField>> JsonField::members() const {
  require_object();
  std::vector<std::pair<std::string, JsonField>> all;
  for (const auto& [key, value] : json_->get_ref<const Json::object_t&>()) {
    if (!value.is_null()) all.emplace_back(key, member(key, value));
  }
  return all;
}

std::vector<JsonField> JsonField::items() const {
  if (!json_->is_array()) fail("expected an array, found {}", json_->type_name());
  std::vector<JsonField> all;
  for (const Json& item : *json_) all.emplace_back(item, fmt::format("{}[{}]", path_, all.size()));
  return all;
}

void JsonField::allow_only(std::initializer_list<std::string_view> keys) const {
  for (const auto& [key, field] : members()) {
    if (!contains(keys, key)) field.fail("unknown key; the keys here are {}", fmt::join(keys, ", "));
  }
}

std::string JsonField::string() const {
  if (!json_->is_string()) fail("expected a string, found {}", json_->type_name());
  return json_->get<std::string>();
}

std::string JsonField::word() const {
  if (json_->is_structured()) fail("expected one value, found {}", json_->type_name());
  return json_->is_string() ? string() : dump(*json_);
}

double JsonField::number() const {
  if (!json_->is_number()) fail("expected a number, found {}", json_->type_name());
  return json_->get<double>();
}

std::int64_t JsonField::integer(std::int64_t lowest, std::int64_t highest) const {
  const double approximate = number();
  if (!std::isfinite(approximate)) fail("{} is not an integer", approximate);
  if (approximate != std::floor(approximate)) fail("{} is not an integer", dump(*json_));
  const bool fits = json_->is_number_float()
                        ? std::fabs(approximate) < 0x1p63
                        : !json_->is_number_unsigned() || json_->get<std::uint64_t>() <= INT64_MAX;
  const std::int64_t value = fits ? json_->get<std::int64_t>() : 0;
  if (!fits || value < lowest || value > highest)
    fail("{} is outside {} to {}", dump(*json_), lowest, highest);
  return value;
}

Shape JsonField::shape() const {
  if (json_->is_array() && json_->size() > kMaxRank) fail("has more than {} dimensions", kMaxRank);
  Shape dims;
  for (const JsonField& dim : items()) dims.push_back(dim.integer(0));
  if (!checked_count(dims)) fail("has too many elements");
  return dims;
}

}  // namespace quantfuzz::harness
