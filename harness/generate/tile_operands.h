// Runs an operator's own formulas on a tile's extremes, so that the tile's other values can be aimed.
#pragma once

#include "harness/case/case.h"

namespace quantfuzz::harness {

class TileOperands {
 public:
  // y's arithmetic in one tile, without its rounding: x / scale + offset.
  struct Line {
    double scale;
    double offset;
  };

  // The call must outlive this object. An input's first element stands for all of it.
  TileOperands(const Call& call, const Recipe& recipe);

  // The operands that y's stage gets in a tile with these extremes. `peak` is the one further from zero.
  Operands operator()(double peak, double other);
  // The tile's scale before it is cast to its dtype.
  double unrounded_scale(double peak, double other);
  // Holds for any recipe, whatever scale or offset that takes its codes from.
  Line line(double peak, double other);

 private:
  [[nodiscard]] Operands operands_of(const Stage& stage) const;

  const Call& call_;
  std::vector<std::optional<Formula>> formulas_;  // By stage.
  std::vector<double> results_;
  Formula unrounded_y_;
  double added_half_;
  double unrounded_scale_ = 0;
};

}  // namespace quantfuzz::harness
