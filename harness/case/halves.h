// An operator may have two inputs that kernels and files hold as one: x is the first half of each row, and
// Operator::second_half() the other. Cases keep them apart, and these convert at the boundaries.
#pragma once

#include "harness/case/case.h"

namespace quantfuzz::harness {

// Whether the call has a joined form. An invalid call may have halves that do not match.
bool can_join_halves(const Call& call);
// The call as a kernel gets it, which lacks the second half as an input of its own. Requires
// can_join_halves().
Inputs joined_inputs(const Call& call);
// The reverse, in place. Throws InputError if x has no even last dimension.
void split_halves(Call& call);

// The shape that a kernel sees for a case's x, and the reverse, which throws like split_halves().
Shape joined_shape(const Operator& op, Shape shape);
Shape half_shape(const Operator& op, Shape shape);

}  // namespace quantfuzz::harness
