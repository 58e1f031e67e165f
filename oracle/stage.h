// An operator computes its outputs in a short list of stages, each from the inputs and earlier results.
#pragma once

#include <variant>

#include "oracle/call.h"
#include "oracle/formula.h"
#include "oracle/recipe.h"

namespace quantfuzz::oracle {

class FormulaWriter;

// A Map's arithmetic without its rounding: enough to solve for the data that gives a chosen result.
// It is either x * scale^scale_power + offset, or (x + offset) * scale^scale_power.
struct Inverse {
  bool offset_first;
  int scale_power;
  DType quantized;  // The dtype whose codes the offset shifts.
};

// A Formula for each element of the result.
struct Map {
  // The names of inputs and of earlier results. The first operand of kind data, scale and offset goes in
  // register kX, kScale and kOffset respectively, where the generators and the reports look for it.
  std::vector<std::string_view> operands;
  Formula (*write)(FormulaWriter& writer, const Call& call, const Recipe& recipe);
  Inverse (*inverse)(const Call&) = nullptr;  // Required for y's stage: the generators solve for x with it.
};

// Reduces each tile of an operand that has x's shape to one value. A zero result is +0. A NaN makes the
// result NaN, unless the recipe's amax_nan ignores NaNs; a tile of only NaNs then gives 0.
struct Reduce {
  // kPeak is the first element of the greatest size, with its sign. kMeanSquare depends on the order of its
  // sum, so it is bounded, and it keeps a NaN under any recipe.
  enum Kind : std::uint8_t { kMin, kMax, kAmax, kPeak, kMeanSquare };
  Kind kind;
  std::string_view operand;
  // Whether a NaN makes the result unspecified under a recipe for finite tiles, even one that ignores NaNs.
  bool obeys_tiles = false;
};

struct Stage {
  struct Operand {
    const TensorSpec* spec;
    Register place;
  };

  TensorSpec result;
  std::variant<Map, Reduce> step;
  std::vector<Operand> operands;  // The registry resolves the step's names to these.

  // Null if no operand comes in that register.
  [[nodiscard]] const TensorSpec* operand_in(Register place) const {
    for (const Operand& operand : operands) {
      if (operand.place == place) return operand.spec;
    }
    return nullptr;
  }
};

// The register that holds an operand of kind data, scale or offset.
constexpr Register register_for(TensorKind kind) { return static_cast<Register>(kind); }
static_assert(register_for(TensorKind::data) == kX && register_for(TensorKind::scale) == kScale &&
              register_for(TensorKind::offset) == kOffset);

}  // namespace quantfuzz::oracle
