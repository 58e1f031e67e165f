#include "harness/files/tensor_json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "harness/case/spelling.h"
#include "harness/files/file_limits.h"

namespace quantfuzz::harness {
namespace {

constexpr std::int64_t kMaxReadableValues = 4096;

std::uint64_t read_number(const JsonField& field, DType dtype) {
  if (!is_integer(dtype)) return encode_nearest(field.number(), dtype);
  return static_cast<std::uint64_t>(field.integer(lowest_ordinal(dtype), highest_ordinal(dtype))) &
         bit_mask(dtype);
}

std::uint64_t read_value(const JsonField& field, DType dtype) {
  if (!field.json().is_string()) return read_number(field, dtype);
  const std::string text = field.string();
  if (text.starts_with("0x") || text.starts_with("0X")) {
    std::uint64_t bits = 0;
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data() + 2, end, bits, 16);
    if (result.ec == std::errc() && result.ptr == end && bits <= bit_mask(dtype)) return bits;
    field.fail("{} is not a bit pattern of {}", in_quotes(text), name(dtype));
  }
  if (const auto special = parse_non_finite(text); special && !is_integer(dtype))
    return encode_nearest(*special, dtype);
  // A number in quotes, as str() of a NumPy scalar gives.
  const bool decimal = text.find_first_not_of("0123456789+-.eE") == std::string::npos && Json::accept(text);
  if (!decimal) field.fail("{} is not a value of {}", in_quotes(text), name(dtype));
  const Json number = parse_json(text);
  return read_number(JsonField(number), dtype);
}

// Reads a value, a list or nested rows. There may be millions, so a value's path is built only for an error.
class ValueReader {
 public:
  ValueReader(const JsonField& field, DType dtype) : field_(field), dtype_(dtype) {
    for (const Json* row = &field.json(); row->is_array(); row = &row->front()) {
      nesting_.push_back(static_cast<std::int64_t>(row->size()));
      if (row->empty()) break;
    }
    read(field.json());
  }

  [[nodiscard]] const Bits& bits() const { return bits_; }

  // One level of nesting may merge several dimensions of `shape`, but must not split one.
  void require_nesting_of(const Shape& shape) const {
    auto dim = shape.begin();
    for (const std::int64_t length : nesting_) {
      std::int64_t covered = 1;
      while (covered < length && dim != shape.end()) covered *= *dim++;
      if (covered != length && !bits_.empty())
        field_.fail("is nested as {}, and the shape is {}", shape_text(nesting_), shape_text(shape));
    }
  }

 private:
  void read(const Json& json) {
    const std::size_t depth = place_.size();
    if (depth == nesting_.size()) {
      try {
        bits_.push_back(read_value(JsonField(json), dtype_));
      } catch (const InputError& error) {
        fail_here(error.what());
      }
      return;
    }
    if (!json.is_array() || static_cast<std::int64_t>(json.size()) != nesting_[depth])
      fail_here(fmt::format("expected a row of {}, like the first", nesting_[depth]));
    place_.push_back(0);
    for (const Json& item : json) {
      read(item);
      ++place_.back();
    }
    place_.pop_back();
  }

  [[noreturn]] void fail_here(std::string_view problem) const {
    std::string path = field_.path();
    for (const std::int64_t index : place_) path += fmt::format("[{}]", index);
    JsonField(field_.json(), path).fail(problem);
  }

  const JsonField& field_;
  DType dtype_;
  Shape nesting_;
  Shape place_;
  Bits bits_;
};

Tensor read_hex(const JsonField& field, DType dtype, const Shape& shape) {
  std::string text = field.string();
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  if (text.size() % 2 != 0) field.fail("has an odd number of digits");
  const std::size_t size = text.size() / 2;
  if (const std::int64_t wanted = byte_size(dtype, element_count(shape));
      static_cast<std::int64_t>(size) != wanted)
    field.fail("has {} bytes, and {} {} needs {}", size, name(dtype), shape_text(shape), wanted);
  std::vector<std::uint8_t> bytes(size);
  for (std::size_t i = 0; i < size; ++i) {
    const char* pair = text.data() + 2 * i;
    if (std::from_chars(pair, pair + 2, bytes[i], 16).ptr != pair + 2)
      field.fail("byte {} is not hexadecimal", i);
  }
  return Tensor::borrow(dtype, shape, bytes.data()).owned();
}

DType read_dtype(const JsonField& field) {
  const std::string text = field.string();
  return field.attempt([&] { return parse_dtype(text); });
}

Tensor read_from_file(const JsonField& field, const FileContext& files,
                      const std::optional<TensorType>& implied) {
  TensorRequest request{.high_nibble_first = files.high_nibble_first, .on_progress = files.on_progress};
  if (implied) request.dtype = implied->dtype;
  if (implied) request.shape = implied->shape;
  if (const auto dtype = field.find("dtype")) request.dtype = read_dtype(*dtype);
  if (const auto shape = field.find("shape")) request.shape = shape->shape();
  const JsonField path = field["file"];
  const TensorLocation location = files.locate(path);
  const TensorFile file = path.attempt([&] { return TensorFile(location); });
  if (!file.header() && !request.shape) field.fail("\"shape\" is missing, and a raw file has none");
  return path.attempt([&] { return file.read(request); });
}

Json value_to_json(DType dtype, std::uint64_t bits) {
  if (is_integer(dtype)) return ordinal(dtype, bits);
  const double value = decode(dtype, bits);
  if (encode_nearest(value, dtype) != bits) return bits_text(dtype, bits);  // A NaN with a sign or payload.
  if (!std::isfinite(value)) return value_text(dtype, bits);
  if (value == std::trunc(value) && std::fabs(value) < 1e7 && !(value == 0 && std::signbit(value))) {
    return static_cast<std::int64_t>(value);
  }
  return std::strtod(value_text(dtype, bits).c_str(), nullptr);
}

}  // namespace

TensorLocation FileContext::locate(const JsonField& field) const {
  const std::string text = field.string();
  if (!folder) field.fail("no file may be named here");
  return field.attempt([&] { return TensorLocation::parse(text, *folder); });
}

Tensor tensor_from_json(const JsonField& field, const FileContext& files,
                        const std::optional<TensorType>& implied) {
  field.allow_only({"dtype", "shape", "values", "repeat", "hex", "file"});
  constexpr std::array kForms = {"values", "repeat", "hex", "file"};
  if (std::ranges::count_if(kForms, [&](const char* form) { return field.find(form).has_value(); }) != 1)
    field.fail("needs exactly one of values, repeat, hex and file");
  if (field.find("file")) return read_from_file(field, files, implied);

  const DType dtype = read_dtype(field["dtype"]);
  const Shape shape = field["shape"].shape();
  if (const auto hex = field.find("hex")) return read_hex(*hex, dtype, shape);
  const auto repeat = field.find("repeat");
  const std::int64_t count = element_count(shape);
  if (repeat && count > kMaxRepeatedElements)
    field["shape"].fail("has {} elements; the limit with \"repeat\" is {}", count, kMaxRepeatedElements);
  const JsonField list = repeat ? *repeat : field["values"];
  const ValueReader values(list, dtype);
  const auto given = static_cast<std::int64_t>(values.bits().size());
  if (repeat ? given == 0 && count > 0 : given != count)
    list.fail("has {} values, and shape {} needs {}", given, shape_text(shape), count);
  if (!repeat) values.require_nesting_of(shape);
  return Tensor::from_bits(dtype, shape, values.bits());
}

Json tensor_to_json(const Tensor& tensor) {
  Json json = {{"dtype", name(tensor.dtype())}, {"shape", tensor.shape()}};
  const bool repeats = tensor.period() < tensor.count() && tensor.count() > 16;
  if (!repeats && tensor.count() > kMaxReadableValues) {
    const std::string bytes = raw_file_bytes(tensor);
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
