// JSON as editors, shells and Python write it.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace quantfuzz::harness {

// Parses JSON, and also accepts a byte-order mark, UTF-16, UTF-32, NaN and Infinity. -0 keeps its sign, and
// 1e999 is infinite. A key given twice is an error. Throws InputError.
nlohmann::ordered_json parse_json(std::string_view text);

}  // namespace quantfuzz::harness
