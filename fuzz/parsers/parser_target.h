// What the parsers' fuzz targets share. Any bytes must give a result or an InputError, and nothing else.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <optional>

#include "harness/case/case.h"

namespace quantfuzz::harness {

// Each target defines this.
void try_parser(std::string_view bytes);

template <class Parse>
auto unless_refused(const Parse& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "does not hold: %s\n", property);
  std::abort();
}

}  // namespace quantfuzz::harness

// A program includes this header once. NOLINTNEXTLINE(misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  quantfuzz::harness::try_parser({data, size});
  return 0;
}
