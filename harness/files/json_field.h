// A JSON value that knows where in its file it is, so that every complaint names the field.
#pragma once

#include <initializer_list>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "harness/case/case.h"
#include "harness/files/json_text.h"

namespace quantfuzz::harness {

using Json = nlohmann::ordered_json;

// Arrays of scalars and short objects stay on one line, for people to read.
std::string format_json(const Json& json);

class JsonField {
 public:
  explicit JsonField(const Json& json, std::string path = "") : json_(&json), path_(std::move(path)) {}

  [[noreturn]] void fail(std::string_view problem) const;
  template <class First, class... Rest>
  [[noreturn]] void fail(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest) const {
    fail(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...));
  }
  // Runs `parse`, and names this field in any InputError.
  template <class Parse>
  auto attempt(const Parse& parse) const {
    try {
      return parse();
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

  [[nodiscard]] const Json& json() const { return *json_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::optional<JsonField> find(std::string_view key) const;
  JsonField operator[](std::string_view key) const;
  [[nodiscard]] std::vector<std::pair<std::string, JsonField>> members() const;
  [[nodiscard]] std::vector<JsonField> items() const;
  void allow_only(std::initializer_list<std::string_view> keys) const;

  [[nodiscard]] std::string string() const;
  [[nodiscard]] std::string word() const;  // A string, number or boolean, as text.
  [[nodiscard]] double number() const;
  [[nodiscard]] std::int64_t integer(std::int64_t lowest = INT64_MIN, std::int64_t highest = INT64_MAX) const;
  [[nodiscard]] Shape shape() const;

 private:
  void require_object() const;
  [[nodiscard]] JsonField member(std::string_view key, const Json& value) const;

  const Json* json_;
  std::string path_;
};

}  // namespace quantfuzz::harness
