#include "harness/files/tensor_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/case/spelling.h"

namespace quantfuzz::harness {
namespace {

namespace fs = std::filesystem;
using Kind = StoredArray::Kind;

constexpr std::string_view kSafetensors = ".safetensors";

Tensor share(DType dtype, Shape shape, const SharedBytes& bytes) {
  return Tensor::from_bytes(dtype, std::move(shape),
                            {bytes.owner, reinterpret_cast<const std::byte*>(bytes.view.data())});
}

// A code narrower than its byte has 0 in the other bits or, for a negative integer as NumPy saves it, 1s.
Tensor narrowed(DType dtype, Shape shape, const SharedBytes& bytes) {
  const NumberFormat& type = info(dtype);
  if (type.bits == type.stored_bits) return share(dtype, std::move(shape), bytes);
  const auto* wrong = std::ranges::find_if(bytes.view, [&](char byte) {
    const auto value = static_cast<std::int8_t>(byte);
    return value < (is_integer(dtype) ? type.lowest_ordinal : 0) || value >= 1 << type.bits;
  });
  if (wrong != bytes.view.end()) {
    throw InputError("has a byte for each {}, and element {} is {:#04x}, which is no code of it", type.name,
                     wrong - bytes.view.begin(), static_cast<std::uint8_t>(*wrong));
  }
  return Packing({}, {dtype, std::move(shape)})
      .unpack(reinterpret_cast<const std::byte*>(bytes.view.data()))
      .tensor;
}

// For an error about a file that names no layout: the layouts in which the tensor would have the file's size.
std::string layouts_of_that_size(const TensorRequest& request, TensorKind kind, std::int64_t size) {
  if (!request.dtype || !request.shape || size == byte_size(*request.dtype, element_count(*request.shape)))
    return "";
  std::vector<std::string> fitting;
  for (std::size_t each = Layout::low_first; each <= Layout::swizzled; ++each) {
    const Layout layout{static_cast<Layout::Kind>(each)};
    if (kind == TensorKind::data ? layout.is_for_grids() || layout.kind == Layout::gptq_zeros
                                 : request.shape->size() < 2)
      continue;
    try {
      fitting.push_back(
          Packing::of_buffer(layout, {*request.dtype, *request.shape}, kind, size).layout().text());
    } catch (const InputError&) {
      continue;
    }
  }
  return fitting.empty() ? "" : fmt::format(". Its size fits the layout {}", fmt::join(fitting, " or "));
}

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

// Whether an array of the stored shape can only mean the wanted one: it is flat, or differs by 1s.
bool fits(const Shape& stored, const Shape& wanted) {
  return squeezed(stored) == squeezed(wanted) || (stored.size() == 1 && stored[0] == element_count(wanted));
}

// Whether the array may hold raw bits of `dtype`, as people save a dtype that their library lacks.
bool holds_bits_of(const StoredArray& array, DType dtype) {
  if (8 * array.item_bytes != info(dtype).stored_bits || array.kind == Kind::other) return false;
  if (array.kind == Kind::opaque) return array.item_bytes != 2 || dtype == DType::bfloat16;
  return (!is_integer(dtype) || info(dtype).bits < 8) &&
         (array.kind == Kind::unsigned_integer || array.item_bytes < 4);
}

DType choose_dtype(const StoredArray& array, std::optional<DType> wanted) {
  // People save a 16-bit float that their library lacks as 16-bit integers.
  if (!wanted && array.dtype && !(is_integer(*array.dtype) && array.item_bytes == 2)) return *array.dtype;
  if (!wanted && array.kind != Kind::other && array.item_bytes <= 2) {
    throw InputError("holds {}, which may be the bits of {}; give its dtype", array.type,
                     array.item_bytes == 1 ? "int4 or of any 8-bit float" : "float16 or bfloat16");
  }
  if (!wanted) {
    throw InputError("holds {}, which no operator takes; save it in the dtype that the kernel had",
                     array.type);
  }
  const bool holds_int4 = is_packed(*wanted) && array.kind != Kind::other && array.dtype != DType::bfloat16;
  if (array.dtype == wanted || holds_int4 || holds_bits_of(array, *wanted)) return *wanted;
  throw InputError("holds {}, and must hold {}", array.type, name(*wanted));
}

// The shape of the int4 values, if each item is packed with them.
Shape unpacked_shape(const StoredArray& array) {
  Shape shape = array.shape.empty() ? Shape{1} : array.shape;
  shape.back() *= std::int64_t{2} * array.item_bytes;
  if (!checked_count(shape)) throw InputError("has too many elements");
  return shape;
}

Shape choose_shape(const StoredArray& array, DType dtype, const std::optional<Shape>& wanted) {
  if (!is_packed(dtype)) {
    if (!wanted || fits(array.shape, *wanted)) return wanted.value_or(array.shape);
    const bool may_be_int4 = array.kind != Kind::other && fits(unpacked_shape(array), *wanted);
    throw InputError("has shape {}, and must have {}{}", shape_text(array.shape), shape_text(*wanted),
                     may_be_int4 ? "; if it is packed int4, give that as its dtype" : "");
  }
  Shape unpacked = unpacked_shape(array);
  if (!wanted) {
    if (array.item_bytes > 1) return unpacked;
    if (array.kind == Kind::opaque) return array.shape;
    throw InputError("may hold int4 one to a byte, {}, or packed, {}; give its shape",
                     shape_text(array.shape), shape_text(unpacked));
  }
  if (fits(unpacked, *wanted) || (array.item_bytes == 1 && fits(array.shape, *wanted))) return *wanted;
  throw InputError(
      "holds {} {}, which is not int4 {}, either one to a byte or packed along the last dimension",
      array.type, shape_text(array.shape), shape_text(*wanted));
}

Tensor from_packed_or_not(DType dtype, Shape shape, const SharedBytes& bytes, const TensorRequest& request) {
  const std::int64_t count = element_count(shape);
  const auto size = static_cast<std::int64_t>(bytes.view.size());
  if (size == byte_size(dtype, count)) return narrowed(dtype, std::move(shape), bytes);
  if (is_packed(dtype) && size == count)
    return share(dtype, std::move(shape),
                 packed_int4(bytes.view, request.high_nibble_first, request.on_progress));
  throw InputError("has {} bytes, and {} {} needs {}{}", size, name(dtype), shape_text(shape),
                   byte_size(dtype, count),
                   is_packed(dtype) ? fmt::format(", or {} at one to a byte", count) : "");
}

Tensor read_raw(const SharedBytes& bytes, const TensorRequest& request) {
  if (!request.dtype) throw InputError("is raw bytes; give its dtype");
  if (request.shape) return from_packed_or_not(*request.dtype, *request.shape, bytes, request);
  const auto bits = 8 * static_cast<std::int64_t>(bytes.view.size());
  if (bits % info(*request.dtype).stored_bits != 0)
    throw InputError("has {} bytes, which is no whole number of {}", bits / 8, name(*request.dtype));
  return narrowed(*request.dtype, {bits / info(*request.dtype).stored_bits}, bytes);
}

std::optional<StoredArray> read_header(const TensorLocation& location, std::string_view contents) {
  const std::string extension = lower_case(location.path.extension().string());
  if (extension == kSafetensors) return parse_safetensors(contents, location.name);
  if (extension == ".npy" || contents.starts_with(kNpyMagic)) return parse_npy(contents);
  for (const std::string_view other :
       {".npz", ".pt", ".pth", ".pkl", ".onnx", ".gguf", ".h5", ".csv", ".txt", ".json"}) {
    if (extension == other)
      throw InputError("{} files are not read; save the tensor as .npy, .safetensors or raw .bin", other);
  }
  return std::nullopt;
}

}  // namespace

TensorLocation TensorLocation::parse(std::string_view text, const fs::path& folder) {
  TensorLocation location;
  if (const std::size_t at = lower_case(text).find(std::string(kSafetensors) + ':');
      at != std::string::npos) {
    location.name = text.substr(at + kSafetensors.size() + 1);
    text = text.substr(0, at + kSafetensors.size());
  }
  if (text.empty() || text.find('\0') != std::string_view::npos)
    throw InputError(in_quotes(text) + " is not a path");
  location.path = folder / text;
  if (std::error_code ignored;
      text.find('\\') != std::string_view::npos && !fs::exists(location.path, ignored)) {
    std::string from_windows(text);
    std::ranges::replace(from_windows, '\\', '/');
    location.path = folder / from_windows;
  }
  return location;
}

TensorFile::TensorFile(const TensorLocation& location, SharedBytes contents)
    : label_(location.path.string()),
      contents_(std::move(contents)),
      header_(with_context(label_, [&] { return read_header(location, contents_.view); })) {
  if (!location.name.empty()) label_ += ':' + location.name;
}

Tensor TensorFile::read(const TensorRequest& request) const {
  return with_context(label_, [&] {
    if (!header_) return read_raw(contents_, request);
    const DType dtype = choose_dtype(*header_, request.dtype);
    Shape shape = choose_shape(*header_, dtype, request.shape);
    return from_packed_or_not(dtype, std::move(shape), row_major_bytes(request.on_progress), request);
  });
}

SharedBytes TensorFile::row_major_bytes(const ShareDone& on_progress) const {
  if (!header_) return contents_;
  return needs_reordering(*header_) ? reordered(*header_, on_progress)
                                    : SharedBytes{contents_.owner, header_->bytes};
}

Packing::Unpacked TensorFile::read(const TensorRequest& request, Layout layout, TensorKind kind) const {
  if (layout == Layout{}) {
    try {
      return {read(request)};
    } catch (const InputError& error) {
      if (kind != TensorKind::data && header_ && request.shape && header_->shape.size() == 2 &&
          header_->shape == Shape(request.shape->rbegin(), request.shape->rend()))
        throw InputError("{}. Its shape fits the layout transposed", error.what());
      throw InputError("{}{}", error.what(), layouts_of_that_size(request, kind, data_size()));
    }
  }
  return with_context(label_, [&] {
    // A grid keeps its dtype in any layout, so there the header can give it.
    const auto dtype =
        header_ && layout.is_for_grids() ? choose_dtype(*header_, request.dtype) : request.dtype;
    if (!dtype || !request.shape)
      throw InputError("is in the layout {}; give its {}", layout.text(), dtype ? "shape" : "dtype");
    const Packing packing =
        Packing::of_buffer(layout, {*dtype, *request.shape}, kind, data_size(), request.has_minimum);
    return packing.unpack(
        reinterpret_cast<const std::byte*>(row_major_bytes(request.on_progress).view.data()));
  });
}

std::string raw_file_bytes(const Tensor& tensor) {
  std::string bytes(tensor.byte_size(), '\0');
  tensor.copy_to(reinterpret_cast<std::byte*>(bytes.data()));
  return bytes;
}

std::string npy_file_bytes(const Tensor& tensor, bool high_nibble_first) {
  const DType dtype = tensor.dtype();
  if (info(dtype).bits < 8 && is_integer(dtype) && lowest_value(dtype) < 0) {
    std::string bytes = npy_header("|i1", tensor.shape());
    for (std::int64_t i = 0; i < tensor.count(); ++i) {
      const std::int64_t stored =
          high_nibble_first && is_packed(dtype) ? std::min(i ^ 1, tensor.count() - 1) : i;
      bytes += static_cast<char>(ordinal(dtype, tensor.bits(stored)));
    }
    return bytes;
  }
  const int width = info(dtype).stored_bits / 8;
  const bool native_float = dtype == DType::float32 || dtype == DType::float16;
  const char kind = native_float ? 'f' : (is_integer(dtype) && lowest_value(dtype) < 0 ? 'i' : 'u');
  return npy_header(fmt::format("{}{}{}", width == 1 ? '|' : '<', kind, width), tensor.shape()) +
         raw_file_bytes(tensor);
}

}  // namespace quantfuzz::harness
