#include "harness/storage/storage.h"

#include <algorithm>

#include "harness/base/input_error.h"

namespace quantfuzz::harness {

using namespace oracle;

namespace {

std::optional<TensorType> type_in(const Call& call, const TensorSpec* spec) {
  if (spec == nullptr) return std::nullopt;
  if (spec->role != TensorSpec::kInput) return result_type(call, *spec);
  const auto& tensor = call.inputs[*spec];
  return tensor ? std::optional(TensorType{tensor->dtype(), tensor->shape()}) : std::nullopt;
}

// The scale or the offset that y's stage applies, be it an input or an output.
const TensorSpec* applied(const Operator& op, TensorKind kind) {
  return op.y().stage->operand_in(register_for(kind));
}

// Q4_0's offset is implied, and comes as one element apart from the blocks. Q4_1 keeps one in each block.
bool has_offset_in_blocks(const Call& call) {
  const auto offset = type_in(call, applied(*call.op, TensorKind::offset));
  return offset && !is_integer(offset->dtype);
}

// The size of the ggml block that holds the call's codes, scale and offset; 0 if there is none.
std::int64_t ggml_block_bytes(const Call& call) {
  const TensorSpec& scale_spec = *applied(*call.op, TensorKind::scale);
  const auto scale = type_in(call, &scale_spec);
  const auto offset = type_in(call, applied(*call.op, TensorKind::offset));
  const DType codes = *dtype_of(call, codes_of(*call.op));
  if (!scale || scale_spec.role != codes_of(*call.op).role) return 0;
  if (codes == DType::float4_e2m1fn) return scale->dtype == DType::float8_e8m0fnu && !offset ? 17 : 0;
  if (scale->dtype != DType::float16) return 0;
  if (codes != DType::uint4) return codes == DType::int8 && !offset ? 34 : 0;
  if (!has_offset_in_blocks(call)) return 18;
  return offset->shape == scale->shape && (call.op->computes_scale() || offset->dtype == DType::float16) ? 20
                                                                                                         : 0;
}

bool has_ggml_tiles(const Call& call) {
  const Shape& shape = call.x().shape();
  if (shape.empty() || shape.back() % kGgmlTile != 0) return false;
  Shape wanted(shape.size(), 1);
  wanted.back() = kGgmlTile;
  return call.attrs.block == Block(wanted) && type_in(call, applied(*call.op, TensorKind::scale))->shape ==
                                                  per_tile(call, Granularity::tile).shape(call);
}

// The buffer of `spec`, one of `specs`, with any others of them that lie in it.
template <class Tensors>
Tensor stored(const Storage& storage, const Call& call, std::span<const TensorSpec> specs,
              const Tensors& tensors, const TensorSpec& spec, std::byte padding) {
  const Packing own = *storage.packing(call, spec);
  if (own.is_plain()) return *tensors[spec];
  const auto buffer = std::make_shared<std::byte[]>(own.bytes());
  if (own.layout().leaves_padding()) std::fill_n(buffer.get(), own.bytes(), padding);
  for (const TensorSpec& each : specs) {
    const std::optional<Packing> part = storage.packing(call, each);
    const bool shares = part && own.layout().kind == Layout::ggml && part->layout().kind == Layout::ggml;
    if (each.number == spec.number || shares) part->pack(*tensors[each], buffer.get());
  }
  return Tensor::from_bytes(own.stored_type().dtype, own.stored_type().shape, {buffer, buffer.get()});
}

}  // namespace

const TensorSpec& codes_of(const Operator& op) {
  return is_integer(op.inputs.front().dtypes.front()) ? op.inputs.front() : op.y();
}

void Storage::set(std::string_view key, std::string_view text) {
  const auto place = std::ranges::find(kKeys, key) - kKeys.begin();
  const Layout layout = Layout::parse(text);
  const bool suits = place == 0   ? !layout.is_for_grids()
                     : place == 1 ? layout.is_for_grids() || layout.kind == Layout::dense
                                  : layout.kind != Layout::ggml;
  if (!suits)
    throw InputError("{} is no layout of {}", layout.text(), std::array{"codes", "scales", "offsets"}[place]);
  layouts[place] = layout;
}

std::string Storage::terms() const {
  std::string text;
  for (std::size_t i = 0; i < kKeys.size(); ++i) {
    if (layouts[i]) text += fmt::format("{}{}={}", text.empty() ? "" : " ", kKeys[i], layouts[i]->text());
  }
  return text;
}

Layout Storage::layout_for(const Operator& op, const TensorSpec& spec) const {
  if (spec.slot() == codes_of(op).slot()) return layouts[0].value_or(Layout{});
  if (spec.kind != TensorKind::scale && spec.kind != TensorKind::offset) return {};
  if (const TensorSpec* own = applied(op, spec.kind); own == nullptr || own->slot() != spec.slot()) return {};
  if (has_ggml_blocks()) return {Layout::ggml};
  return (spec.kind == TensorKind::offset && layouts[2] ? layouts[2] : layouts[1]).value_or(Layout{});
}

std::string Storage::complaint(const Call& call) const {
  if (!is_named()) return "";
  if (has_ggml_blocks()) {
    if (ggml_block_bytes(call) == 0)
      return "the layout ggml holds only the dtypes of Q8_0, Q4_0, Q4_1 and MXFP4";
    return has_ggml_tiles(call) ? "" : "the layout ggml needs whole tiles of 32 along the rows";
  }
  for (const TensorSpec* spec :
       {&codes_of(*call.op), applied(*call.op, TensorKind::scale), applied(*call.op, TensorKind::offset)}) {
    const auto dtype = spec != nullptr ? dtype_of(call, *spec) : std::nullopt;
    if (dtype && !Packing::can_hold(layout_for(*call.op, *spec), *dtype))
      return fmt::format("the layout {} cannot hold {}", layout_for(*call.op, *spec).text(), name(*dtype));
  }
  return "";
}

std::optional<Packing> Storage::packing(const Call& call, const TensorSpec& spec) const {
  std::optional<TensorType> type = type_in(call, &spec);
  if (!type) return std::nullopt;
  if (!is_named()) return Packing({}, std::move(*type));
  Layout layout = layout_for(*call.op, spec);
  if (spec.kind == TensorKind::offset) {
    const bool serves_all = spec.role == TensorSpec::kInput && call.inputs[spec]->is_one_element();
    if (has_ggml_blocks() ? !has_offset_in_blocks(call) : serves_all) layout = {};
  }
  return Packing(layout, std::move(*type), spec.kind, has_ggml_blocks() ? ggml_block_bytes(call) : 0);
}

Tensor Storage::stored_input(const Call& call, const TensorSpec& spec, std::byte poison) const {
  return stored(*this, call, call.op->inputs, call.inputs, spec, poison);
}

Tensor Storage::stored_output(const Call& call, const Outputs& outputs, const TensorSpec& spec) const {
  return stored(*this, call, call.op->outputs, outputs, spec, {});
}

std::string dirty_byte_text(std::string_view tensor, const Layout& layout, std::int64_t byte) {
  return fmt::format(
      "byte {} of {} {} in the layout {}", byte, tensor,
      layout.leaves_padding() ? "was written, and is padding" : "has spare bits that must be 0",
      layout.text());
}

}  // namespace quantfuzz::harness
