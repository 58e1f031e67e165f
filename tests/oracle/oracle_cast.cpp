// Runs the oracle's casts from standard input to standard output, for test_witness.py.
//   oracle_cast DTYPE plain|saturate   reads float32 values and writes their codes, as uint32
//   oracle_cast DTYPE decode           reads codes, as uint32, and writes their values, as float32
#include <bit>
#include <cstdio>

#include "harness/case/spelling.h"

int main(int argc, char** argv) {
  using namespace quantfuzz::harness;
  if (argc != 3) return 2;
  const auto dtype = parse_dtype(argv[1]);
  const std::string_view mode = argv[2];
  const Cast cast =
      mode == "saturate" ? Cast{dtype, Rounding::ties_even, Overflow::saturate, NanCast::zero} : Cast{dtype};
  for (std::uint32_t word = 0; std::fread(&word, sizeof word, 1, stdin) == 1;) {
    word = mode == "decode" ? std::bit_cast<std::uint32_t>(static_cast<float>(decode(dtype, word)))
                            : encode(std::bit_cast<float>(word), cast);
    if (std::fwrite(&word, sizeof word, 1, stdout) != 1) return 1;
  }
  return 0;
}
