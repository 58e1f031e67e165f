#include "oracle/call.h"

#include <algorithm>
#include <type_traits>

namespace quantfuzz::oracle {
namespace {

constexpr std::array<std::string_view, 10> kReasonNames = {"ok",
                                                           "invalid_argument",
                                                           "no_groups",
                                                           "group_index_negative",
                                                           "group_index_exceeds_rows",
                                                           "group_index_decreasing",
                                                           "group_index_last_mismatch",
                                                           "group_size_not_multiple_of_32",
                                                           "narrow_int4",
                                                           "narrow_odd_rows"};

template <auto Field>
Attribute attribute(std::string_view name, std::vector<std::string_view> words = {}) {
  using Type = std::remove_reference_t<decltype(Attrs{}.*Field)>;
  auto kind = words.empty() ? Attribute::Kind::integer : Attribute::Kind::word;
  if (std::is_same_v<Type, bool>) {
    kind = Attribute::Kind::flag;
    words = {"false", "true"};
  }
  return {name, kind, std::move(words),
          [](const Attrs& attrs) { return static_cast<std::int64_t>(attrs.*Field); },
          [](Attrs& attrs, std::int64_t value) { attrs.*Field = static_cast<Type>(value); }};
}

std::vector<std::string_view> dtype_names() {
  std::vector<std::string_view> names(number_formats().size());
  std::transform(number_formats().begin(), number_formats().end(), names.begin(),
                 [](const NumberFormat& type) { return type.name; });
  return names;
}

}  // namespace

std::string_view name(Input input) {
  constexpr std::array<std::string_view, kInputs.size()> kNames = {"x", "scale", "offset", "group_index"};
  return kNames[static_cast<std::size_t>(input)];
}

std::string_view name(Output output) { return output == Output::y ? "y" : "scale"; }

std::string_view name(Reason reason) {
  const auto index = static_cast<std::size_t>(reason);
  return index < kReasonNames.size() ? kReasonNames[index] : "an unknown status";
}

std::optional<Reason> find_reason(std::string_view name) {
  const auto* found = std::find(kReasonNames.begin(), kReasonNames.end(), name);
  if (found == kReasonNames.end()) return std::nullopt;
  return static_cast<Reason>(found - kReasonNames.begin());
}

std::string Attribute::text(const Attrs& attrs) const {
  return kind == Kind::integer ? std::to_string(get(attrs)) : std::string(words.at(get(attrs)));
}

std::span<const Attribute> attributes() {
  static const std::vector<Attribute> kAttributes = {
      attribute<&Attrs::y_dtype>("y_dtype", dtype_names()),
      attribute<&Attrs::axis>("axis"),
      attribute<&Attrs::scale_op>("scale_op", {"divide", "multiply"}),
      attribute<&Attrs::sqrt_mode>("sqrt_mode"),
      attribute<&Attrs::round_mode>("round_mode", {"round", "floor", "ceil", "trunc", "hybrid"}),
      attribute<&Attrs::group_size>("group_size"),
      attribute<&Attrs::saturate>("saturate"),
      attribute<&Attrs::device_asserts>("device_asserts"),
  };
  return kAttributes;
}

const Attribute* find_attribute(std::string_view name) {
  for (const Attribute& attribute : attributes()) {
    if (attribute.name == name) return &attribute;
  }
  return nullptr;
}

}  // namespace quantfuzz::oracle
