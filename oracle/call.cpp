#include "oracle/call.h"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <type_traits>

#include "oracle/basics.h"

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

template <auto Field>
Attribute dtype_attribute(std::string_view name) {
  Attribute made = attribute<Field>(name);
  made.kind = Attribute::Kind::word;
  for (const NumberFormat& type : number_formats()) {
    made.words.push_back(type.name);
    made.word_versions.push_back(type.version);
  }
  return made;
}

template <auto Field>
Attribute number_attribute(std::string_view name) {
  return {name,
          Attribute::Kind::number,
          {},
          [](const Attrs& attrs) -> std::int64_t { return std::bit_cast<std::uint32_t>(attrs.*Field); },
          [](Attrs& attrs, std::int64_t bits) {
            attrs.*Field = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
          }};
}

Attribute block_attribute() {
  return {
      "block",
      Attribute::Kind::list,
      {},
      [](const Attrs& attrs) -> std::int64_t { return attrs.block ? std::ssize(attrs.block.extents()) : -1; },
      [](Attrs& attrs, std::int64_t) { attrs.block = {}; }};
}

}  // namespace

Block::Block(std::span<const std::int64_t> extents) : size_(static_cast<int>(extents.size())) {
  if (size_ > kMaxRank) throw std::length_error("a block has too many extents");
  std::ranges::copy(extents, extents_.begin());
}

std::string_view name(Reason reason) {
  const auto index = static_cast<std::size_t>(reason);
  return index < kReasonNames.size() ? kReasonNames[index] : "an unknown status";
}

std::optional<Reason> find_reason(std::string_view name) {
  const auto* found = std::ranges::find(kReasonNames, name);
  if (found == kReasonNames.end()) return std::nullopt;
  return static_cast<Reason>(found - kReasonNames.begin());
}

std::string Attribute::text(const Attrs& attrs) const {
  if (kind == Kind::list) return attrs.block ? fmt::to_string(fmt::join(attrs.block.extents(), "x")) : "none";
  return text(get(attrs));
}

std::string Attribute::text(std::int64_t value) const {
  if (kind == Kind::number) return fmt::to_string(std::bit_cast<float>(static_cast<std::uint32_t>(value)));
  return words.empty() ? std::to_string(value) : std::string(words.at(value));
}

std::int64_t Attribute::word_count(int version) const {
  std::int64_t count = std::ssize(words);
  while (count > 0 && version_of(count - 1) > version) --count;
  return count;
}

std::span<const Attribute> attributes() {
  // Saved fuzzer inputs name an attribute by its place here, so a new one goes at the end.
  static const std::vector<Attribute> kAttributes = {
      dtype_attribute<&Attrs::y_dtype>("y_dtype"),
      attribute<&Attrs::axis>("axis"),
      attribute<&Attrs::scale_op>("scale_op", {"divide", "multiply"}),
      attribute<&Attrs::sqrt_mode>("sqrt_mode"),
      attribute<&Attrs::round_mode>("round_mode", {"round", "floor", "ceil", "trunc", "hybrid"}),
      attribute<&Attrs::group_size>("group_size"),
      attribute<&Attrs::saturate>("saturate"),
      attribute<&Attrs::device_asserts>("device_asserts"),
      block_attribute(),
      dtype_attribute<&Attrs::scale_dtype>("scale_dtype"),
      attribute<&Attrs::symmetric>("symmetric"),
      number_attribute<&Attrs::epsilon>("epsilon"),
  };
  return kAttributes;
}

const Attribute* find_attribute(std::string_view name) {
  return find_by(attributes(), name, &Attribute::name);
}

}  // namespace quantfuzz::oracle
