#include "harness/case/tensor_json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "harness/case/file_io.h"
#include "harness/case/spelling.h"

namespace quantfuzz::harness {
namespace {

constexpr std::int64_t kMostReadableValues = 4096;

Shape read_shape(const JsonField& field) {
  Shape shape;
  for (const JsonField& dim : field.items()) shape.push_back(dim.integer(0));
  if (shape.size() > kMaxRank) field.fail(fmt::format("has more than {} dimensions", kMaxRank));
  if (!checked_count(shape)) field.fail("has too many elements");
  return shape;
}

std::uint64_t read_value(const JsonField& field, DType dtype) {
  if (!field.json().is_string()) {
    if (!is_integer(dtype)) return encode_nearest(field.number(), dtype);
    return static_cast<std::uint64_t>(field.integer(info(dtype).lowest, info(dtype).highest)) &
           bit_mask(dtype);
  }
  const std::string text = field.string();
  if (text.starts_with("0x")) {
    std::uint64_t bits = 0;
    const auto result = std::from_chars(text.data() + 2, text.data() + text.size(), bits, 16);
    if (result.ec == std::errc() && *result.ptr == '\0' && bits <= bit_mask(dtype)) return bits;
    field.fail(fmt::format("'{}' is not a bit pattern of {}", text, name(dtype)));
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (!is_integer(dtype) && text == "nan") return encode_nearest(std::nan(""), dtype);
  if (!is_integer(dtype) && (text == "inf" || text == "-inf"))
    return encode_nearest(text == "inf" ? kInfinity : -kInfinity, dtype);
  field.fail(fmt::format("'{}' is not a value of {}", text, name(dtype)));
}

Bits read_values(const JsonField& field, DType dtype) {
  Bits bits;
  for (const JsonField& item : field.items()) bits.push_back(read_value(item, dtype));
  return bits;
}

std::string read_hex(const JsonField& field) {
  const std::string text = field.string();
  if (text.size() % 2 != 0) field.fail("has an odd number of digits");
  std::string bytes(text.size() / 2, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    std::uint8_t byte = 0;
    const char* pair = text.data() + 2 * i;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2)
      field.fail(fmt::format("byte {} is not hexadecimal", i));
    bytes[i] = static_cast<char>(byte);
  }
  return bytes;
}

Tensor from_packed(const JsonField& field, DType dtype, const Shape& shape, const std::string& bytes) {
  const std::int64_t wanted = byte_size(dtype, element_count(shape));
  if (static_cast<std::int64_t>(bytes.size()) != wanted) {
    field.fail(fmt::format("has {} bytes, and {} {} needs {}", bytes.size(), name(dtype), shape_text(shape),
                           wanted));
  }
  return Tensor::borrow(dtype, shape, bytes.data()).owned();
}

Json value_to_json(DType dtype, std::uint64_t bits) {
  if (is_integer(dtype)) return integer_value(dtype, bits);
  const double value = decode(dtype, bits);
  if (encode_nearest(value, dtype) != bits) return bits_text(dtype, bits);  // A NaN with a sign or payload.
  if (!std::isfinite(value)) return value_text(dtype, bits);
  if (value == std::trunc(value) && std::fabs(value) < 1e7 && !(value == 0 && std::signbit(value))) {
    return static_cast<std::int64_t>(value);
  }
  return std::strtod(value_text(dtype, bits).c_str(), nullptr);
}

}  // namespace

Tensor tensor_from_json(const JsonField& field, const std::filesystem::path& folder) {
  field.allow_only({"dtype", "shape", "values", "repeat", "hex", "file"});
  const std::string dtype_name = field["dtype"].string();
  const DType dtype = field["dtype"].attempt([&] { return parse_dtype(dtype_name); });
  const Shape shape = read_shape(field["shape"]);
  if (field.members().size() != 3) field.fail("needs exactly one of values, repeat, hex and file");

  if (const auto hex = field.find("hex")) return from_packed(*hex, dtype, shape, read_hex(*hex));
  if (const auto file = field.find("file")) {
    const auto path = folder / file->string();
    return from_packed(*file, dtype, shape, file->attempt([&] { return read_file(path); }));
  }
  const auto repeat = field.find("repeat");
  const JsonField list = repeat ? *repeat : field["values"];
  const Bits bits = read_values(list, dtype);
  const std::int64_t count = element_count(shape);
  if (repeat ? bits.empty() && count > 0 : static_cast<std::int64_t>(bits.size()) != count) {
    list.fail(fmt::format("has {} values, and shape {} needs {}", bits.size(), shape_text(shape), count));
  }
  return Tensor::from_bits(dtype, shape, bits);
}

Json tensor_to_json(const Tensor& tensor) {
  Json json = {{"dtype", name(tensor.dtype())}, {"shape", tensor.shape()}};
  const bool repeats = tensor.period() < tensor.count() && tensor.count() > 16;
  if (!repeats && tensor.count() > kMostReadableValues) {
    const auto bytes = tensor.stored_bytes();
    const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
    json["hex"] = fmt::format("{:02x}", fmt::join(first, first + bytes.size(), ""));
    return json;
  }
  Json& values = json[repeats ? "repeat" : "values"] = Json::array();
  for (std::int64_t i = 0; i < (repeats ? tensor.period() : tensor.count()); ++i) {
    values.push_back(value_to_json(tensor.dtype(), tensor.bits(i)));
  }
  return json;
}

}  // namespace quantfuzz::harness
