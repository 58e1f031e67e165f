#include "harness/case/geometry.h"

#include <cmath>

namespace quantfuzz::harness {

Geometry geometry_of(const Call& call) {
  Call with_offset = call;
  with_offset.inputs[Input::offset] = Tensor();
  const Formula formula = call.op->y_formula(with_offset, Recipe{});
  const bool offset_first = evaluate_exactly(formula, {0, 2, 1, 1}).value == 2;
  return {offset_first, std::ilogb(evaluate_exactly(formula, {1, 2, 0, 1}).value),
          offset_first ? call.x().dtype() : call.attrs.y_dtype};
}

}  // namespace quantfuzz::harness
