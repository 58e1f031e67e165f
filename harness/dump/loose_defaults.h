// Fills in the flags of a loose dump that follow from its other flags.
#pragma once

#include "harness/case/named_formats.h"
#include "harness/dump/loose_dump.h"

namespace quantfuzz::harness {

// Takes an input's flags for an output of the same name, such as --scale for per_token_quant's scale.
void move_flags_to_outputs(LooseDump& dump, const Operator& op);
// Gives the dtypes, attributes and layouts that no flag gave.
void apply_named_format(LooseDump& dump, const NamedFormat& format, const Operator& op);
// For the layout ggml: the scale, and an offset that has a dtype, lie in the file of the codes.
// Returns whether the blocks hold an offset too.
bool take_scales_from_codes(LooseDump& dump, const Operator& op);

}  // namespace quantfuzz::harness
