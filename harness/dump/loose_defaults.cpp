#include "harness/dump/loose_defaults.h"

#include "harness/case/spelling.h"

namespace quantfuzz::harness {
namespace {

void set_if_empty(std::string& flag, std::string_view value) {
  if (flag.empty() && value != "none") flag = value;
}

}  // namespace

void move_flags_to_outputs(LooseDump& dump, const Operator& op) {
  for (const TensorSpec& output : op.outputs) {
    const Slot* twin =
        find_by(all_slots(), output.name, [](const Slot& slot) { return std::string_view(slot.name); });
    if (twin == nullptr || op.in_slot(twin->index) != nullptr) continue;
    for (const auto part : {&LooseDump::Source::file, &LooseDump::Source::dtype, &LooseDump::Source::shape}) {
      if (std::string& own = dump.tensors[output.slot()].*part; own.empty())
        own.swap(dump.tensors[twin->index].*part);
    }
  }
}

void apply_named_format(LooseDump& dump, const NamedFormat& format, const Operator& op) {
  for (const TensorSpec& spec : op.inputs)
    set_if_empty(dump.tensors[spec.slot()].dtype, setting_of(format, spec.name));
  for (const TensorSpec& spec : op.outputs)
    set_if_empty(dump.tensors[spec.slot()].dtype, setting_of(format, fmt::format("{}_dtype", spec.name)));
  for (const Attribute* attribute : op.all_attributes) {
    if (!attribute->is_dtype())
      set_if_empty(dump.attributes[attribute->name], setting_of(format, attribute->name));
  }
  for (const std::string_view key : Storage::kKeys) set_if_empty(dump.layouts[key], setting_of(format, key));
  if (const TensorSpec* offset = op.given(TensorKind::offset))
    set_if_empty(dump.tensors[offset->slot()].file, setting_of(format, "zero_point"));
}

bool take_scales_from_codes(LooseDump& dump, const Operator& op) {
  const LooseDump::Source& codes = dump.tensors[codes_of(op).slot()];
  LooseDump::Source& scale = dump.tensors[op.y().stage->operand_in(kScale)->slot()];
  set_if_empty(scale.file, codes.file);
  if (scale.file != codes.file)
    throw InputError("in the layout ggml the scales are in the file of the codes, and need no other");
  const bool is_mx = !codes.dtype.empty() && !is_integer(parse_dtype(codes.dtype));
  set_if_empty(scale.dtype, name(is_mx ? DType::float8_e8m0fnu : DType::float16));
  const TensorSpec* spec = op.y().stage->operand_in(kOffset);
  if (spec == nullptr) return false;
  LooseDump::Source& offset = dump.tensors[spec->slot()];
  if (!offset.dtype.empty() || dump.attributes["symmetric"] == "false") set_if_empty(offset.file, codes.file);
  return offset.file == codes.file;
}

}  // namespace quantfuzz::harness
