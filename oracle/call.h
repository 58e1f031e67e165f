// A call of an operator as plain data. It may be invalid.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "oracle/tensor.h"

namespace quantfuzz::oracle {

struct Operator;

enum class Input : std::uint8_t { x, scale, offset, group_index };
enum class Output : std::uint8_t { y, scale };
inline constexpr std::array kInputs = {Input::x, Input::scale, Input::offset, Input::group_index};
inline constexpr std::array kOutputs = {Output::y, Output::scale};

std::string_view name(Input input);
std::string_view name(Output output);
std::string_view name(Reason reason);
std::optional<Reason> find_reason(std::string_view name);

// An optional tensor for each Input, or for each Output.
template <class Role, std::size_t kSize>
struct TensorSet {
  std::array<std::optional<Tensor>, kSize> slots;

  std::optional<Tensor>& operator[](Role role) { return slots[static_cast<std::size_t>(role)]; }
  const std::optional<Tensor>& operator[](Role role) const { return slots[static_cast<std::size_t>(role)]; }
  bool operator==(const TensorSet&) const = default;
};
using Inputs = TensorSet<Input, kInputs.size()>;
using Outputs = TensorSet<Output, kOutputs.size()>;

// The attributes of all operators. One that an operator lacks keeps its default.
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

// One field of Attrs, for code that treats them all alike.
struct Attribute {
  enum class Kind : std::uint8_t { word, flag, integer };

  std::string_view name;
  Kind kind;
  std::vector<std::string_view> words;  // The name of each value; none for an integer.
  std::int64_t (*get)(const Attrs&);
  void (*set)(Attrs&, std::int64_t);

  [[nodiscard]] std::string text(const Attrs& attrs) const;
};

std::span<const Attribute> attributes();
const Attribute* find_attribute(std::string_view name);

struct Call {
  const Operator* op = nullptr;
  Attrs attrs;
  Inputs inputs;

  [[nodiscard]] const Tensor& x() const { return inputs[Input::x].value(); }
  bool operator==(const Call&) const = default;
};

}  // namespace quantfuzz::oracle
