// A call of an operator as plain data. The call may be invalid: validate() checks it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "oracle/tensor_spec.h"

namespace quantfuzz::oracle {

struct Operator;

std::string_view name(Reason reason);
std::optional<Reason> find_reason(std::string_view name);

// The attributes of all operators. An attribute that an operator lacks keeps its default.
struct Attrs {
  DType y_dtype = DType::int8;
  std::int64_t axis = -1;
  ScaleOp scale_op = ScaleOp::divide;
  bool sqrt_mode = false;
  RoundMode round_mode = RoundMode::round;
  std::int64_t group_size = 0;
  bool saturate = false;
  bool device_asserts = false;

  bool operator==(const Attrs&) const = default;
};

// Describes one field of Attrs, so that parsers, printers and generators can loop over the attributes.
struct Attribute {
  enum class Kind : std::uint8_t { word, flag, integer };

  std::string_view name;
  Kind kind;
  std::vector<std::string_view> words;  // The name of each value; none for an integer.
  std::int64_t (*get)(const Attrs&);
  void (*set)(Attrs&, std::int64_t);
  std::vector<int> word_versions;  // The version that added each word. If empty, all came with the attribute.

  [[nodiscard]] std::string text(const Attrs& attrs) const;
  [[nodiscard]] bool is_default(const Attrs& attrs) const { return get(attrs) == get({}); }
  [[nodiscard]] int version_of(std::int64_t value) const {
    return word_versions.empty() ? 1 : word_versions[value];
  }
  // How many of `words` exist in that version of the contract. New words are only ever appended.
  [[nodiscard]] std::int64_t word_count(int version) const;
};

std::span<const Attribute> attributes();
const Attribute* find_attribute(std::string_view name);

struct Call {
  const Operator* op = nullptr;
  Attrs attrs;
  Inputs inputs;

  [[nodiscard]] const Tensor& x() const { return inputs.slots[0].value(); }
  // The tensor of Operator::given(kind): absent if the call lacks it, or if the operator has no such input.
  inline std::optional<Tensor>& given(TensorKind kind);
  [[nodiscard]] inline const std::optional<Tensor>& given(TensorKind kind) const;
  bool operator==(const Call&) const = default;
};

}  // namespace quantfuzz::oracle
