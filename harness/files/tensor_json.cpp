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

// The newer dtypes may lack NaN, Inf, zero or a sign, and would turn such a value into an ordinary one.
std::uint64_t encode_float(const JsonField& field, double value, DType dtype) {
  const std::uint64_t bits = encode_nearest(value, dtype);
  const bool is_held = std::isnan(value) ? std::isnan(decode(dtype, bits))
                                         : value == decode(dtype, bits) || (value >= lowest_value(dtype) &&
                                                                            value <= highest_value(dtype));
  if (info(dtype).version > 1 && !is_held) field.fail("{} is not a value of {}", value, name(dtype));
  return bits;
}

std::uint64_t read_number(const JsonField& field, DType dtype) {
  if (!is_integer(dtype)) return encode_float(field, field.number(), dtype);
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
    return encode_float(field, *special, dtype);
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

std::string hex_bytes(const JsonField& field) {
  std::string text = field.string();
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  if (text.size() % 2 != 0) field.fail("has an odd number of digits");
  const std::size_t size = text.size() / 2;
  std::vector<std::uint8_t> bytes(size);
  for (std::size_t i = 0; i < size; ++i) {
    const char* pair = text.data() + 2 * i;
    if (std::from_chars(pair, pair + 2, bytes[i], 16).ptr != pair + 2)
      field.fail("byte {} is not hexadecimal", i);
  }
  return {bytes.begin(), bytes.end()};
}

// Two int4 share a byte, so such rows could as well be padded as run on.
bool has_odd_packed_rows(DType dtype, const Shape& shape) {
  return is_packed(dtype) && !shape.empty() && shape.back() % 2 != 0;
}

Packing::Unpacked read_hex(const JsonField& field, const TensorType& type, Layout layout, TensorKind kind,
                           const FileContext& files) {
  const std::string bytes = hex_bytes(field);
  const auto* first = reinterpret_cast<const std::byte*>(bytes.data());
  if (layout != Layout{})
    return field.attempt([&] {
      return Packing::of_buffer(layout, type, kind, std::ssize(bytes), files.has_minimum).unpack(first);
    });
  if (files.format > 1 && has_odd_packed_rows(type.dtype, type.shape) && element_count(type.shape) > 1)
    field.fail(R"(is int4 with an odd last dimension, which needs "values" or a "layout")");
  if (const std::int64_t wanted = byte_size(type.dtype, element_count(type.shape));
      std::ssize(bytes) != wanted)
    field.fail("has {} bytes, and {} {} needs {}", bytes.size(), name(type.dtype), shape_text(type.shape),
               wanted);
  if (is_packed(type.dtype)) return {Tensor::borrow(type.dtype, type.shape, first).owned()};
  auto [tensor, dirty_byte] = Packing({}, type).unpack(first);
  if (dirty_byte)
    field.fail("byte {} is no code of {}, which takes the low {} bits", *dirty_byte, name(type.dtype),
               info(type.dtype).bits);
  return {std::move(tensor)};
}

DType read_dtype(const JsonField& field) {
  const std::string text = field.string();
  return field.attempt([&] { return parse_dtype(text); });
}

Packing::Unpacked read_from_file(const JsonField& field, const FileContext& files, TensorKind kind,
                                 const std::optional<TensorType>& implied) {
  TensorRequest request{.high_nibble_first = files.high_nibble_first,
                        .on_progress = files.on_progress,
                        .has_minimum = files.has_minimum};
  if (implied) request.dtype = implied->dtype;
  if (implied) request.shape = implied->shape;
  if (const auto dtype = field.find("dtype")) request.dtype = read_dtype(*dtype);
  if (const auto shape = field.find("shape")) request.shape = shape->shape();
  const JsonField path = field["file"];
  const TensorLocation location = files.locate(path);
  const TensorFile file = path.attempt([&] { return TensorFile(location); });
  if (!file.header() && !request.shape) field.fail("\"shape\" is missing, and a raw file has none");
  const Layout layout = layout_in(field);
  return path.attempt([&] { return file.read(request, layout, kind); });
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

Layout layout_in(const std::optional<JsonField>& tensor) {
  const auto field = tensor ? tensor->find("layout") : std::nullopt;
  if (!field) return {};
  const std::string text = normalized(field->string());
  return field->attempt([&] { return Layout::parse(text); });
}

Packing::Unpacked tensor_from_json(const JsonField& field, const FileContext& files, TensorKind kind,
                                   const std::optional<TensorType>& implied) {
  field.allow_only({"dtype", "shape", "values", "repeat", "hex", "file", "layout"});
  if (const auto layout = field.find("layout")) {
    if (files.format == 1) layout->fail(R"(needs "format": 2)");
    if (!field.find("file") && !field.find("hex")) layout->fail(R"(goes only with "file" or "hex")");
  }
  constexpr std::array kForms = {"values", "repeat", "hex", "file"};
  if (std::ranges::count_if(kForms, [&](const char* form) { return field.find(form).has_value(); }) != 1)
    field.fail("needs exactly one of values, repeat, hex and file");
  if (field.find("file")) return read_from_file(field, files, kind, implied);

  const DType dtype = read_dtype(field["dtype"]);
  const Shape shape = field["shape"].shape();
  if (const auto hex = field.find("hex"))
    return read_hex(*hex, {dtype, shape}, layout_in(field), kind, files);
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
  return {Tensor::from_bits(dtype, shape, values.bits())};
}

Json tensor_to_json(const Tensor& tensor) {
  Json json = {{"dtype", name(tensor.dtype())}, {"shape", tensor.shape()}};
  const bool repeats = tensor.period() < tensor.count() && tensor.count() > 16;
  if (!repeats && tensor.count() > kMaxReadableValues &&
      !has_odd_packed_rows(tensor.dtype(), tensor.shape())) {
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
