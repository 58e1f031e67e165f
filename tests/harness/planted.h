// A small group_quant kernel, float32 to int8, with one fault planted in it.
#pragma once

#include "harness/subject/subject.h"

namespace quantfuzz::harness {

enum class Planted : std::uint8_t {
  nothing,
  truncates,
  tail_overrun,
  missing_trap,
  tail_converts_before_clamp,
  first_group_for_all,
  skips_last_element,
  remembers_offset,
  leaves_rounding_mode,
  crashes_on_nan,
  hangs_on_three_rows,
  supports_nothing,
};

Subject planted_subject(Planted fault);

}  // namespace quantfuzz::harness
