#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "harness/case/spelling.h"
#include "harness/files/file_limits.h"
#include "harness/files/json_field.h"
#include "harness/files/stored_array.h"

namespace quantfuzz::harness {
namespace {

using Kind = StoredArray::Kind;

struct Type {
  std::string_view code;
  std::string_view name;
  int bytes;
  Kind kind = Kind::other;
};

constexpr Type kTypes[] = {
    {"F64", "float64", 8},
    {"F32", "float32", 4},
    {"F16", "float16", 2},
    {"BF16", "bfloat16", 2},
    {"F8_E4M3", "float8_e4m3fn", 1},
    {"F8_E5M2", "float8_e5m2", 1},
    {"F8_E4M3FNUZ", "float8_e4m3fnuz", 1},
    {"F8_E5M2FNUZ", "float8_e5m2fnuz", 1},
    {"F8_E8M0", "float8_e8m0fnu", 1},
    {"I64", "int64", 8, Kind::signed_integer},
    {"I32", "int32", 4, Kind::signed_integer},
    {"I16", "int16", 2, Kind::signed_integer},
    {"I8", "int8", 1, Kind::signed_integer},
    {"U64", "uint64", 8, Kind::unsigned_integer},
    {"U32", "uint32", 4, Kind::unsigned_integer},
    {"U16", "uint16", 2, Kind::unsigned_integer},
    {"U8", "uint8", 1, Kind::unsigned_integer},
};

JsonField find_tensor(const JsonField& header, std::string_view name) {
  constexpr std::size_t kMaxListed = 8;
  auto tensors = header.members();
  std::erase_if(tensors, [](const auto& member) { return member.first == "__metadata__"; });
  std::vector<std::string> listed;
  for (const auto& [key, field] : tensors) {
    if (key == name || (name.empty() && tensors.size() == 1)) return field;
    if (listed.size() < kMaxListed) listed.push_back(in_quotes(key));
  }
  if (tensors.empty()) throw InputError("holds no tensors");
  if (tensors.size() > listed.size())
    listed.push_back(fmt::format("and {} more", tensors.size() - listed.size()));
  throw InputError("{}; it has {}",
                   name.empty() ? "name a tensor, as FILE:NAME" : "has no tensor " + in_quotes(name),
                   fmt::join(listed, ", "));
}

}  // namespace

StoredArray parse_safetensors(std::string_view file, std::string_view name) {
  std::uint64_t length = 0;
  if (file.size() <= sizeof length) throw InputError("is cut short in its header, at {} bytes", file.size());
  std::memcpy(&length, file.data(), sizeof length);
  file.remove_prefix(sizeof length);
  if (!file.starts_with('{')) throw InputError("is not a .safetensors file: no JSON header begins at byte 8");
  if (length > kMaxSafetensorsHeaderBytes)
    throw InputError("has a header of {} bytes; the limit is {}", length, kMaxSafetensorsHeaderBytes);
  if (length > file.size()) throw InputError("is cut short in its header of {} bytes", length);
  const Json header = parse_json(file.substr(0, length));
  const std::string_view data = file.substr(length);

  const JsonField tensor = find_tensor(JsonField(header), name);
  const std::string code = tensor["dtype"].string();
  const Type* type =
      std::find_if(std::begin(kTypes), std::end(kTypes), [&](const Type& each) { return each.code == code; });
  if (type == std::end(kTypes)) tensor["dtype"].fail("{} is not a dtype of any operator", in_quotes(code));
  StoredArray array{std::string(type->name), find_dtype(type->name), type->kind, type->bytes,
                    tensor["shape"].shape()};

  const JsonField range = tensor["data_offsets"];
  const std::vector<JsonField> offsets = range.items();
  if (offsets.size() != 2) range.fail("must be a beginning and an end");
  const std::int64_t begin = offsets[0].integer(0);
  const std::int64_t end = offsets[1].integer(begin);
  if (const std::int64_t wanted = element_count(array.shape) * array.item_bytes; end - begin != wanted)
    range.fail("span {} bytes, and {} {} needs {}", end - begin, array.type, shape_text(array.shape), wanted);
  if (static_cast<std::uint64_t>(end) > data.size())
    range.fail("end at {}, and the file is cut short: it has {} bytes of data", end, data.size());
  array.bytes = data.substr(begin, end - begin);
  return array;
}

}  // namespace quantfuzz::harness
