#include "fuzz/parsers/tensor_target.h"

void quantfuzz::harness::try_parser(std::string_view bytes) {
  for (const char* tensor : {"", "x"}) try_tensor_file({"fuzzed.safetensors", tensor}, bytes);
}
