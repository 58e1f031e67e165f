// The mutants of the block operators, and their bases: the correct kernels, which are controls.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "quantfuzz/plugin2.h"

namespace quantfuzz::mutants {

struct BlockBase {
  qf2_kernel kernel;
  std::string_view description;
};

struct BlockMutant {
  qf2_kernel kernel;  // As its base's, but for `run` and `name`.
  std::string_view fault_class;
  std::int64_t min_elements;  // The fewest elements of x that show the fault; 0 if under 100.
  std::string_view description;
  std::string_view base;
};

std::span<const BlockBase> all_block_bases();
std::span<const BlockMutant> all_block_mutants();

}  // namespace quantfuzz::mutants
