// A call of an operator as plain data. The call may be invalid: validate() checks it.
#pragma once

#include <algorithm>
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

// A tile's extent along each dimension of x, with 0 for the whole dimension. It has a fixed size, so that
// Attrs can be copied to another process as bytes.
class Block {
 public:
  Block() = default;  // No block, which is not the same as a list of no extents.
  explicit Block(std::span<const std::int64_t> extents);  // At most kMaxRank.

  explicit operator bool() const { return size_ >= 0; }
  [[nodiscard]] std::span<const std::int64_t> extents() const {
    return std::span(extents_).first(std::max(size_, 0));
  }
  bool operator==(const Block&) const = default;

 private:
  std::array<std::int64_t, kMaxRank> extents_{};
  int size_ = -1;
};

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
  Block block;
  DType scale_dtype = DType::float32;
  bool symmetric = true;
  float epsilon = 1e-6F;

  bool operator==(const Attrs&) const = default;
};

// Describes one field of Attrs, so that parsers, printers and generators can loop over the attributes.
struct Attribute {
  // For the list, `get` gives its length, or -1 if it is absent, and `set` can only remove it. For a
  // number, both take the bits of a float32.
  enum class Kind : std::uint8_t { word, flag, integer, list, number };

  std::string_view name;
  Kind kind;
  std::vector<std::string_view> words;  // The name of each value; only for a word or a flag.
  std::int64_t (*get)(const Attrs&);
  void (*set)(Attrs&, std::int64_t);
  std::vector<int> word_versions;  // The version that added each word. If empty, all came with the attribute.

  [[nodiscard]] std::string text(const Attrs& attrs) const;
  [[nodiscard]] std::string text(std::int64_t value) const;  // Not for a list.
  [[nodiscard]] bool is_dtype() const { return name.ends_with("_dtype"); }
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
