// A tensor in a case file.
#pragma once

#include "harness/files/json_field.h"
#include "harness/files/tensor_file.h"

namespace quantfuzz::harness {

// How to read a "file".
struct FileContext {
  std::optional<std::filesystem::path> folder;  // If unset, no file may be named.
  bool high_nibble_first = false;
  ShareDone on_progress;
  int format = 1;            // Of the case file.
  bool has_minimum = false;  // Whether ggml blocks hold an offset.

  [[nodiscard]] TensorLocation locate(const JsonField& field) const;
};

// `implied` is the required dtype and shape, if known. A tensor given as a "file" may then omit them.
Packing::Unpacked tensor_from_json(const JsonField& field, const FileContext& files, TensorKind kind,
                                   const std::optional<TensorType>& implied = {});
// A tensor's "layout"; dense if it has none.
Layout layout_in(const std::optional<JsonField>& tensor);
// Writes "values", or "repeat" if that is shorter, or "hex" for a tensor too long for a person to read.
Json tensor_to_json(const Tensor& tensor);

}  // namespace quantfuzz::harness
