#include "fuzz/parsers/tensor_target.h"

void quantfuzz::harness::try_parser(std::string_view bytes) { try_tensor_file({"fuzzed.npy"}, bytes); }
