// The headers of .npy and .safetensors files. Failures throw InputError.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/case/case.h"

namespace quantfuzz::harness {

// An array as a file describes it. All of its bytes lie inside the file.
struct StoredArray {
  enum class Kind : std::uint8_t { opaque, unsigned_integer, signed_integer, other };

  std::string type;            // For messages: "float64", "'|V1'".
  std::optional<DType> dtype;  // Set if the type is one that quantfuzz knows.
  Kind kind = Kind::other;
  int item_bytes = 1;
  Shape shape;
  bool fortran_order = false;
  bool big_endian = false;
  std::string_view bytes;
};

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

StoredArray parse_npy(std::string_view file);
// The bytes of a .npy file that come before the data. `descr` is NumPy's type code, such as "<f4".
std::string npy_header(std::string_view descr, const Shape& shape);

// `name` may be empty if the file holds one tensor.
StoredArray parse_safetensors(std::string_view file, std::string_view name);

}  // namespace quantfuzz::harness
