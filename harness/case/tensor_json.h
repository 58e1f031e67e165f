// A tensor in a case file.
#pragma once

#include <filesystem>

#include "harness/case/json_field.h"

namespace quantfuzz::harness {

// `folder` is where a "file" is looked for.
Tensor tensor_from_json(const JsonField& field, const std::filesystem::path& folder);
// With "values", or "repeat" if that is shorter, or "hex" for one too long to read.
Json tensor_to_json(const Tensor& tensor);

}  // namespace quantfuzz::harness
