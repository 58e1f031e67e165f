// Describes one tensor of an operator. The harness loops over these and goes by their kind, not their name.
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
inline constexpr std::size_t kMaxInputs = 12;
inline constexpr std::size_t kMaxOutputs = 4;
inline constexpr std::size_t kSlotCount = kMaxInputs + kMaxOutputs;
constexpr bool is_input_slot(std::size_t slot) { return slot < kMaxInputs; }

struct TensorSpec {
  enum Role : std::uint8_t { kInput, kOutput, kInternal };

  Role role;
  // Saved fuzzer inputs store this number, so it is permanent, and the same in every operator that has this
  // role and name. The input x and the output y are 0.
  std::size_t number;
  std::string_view name;
  TensorKind kind;
  TilingRule tiling;                             // Null for an index, which is not tiled.
  std::vector<DType> dtypes = {DType::float32};  // Simplest first, the order the shrinker tries.
  bool optional = false;                         // Of an input.
  // Gives a result's dtype in a call, or nothing if the call lacks the result. If null, dtypes[0] is used.
  std::optional<DType> (*dtype_in)(const Call&) = nullptr;
  // Of an input of x's dtype and shape: kernels and files hold it inside x, as the second half of each row.
  bool lies_in_x = false;
  const Stage* stage = nullptr;  // The stage that computes this tensor. Set by the registry.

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
  // A deep copy, which stays valid after borrowed memory is gone.
  [[nodiscard]] Outputs owned() const {
    Outputs copy = *this;
    for (auto& tensor : copy.slots) {
      if (tensor) tensor = tensor->owned();
    }
    return copy;
  }
};

}  // namespace quantfuzz::oracle
