// A tensor in a file of its own: raw bytes, .npy or .safetensors. Failures throw InputError with the path.
#pragma once

#include "harness/files/convert.h"
#include "harness/storage/packing.h"

namespace quantfuzz::harness {

// "x.bin", "x.npy" or "model.safetensors:NAME".
struct TensorLocation {
  std::filesystem::path path;
  std::string name;

  static TensorLocation parse(std::string_view text, const std::filesystem::path& folder = {});
};

// The dtype and shape that the caller expects. The file must agree, and its header supplies any left unset.
struct TensorRequest {
  std::optional<DType> dtype;
  std::optional<Shape> shape;
  bool high_nibble_first = false;  // How to pack int4 that has a byte each.
  ShareDone on_progress;
  bool has_minimum = false;  // Whether ggml blocks hold an offset.
};

class TensorFile {
 public:
  explicit TensorFile(const TensorLocation& location) : TensorFile(location, map_file(location.path)) {}
  TensorFile(const TensorLocation& location, SharedBytes contents);

  // Nothing for a raw file.
  [[nodiscard]] const std::optional<StoredArray>& header() const { return header_; }
  // Shares the file's mapping, unless it has to be converted. A raw file with no shape is one row.
  [[nodiscard]] Tensor read(const TensorRequest& request) const;
  // The same for a tensor in any layout. Unless that is dense, the request must have the logical shape.
  [[nodiscard]] Packing::Unpacked read(const TensorRequest& request, Layout layout, TensorKind kind) const;
  [[nodiscard]] std::int64_t data_size() const {
    return std::ssize(header_ ? header_->bytes : contents_.view);
  }

 private:
  [[nodiscard]] SharedBytes row_major_bytes(const ShareDone& on_progress) const;

  std::string label_;
  SharedBytes contents_;
  std::optional<StoredArray> header_;
};

// The contents of a .npy file that NumPy reads without ml_dtypes: a float that it lacks is written as
// unsigned bits, and a signed integer narrower than a byte as int8.
std::string npy_file_bytes(const Tensor& tensor, bool high_nibble_first);
std::string raw_file_bytes(const Tensor& tensor);

}  // namespace quantfuzz::harness
