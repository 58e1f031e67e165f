#include "harness/dump/loose_dump.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "harness/case/edit.h"
#include "harness/case/spelling.h"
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
    input_.op = &parse_operator(dump_.op).in_version(latest_version());
    const Operator& op = *input_.op;
    // Accept an input's flag for an output of the same name, such as --scale for per_token_quant's scale.
    for (const TensorSpec& output : op.outputs) {
      for (const Slot& slot : all_slots()) {
        if (slot.name == output.name && op.in_slot(slot.index) == nullptr && !given(output.slot()))
          std::swap(dump_.tensors[output.slot()], dump_.tensors[slot.index]);
      }
    }
    require_the_operators_tensors();
    read_attributes();

    const TensorFile y_file = open(op.y().slot());
    read_x(y_file);
    Outcome outcome;
    const Tensor& y = outcome.outputs[op.y()].emplace(load(op.y().slot(), y_file, {}, input_.x().shape()));
    input_.attrs.y_dtype = y.dtype();
    // The index comes first, since the shapes of the others may depend on it.
    for (const bool is_index : {true, false}) {
      for (const TensorSpec& spec : std::span(op.inputs).subspan(1)) {
        if (given(spec.slot()) && (spec.kind == TensorKind::index) == is_index) read_parameter(spec);
      }
    }
    use_oldest_contract(input_);
    for (const TensorSpec& output : std::span(input_.op->outputs).subspan(1)) {
      const auto type = result_type(input_, output);
      if (type.has_value() != given(output.slot()))
        throw InputError("{} is {}", flag(output.slot()), type ? "missing" : "no output of this call");
      if (type) outcome.outputs[output] = load(output.slot(), open(output.slot()), type->dtype, type->shape);
    }
    return {.input = input_, .outputs = std::move(outcome)};
  }

 private:
  [[nodiscard]] bool given(std::size_t slot) const { return !dump_.tensors[slot].file.empty(); }
  static std::string flag(std::size_t slot) { return flag_for(slot_name(slot)); }

  void require_the_operators_tensors() const {
    for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
      const TensorSpec* spec = input_.op->in_slot(slot);
      const bool required = spec != nullptr && (is_input_slot(slot) ? !spec->optional : spec->is_y());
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
      const Attribute& attribute = *find_attribute(entry.first);
      attribute.set(input_.attrs,
                    with_context(option, [&] { return parse_attribute(attribute, entry.second); }));
    }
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

  // A dtype or shape given by flag overrides the `dtype` and `shape` arguments.
  [[nodiscard]] Tensor load(std::size_t slot, const TensorFile& file, std::optional<DType> dtype,
                            std::optional<Shape> shape) const {
    if (auto chosen = given_dtype(slot)) dtype = chosen;
    if (auto chosen = given_shape(slot)) shape = std::move(chosen);
    if (!dtype && !file.header()) throw InputError("{0} is raw bytes, and needs {0}-dtype", flag(slot));
    const bool high_nibble_first = options_.recipe && options_.recipe->nibbles == Recipe::Nibbles::high_first;
    return with_context(flag(slot),
                        [&] { return file.read({dtype, shape, high_nibble_first, options_.on_progress}); });
  }

  // Reads x. If its file is raw or int4, and so does not give its shape, the shape of y's file is used.
  void read_x(const TensorFile& y_file) {
    const std::size_t slot = input_.op->inputs.front().slot();
    const TensorFile file = open(slot);
    std::optional<Shape> shape;
    if (!file.header() || given_dtype(slot) == DType::int4) {
      if (y_file.header() && given_dtype(input_.op->y().slot()) != DType::int4)
        shape = y_file.header()->shape;
      if (!shape && !file.header() && !given_shape(slot))
        throw InputError("--x is raw bytes, and needs --x-shape");
    }
    input_.inputs.x() = load(slot, file, {}, shape);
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
    if (text.find_first_of(".eE") == std::string::npos && spec.kind == TensorKind::offset &&
        contains(dtypes, DType::int32))
      dtype = DType::int32;
    const Json values = with_context(flag(slot), [&] { return parse_numbers(text); });
    const Json tensor = {
        {"dtype", name(given_dtype(slot).value_or(dtype))},
        {"shape", given_shape(slot).value_or(Shape{static_cast<std::int64_t>(values.size())})},
        {"values", values}};
    return with_context(flag(slot), [&] { return tensor_from_json(JsonField(tensor), {}); });
  }

  // The shape that the operator wants of a scale or an offset, if x and the attributes settle that.
  [[nodiscard]] std::optional<Shape> parameter_shape(const TensorSpec& spec) const {
    const int rank = input_.x().rank();
    const Attrs& attrs = input_.attrs;
    if (rank < input_.op->min_rank || attrs.axis < -rank || attrs.axis >= rank) return std::nullopt;
    return tiling_of(input_, spec).shape(input_);
  }

  void read_parameter(const TensorSpec& spec) {
    const std::size_t slot = spec.slot();
    const Tensor& tensor = input_.inputs[spec].emplace(
        is_numbers(dump_.tensors[slot].file) ? read_numbers(spec) : load(slot, open(slot), {}, {}));
    if (spec.tiling == nullptr || given_shape(slot)) return;
    const auto reshape = [&](const Shape& shape) { input_.inputs[spec] = with_shape(tensor, shape); };
    if (tensor.count() == 1) reshape({1});
    const std::optional<Shape> wanted = parameter_shape(spec);
    if (!wanted || element_count(*wanted) != tensor.count()) return;
    // Reshape only a flat tensor or one that broadcasts along the axis: [m,1] is per row, never per column.
    const int axis =
        normalized_axis(input_.attrs.axis, input_.x().rank()) - input_.x().rank() + tensor.rank();
    const bool broadcasts = wanted->size() == 1 && axis >= 0 && tensor.shape()[axis] == tensor.count();
    if (tensor.rank() == 1 || broadcasts) reshape(*wanted);
  }

  static Tensor with_shape(const Tensor& tensor, const Shape& shape) {
    const auto owner = std::make_shared<Tensor>(tensor);
    return Tensor::from_bytes(tensor.dtype(), shape, {owner, owner->stored_bytes().data()});
  }

  LooseDump dump_;
  const ReadOptions& options_;
  Case input_;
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
