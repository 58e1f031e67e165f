// What an operator says of one of its tensors. The engine loops over these, and looks only at the kind.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "oracle/tiling.h"

namespace quantfuzz::oracle {

struct Stage;

enum class TensorKind : std::uint8_t {
  data,
  scale,
  offset,
  index,      // The end row of each group.
  statistic,  // A result on the way to a scale or an offset, such as a tile's maximum.
};

// Every tensor of a call has a slot: the inputs by their numbers, then the outputs by theirs.
inline constexpr std::size_t kMaxInputs = 10;
inline constexpr std::size_t kMaxOutputs = 4;
inline constexpr std::size_t kSlotCount = kMaxInputs + kMaxOutputs;
constexpr bool is_input_slot(std::size_t slot) { return slot < kMaxInputs; }

struct TensorSpec {
  enum Role : std::uint8_t { kInput, kOutput, kInternal };

  Role role;
  // Fuzzer inputs store it, so it is permanent, and the same in every operator that has this role and name.
  // The input x and the output y are 0.
  std::size_t number;
  std::string_view name;
  TensorKind kind;
  TilingRule tiling;                             // Null for an index, which does not lie over x.
  std::vector<DType> dtypes = {DType::float32};  // The simplest first: the shrinker moves that way.
  bool optional = false;                         // Of an input.
  // For the result of a stage whose dtype is not always the first. Nothing if the call lacks that result.
  std::optional<DType> (*dtype_in)(const Call&) = nullptr;
  const Stage* stage = nullptr;  // That computes it. The registry sets this.

  [[nodiscard]] std::size_t slot() const { return role == kInput ? number : kMaxInputs + number; }
  [[nodiscard]] bool is_y() const { return role == kOutput && number == 0; }
};

// A call's inputs, or its outputs, by their numbers.
template <std::size_t kSize>
struct TensorSet {
  std::array<std::optional<Tensor>, kSize> slots;

  std::optional<Tensor>& operator[](const TensorSpec& spec) { return slots[spec.number]; }
  const std::optional<Tensor>& operator[](const TensorSpec& spec) const { return slots[spec.number]; }
  bool operator==(const TensorSet&) const = default;
};

struct Inputs : TensorSet<kMaxInputs> {
  std::optional<Tensor>& x() { return slots[0]; }
};

struct Outputs : TensorSet<kMaxOutputs> {
  [[nodiscard]] const Tensor& y() const { return slots[0].value(); }
  // Copies that depend on nobody else's memory.
  [[nodiscard]] Outputs owned() const {
    Outputs copy = *this;
    for (auto& tensor : copy.slots) {
      if (tensor) tensor = tensor->owned();
    }
    return copy;
  }
};

}  // namespace quantfuzz::oracle
