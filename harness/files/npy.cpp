#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "harness/case/spelling.h"
#include "harness/files/file_limits.h"
#include "harness/files/stored_array.h"

namespace quantfuzz::harness {
namespace {

// Reads the header, a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
class HeaderReader {
 public:
  explicit HeaderReader(std::string_view text) : rest_(text) {}

  bool take(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(token);
  }

  // Calls `item` for each element of a list that ends with `closer`, and may have a last comma.
  template <class Item>
  void each_until(std::string_view closer, const Item& item) {
    while (!take(closer)) {
      item();
      if (!take(",")) return expect(closer);
    }
  }

  std::string_view string() {
    const char quote = take("'") ? '\'' : (take("\"") ? '"' : '\0');
    const std::size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) fail("a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (take("True")) return true;
    if (!take("False")) fail("True or False");
    return false;
  }

  Shape shape() {
    Shape dims;
    expect("(");
    each_until(")", [&] {
      if (dims.size() == kMaxRank) throw InputError("shape has more than {} dimensions", kMaxRank);
      skip_space();
      const auto result = std::from_chars(rest_.data(), rest_.data() + rest_.size(), dims.emplace_back());
      if (result.ec != std::errc() || dims.back() < 0) fail("a dimension");
      rest_.remove_prefix(result.ptr - rest_.data());
      take("L");  // Python 2 wrote long integers as 3L.
    });
    return dims;
  }

 private:
  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  [[noreturn]] void fail(std::string_view wanted) const {
    throw InputError("bad .npy header: expected {} at {}", wanted, in_quotes(rest_.substr(0, 20)));
  }

  std::string_view rest_;
};

void read_descr(std::string_view descr, StoredArray& array) {
  std::string_view code = descr;
  array.big_endian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (code.size() != 2 || std::string_view("iufV").find(code[0]) == std::string_view::npos ||
      std::string_view("1248").find(code[1]) == std::string_view::npos) {
    throw InputError("descr is {}, which is no integer or float type", in_quotes(descr));
  }
  array.item_bytes = code[1] - '0';
  using Kind = StoredArray::Kind;
  if (code[0] == 'V') {
    // NumPy saves most types of ml_dtypes as mere bytes. Of those, only bfloat16 is two bytes wide.
    array.kind = Kind::opaque;
    array.type = in_quotes(descr);
    if (array.item_bytes == 2) array.dtype = DType::bfloat16;
    return;
  }
  array.kind =
      code[0] == 'f' ? Kind::other : (code[0] == 'u' ? Kind::unsigned_integer : Kind::signed_integer);
  const std::string_view family = code[0] == 'f' ? "float" : (code[0] == 'u' ? "uint" : "int");
  array.type = code == "f1" ? "float8_e5m2" : fmt::format("{}{}", family, 8 * array.item_bytes);
  array.dtype = find_dtype(array.type);
}

void read_header(std::string_view text, StoredArray& array) {
  HeaderReader reader(text);
  std::vector<std::string_view> keys;
  reader.expect("{");
  reader.each_until("}", [&] {
    const std::string_view key = reader.string();
    reader.expect(":");
    if (contains(keys, key)) throw InputError("bad .npy header: {} is given twice", in_quotes(key));
    keys.push_back(key);
    if (key == "descr") {
      if (reader.take("[")) throw InputError("descr is a record type; save the field that you want");
      read_descr(reader.string(), array);
    } else if (key == "fortran_order") {
      array.fortran_order = reader.boolean();
    } else if (key == "shape") {
      array.shape = reader.shape();
    } else {
      throw InputError("bad .npy header: unknown key {}", in_quotes(key));
    }
  });
  if (keys.size() != 3) throw InputError("bad .npy header: it needs descr, fortran_order and shape");
}

}  // namespace

StoredArray parse_npy(std::string_view file) {
  const auto require = [&](std::size_t bytes) {
    if (file.size() < bytes) throw InputError("is cut short in its header, at {} bytes", file.size());
  };
  if (!kNpyMagic.starts_with(file.substr(0, kNpyMagic.size())))
    throw InputError("is not a .npy file: it does not begin with \\x93NUMPY");
  require(10);
  const int version = static_cast<unsigned char>(file[6]);
  if (version < 1 || version > 3 || file[7] != 0) {
    throw InputError("has .npy version {}.{}; this release reads 1.0 to 3.0", version,
                     static_cast<unsigned char>(file[7]));
  }
  const std::size_t start = version == 1 ? 10 : 12;
  require(start);
  std::uint32_t length = 0;
  std::memcpy(&length, file.data() + 8, start - 8);
  if (length > kMaxNpyHeaderBytes)
    throw InputError("has a header of {} bytes; the limit is {}", length, kMaxNpyHeaderBytes);
  require(start + length);

  StoredArray array;
  read_header(file.substr(start, length), array);
  const auto count = checked_count(array.shape);
  if (!count) throw InputError("shape {} has too many elements", shape_text(array.shape));
  array.bytes = file.substr(start + length);
  const auto wanted = static_cast<std::size_t>(*count * array.item_bytes);
  if (array.bytes.size() != wanted) {
    throw InputError("{}: it has {} bytes of data, and {} {} needs {}",
                     array.bytes.size() < wanted ? "is cut short" : "is too long", array.bytes.size(),
                     array.type, shape_text(array.shape), wanted);
  }
  return array;
}

std::string npy_header(std::string_view descr, const Shape& shape) {
  constexpr std::size_t kPrefixBytes = 10;
  constexpr std::size_t kAlignment = 64;
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", descr,
                                 fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  text.append(kAlignment - 1 - (kPrefixBytes + text.size()) % kAlignment, ' ').push_back('\n');
  return std::string(kNpyMagic) +
         std::string{'\1', '\0', static_cast<char>(text.size() & 0xFF), static_cast<char>(text.size() >> 8)} +
         text;
}

}  // namespace quantfuzz::harness
