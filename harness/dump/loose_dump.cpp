#include "harness/dump/loose_dump.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "harness/case/edit.h"
#include "harness/case/halves.h"
#include "harness/case/spelling.h"
#include "harness/dump/loose_defaults.h"
#include "harness/files/tensor_json.h"

namespace quantfuzz::harness {
namespace {

bool is_numbers(const std::string& text) {
  std::error_code ignored;
  return text.find_first_not_of("0123456789+-.eE, []") == std::string::npos &&
         !std::filesystem::exists(text, ignored);
}

// Parses numbers as typed in a shell, including forms that JSON rejects: ".5", "1.", "+3", "[1 2]".
Json parse_numbers(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == ',' || c == '[' || c == ']'; }, ' ');
  std::istringstream words(text);
  Json values = Json::array();
  for (std::string word; words >> word;) {
    char* end = nullptr;
    const double number = std::strtod(word.c_str(), &end);
    if (*end != '\0') throw InputError("{} is not a number", in_quotes(word));
    // Whole numbers are parsed as integers, because a double does not hold every int64.
    const bool whole = word.find_first_of(".eE") == std::string::npos && number != 0;
    values.push_back(whole ? Json(parse_integer(word.substr(word[0] == '+' ? 1 : 0))) : Json(number));
  }
  return values;
}

class LooseReader {
 public:
  LooseReader(const LooseDump& dump, const ReadOptions& options) : dump_(dump), options_(options) {}

  CaseFile read() {
    if (dump_.op.empty()) throw InputError("--op is required with --x");
    const NamedFormat* format = find_named_format(dump_.op);
    input_.op = &parse_operator(format != nullptr ? format->op : dump_.op).in_version(latest_version());
    const Operator& op = *input_.op;
    move_flags_to_outputs(dump_, op);
    const bool block_is_implied = format != nullptr && dump_.attributes["block"].empty();
    if (format != nullptr) apply_named_format(dump_, *format, op);
    for (const auto& [key, layout] : dump_.layouts) {
      if (!layout.empty())
        with_context(flag_for(key), [&, own = key, text = layout] { storage_.set(own, normalized(text)); });
    }
    if (storage_.has_ggml_blocks()) has_minimum_ = take_scales_from_codes(dump_, op);
    require_the_operators_tensors();
    read_attributes();

    const TensorFile y_file = open(op.y().slot());
    read_x(y_file);
    if (block_is_implied) fit_block_to_rank();
    input_.attrs.y_dtype =
        outcome_.outputs[op.y()].emplace(load(op.y(), y_file, {}, input_.x().shape())).dtype();
    // The index comes first, since the shapes of the others may depend on it.
    for (const bool is_index : {true, false}) {
      for (const TensorSpec& spec : std::span(op.inputs).subspan(1)) {
        if (given(spec.slot()) && (spec.kind == TensorKind::index) == is_index) read_parameter(spec);
      }
    }
    for (const TensorSpec& output : std::span(op.outputs).subspan(1)) read_output(output);
    // An old dtype in a new place, such as antiquant's uint8 x, needs the latest version too.
    const bool valid_in_latest = !is_invalid(input_);
    use_oldest_contract(input_, 1);
    if (valid_in_latest && is_invalid(input_)) input_.op = &op;
    return {.input = input_,
            .recipe = format != nullptr ? find_preset(format->recipe) : std::nullopt,
            .outputs = outcome_,
            .layouts = layouts_};
  }

 private:
  [[nodiscard]] bool given(std::size_t slot) const { return !dump_.tensors[slot].file.empty(); }
  static std::string flag(std::size_t slot) { return flag_for(slot_name(slot)); }

  void require_the_operators_tensors() const {
    for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
      const TensorSpec* spec = input_.op->in_slot(slot);
      const bool required =
          spec != nullptr && (is_input_slot(slot) ? !spec->optional && !spec->lies_in_x : spec->is_y());
      const LooseDump::Source& source = dump_.tensors[slot];
      if (given(slot) && spec == nullptr) throw InputError("{} has no {}", dump_.op, flag(slot));
      if (!given(slot) && (required || !(source.dtype + source.shape).empty()))
        throw InputError("{} is missing", flag(slot));
    }
  }

  void read_attributes() {
    for (const auto& entry : dump_.attributes) {
      if (entry.second.empty()) continue;
      const std::string option = flag_for(entry.first);
      if (!input_.op->has_attribute(entry.first)) throw InputError("{} has no {}", dump_.op, option);
      with_context(option, [&] { set_attribute(input_.attrs, *find_attribute(entry.first), entry.second); });
    }
    const TensorSpec* offset = input_.op->y().stage->operand_in(kOffset);
    if (input_.op->has_attribute("symmetric") && dump_.attributes["symmetric"].empty())
      input_.attrs.symmetric = !given(offset->slot());
  }

  [[nodiscard]] std::optional<DType> given_dtype(std::size_t slot) const {
    const std::string& text = dump_.tensors[slot].dtype;
    if (text.empty()) return std::nullopt;
    return with_context(flag(slot) + "-dtype", [&] { return parse_dtype(text); });
  }

  [[nodiscard]] std::optional<Shape> given_shape(std::size_t slot) const {
    const std::string& text = dump_.tensors[slot].shape;
    if (text.empty()) return std::nullopt;
    return with_context(flag(slot) + "-shape", [&] { return parse_shape(text); });
  }

  [[nodiscard]] TensorFile open(std::size_t slot) const {
    return with_context(flag(slot),
                        [&] { return TensorFile(TensorLocation::parse(dump_.tensors[slot].file)); });
  }

  // An offset of one element serves every tile, and lies outside any layout.
  [[nodiscard]] Layout layout_of(const TensorSpec& spec, const TensorFile& file) const {
    const bool single = spec.kind == TensorKind::offset && spec.role == TensorSpec::kInput && file.header() &&
                        file.header()->shape.size() < 2 && element_count(file.header()->shape) == 1;
    return single ? Layout{} : storage_.layout_for(*input_.op, spec);
  }

  // A dtype or shape given by flag overrides the `dtype` and `shape` arguments.
  Tensor load(const TensorSpec& spec, const TensorFile& file, std::optional<DType> dtype,
              std::optional<Shape> shape) {
    const std::size_t slot = spec.slot();
    if (auto chosen = given_dtype(slot)) dtype = chosen;
    if (auto chosen = given_shape(slot)) shape = std::move(chosen);
    if (!dtype && !file.header())
      throw InputError("{0} is raw bytes, and needs {1}-dtype", flag(slot), flag_for(spec.name));
    const bool high_nibble_first = options_.recipe && options_.recipe->nibbles == Recipe::Nibbles::high_first;
    const Layout layout = layouts_[slot] = layout_of(spec, file);
    auto [tensor, dirty_byte] = with_context(flag(slot), [&] {
      return file.read({dtype, shape, high_nibble_first, options_.on_progress, has_minimum_}, layout,
                       spec.kind);
    });
    if (dirty_byte && !is_input_slot(slot))
      outcome_.dirty_padding = dirty_byte_text(spec.name, layout, *dirty_byte);
    return std::move(tensor);
  }

  // Reads x. If its file is raw or packed, and so does not give its shape, the shape of y's file is used.
  void read_x(const TensorFile& y_file) {
    const auto is_packed_file = [&](const TensorSpec& spec) {
      const auto dtype = given_dtype(spec.slot());
      return (dtype && info(*dtype).bits < 8) || storage_.layout_for(*input_.op, spec) != Layout{};
    };
    const TensorSpec& spec = input_.op->inputs.front();
    const TensorFile file = open(spec.slot());
    std::optional<Shape> shape;
    if (!file.header() || is_packed_file(spec)) {
      if (y_file.header() && !is_packed_file(input_.op->y()))
        shape = joined_shape(*input_.op, y_file.header()->shape);
      if (!shape && !file.header() && !given_shape(spec.slot()))
        throw InputError("--x is raw bytes, and needs --x-shape");
    }
    input_.inputs.x() = load(spec, file, {}, shape);
    with_context(flag(spec.slot()), [&] { split_halves(input_); });
  }

  // A named format's tiles lie along the last dimension, whatever the rank.
  void fit_block_to_rank() {
    if (input_.x().rank() == 0 || input_.attrs.block.extents().empty()) return;
    Shape extents(input_.x().rank(), 1);
    extents.back() = input_.attrs.block.extents().back();
    // The tiles of a format for vectors would run on from one row into the next.
    if (input_.attrs.block.extents().size() == 1 && row_count(input_.x().shape()) > 1 &&
        input_.x().shape().back() % extents.back() != 0)
      throw InputError("{} has tiles of {} that cross rows of {}; flatten the tensors", dump_.op,
                       extents.back(), input_.x().shape().back());
    input_.attrs.block = Block(extents);
  }

  void read_output(const TensorSpec& output) {
    const std::size_t slot = output.slot();
    const Attribute* own_dtype = find_attribute(fmt::format("{}_dtype", output.name));
    if (own_dtype != nullptr && !input_.op->has_attribute(own_dtype->name)) own_dtype = nullptr;
    // The shape of an output follows from the block, so a wrong block is the better complaint.
    if (input_.op->has_attribute("block")) {
      if (const Refusal refusal = validate(input_); refusal.message.starts_with("block"))
        throw InputError("invalid_argument: {}", refusal.message);
    }
    const auto type = result_type(input_, output);
    if (type.has_value() != given(slot))
      throw InputError("{} is {}", flag(slot), type ? "missing" : "no output of this call");
    if (!type) return;
    const TensorFile file = open(slot);
    const bool is_offset = output.kind == TensorKind::offset;
    const bool header_tells =
        (own_dtype != nullptr || is_offset) && file.header() && layout_of(output, file).kind != Layout::ggml;
    Tensor tensor = load(output, file, header_tells ? std::nullopt : std::optional(type->dtype), type->shape);
    if (own_dtype != nullptr) own_dtype->set(input_.attrs, static_cast<std::int64_t>(tensor.dtype()));
    // Checkpoints keep zero points as integers, and minima as 16-bit floats.
    if (is_offset) tensor = converted(tensor, type->dtype);
    outcome_.outputs[output] = std::move(tensor);
  }

  // The dtype of a scale typed as numbers: float32, or x's dtype if the operator requires the two to match.
  [[nodiscard]] DType number_scale_dtype() const {
    for (const DType dtype : {DType::float32, input_.x().dtype()}) {
      Call probe{input_};
      probe.given(TensorKind::scale) = Tensor::from_bits(dtype, {1}, Bits{0});
      if (probe.op->check_arguments == nullptr || probe.op->check_arguments(probe).empty()) return dtype;
    }
    return DType::float32;
  }

  [[nodiscard]] Tensor read_numbers(const TensorSpec& spec) const {
    const std::size_t slot = spec.slot();
    const std::string& text = dump_.tensors[slot].file;
    const auto& dtypes = spec.dtypes;
    const auto& scale = input_.given(TensorKind::scale);
    DType dtype = spec.kind == TensorKind::index ? DType::int64 : dtypes.front();
    if (&spec == input_.op->given(TensorKind::scale)) dtype = number_scale_dtype();
    if (spec.kind == TensorKind::offset && scale) dtype = scale->dtype();
    // Without a block, antiquant's offset must have the scale's dtype.
    const bool takes_integers =
        contains(dtypes, DType::int32) && (input_.attrs.block || &codes_of(*input_.op) == &input_.op->y());
    if (text.find_first_of(".eE") == std::string::npos && spec.kind == TensorKind::offset && takes_integers)
      dtype = DType::int32;
    const Json values = with_context(flag(slot), [&] { return parse_numbers(text); });
    const Json tensor = {
        {"dtype", name(given_dtype(slot).value_or(dtype))},
        {"shape", given_shape(slot).value_or(Shape{static_cast<std::int64_t>(values.size())})},
        {"values", values}};
    return with_context(flag(slot),
                        [&] { return tensor_from_json(JsonField(tensor), {}, spec.kind).tensor; });
  }

  Tensor read_parameter_file(const TensorSpec& spec) {
    const TensorFile file = open(spec.slot());
    const Layout layout = layout_of(spec, file);
    if (layout == Layout{}) return load(spec, file, {}, {});
    if (!input_.attrs.block)
      throw InputError("{} is in the layout {}, and needs --block", flag(spec.slot()), layout.text());
    // Packed zero points have the dtype of the codes.
    const bool like_codes = !layout.is_for_grids() && layout.kind != Layout::ggml;
    const DType codes = *dtype_of(input_, codes_of(*input_.op));
    return load(spec, file, like_codes ? std::optional(codes) : std::nullopt, parameter_shape(input_, spec));
  }

  void read_parameter(const TensorSpec& spec) {
    const std::size_t slot = spec.slot();
    const Tensor tensor =
        is_numbers(dump_.tensors[slot].file) ? read_numbers(spec) : read_parameter_file(spec);
    input_.inputs[spec] = tensor;
    if (!given_shape(slot)) drop_broadcast_dimensions(input_, spec);
  }

  LooseDump dump_;
  const ReadOptions& options_;
  Case input_;
  Outcome outcome_;
  Storage storage_;
  bool has_minimum_ = false;
  std::array<Layout, kSlotCount> layouts_{};
};

}  // namespace

std::string flag_for(std::string_view name) {
  std::string flag = fmt::format("--{}", name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

CaseFile read_loose_dump(const LooseDump& dump, const ReadOptions& options) {
  return LooseReader(dump, options).read();
}

}  // namespace quantfuzz::harness
