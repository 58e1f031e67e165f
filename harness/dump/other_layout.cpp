#include "harness/dump/other_layout.h"

#include <fmt/format.h>

#include "harness/identify/evidence.h"

namespace quantfuzz::harness {
namespace {

std::optional<Tensor>& tensor_in(Observed& observed, const TensorSpec& spec) {
  return spec.role == TensorSpec::kInput ? observed.input.inputs[spec] : observed.outputs[spec];
}

// The tensor that the same bytes hold in the layout `to`. Nothing if that needs another number of bytes.
std::optional<Tensor> reread(const Tensor& tensor, TensorKind kind, Layout from, Layout to) {
  const bool suits = kind == TensorKind::data
                         ? !to.is_for_grids() && to.kind != Layout::gptq_zeros
                         : tensor.rank() > 1 && (kind == TensorKind::offset || !to.has_words());
  if (!suits || to == from || from.kind == Layout::ggml || !Packing::can_hold(to, tensor.dtype()))
    return std::nullopt;
  const TensorType type{tensor.dtype(), tensor.shape()};
  const Packing stored(from, type);
  const Packing other(to, type);
  if (stored.bytes() != other.bytes() || (stored.is_plain() && other.is_plain())) return std::nullopt;
  std::vector<std::byte> bytes(stored.bytes());
  stored.pack(tensor, bytes.data());
  return other.unpack(bytes.data()).tensor;
}

}  // namespace

std::optional<Cause> find_other_layout(const CaseFile& file, const Recipe& recipe) {
  constexpr std::int64_t kMaxElements = std::int64_t{1} << 28;  // Each attempt copies the tensor twice.
  if (file.input.x().count() > kMaxElements) return std::nullopt;
  const Operator& op = *file.input.op;
  const Stage& last = *op.y().stage;
  Observed dumped{file.input, file.outputs->outputs};
  for (std::size_t kind = 0; kind < layout_names().size(); ++kind) {
    Layout layout{static_cast<Layout::Kind>(kind)};
    if (layout.kind == Layout::ggml) continue;
    if (const Layout& grid = file.layouts[last.operand_in(kScale)->slot()]; layout.leaves_padding())
      layout = {layout.kind, grid.row_multiple, grid.column_multiple};
    std::vector<std::pair<const TensorSpec*, Tensor>> readings;
    for (const TensorSpec* spec : {&codes_of(op), last.operand_in(kScale), last.operand_in(kOffset)}) {
      if (spec == nullptr || !tensor_in(dumped, *spec)) continue;
      if (auto other = reread(*tensor_in(dumped, *spec), spec->kind, file.layouts[spec->slot()], layout))
        readings.emplace_back(spec, std::move(*other));
    }
    // Each bit of `chosen` takes one tensor's other reading.
    for (unsigned chosen = 1; chosen < 1U << readings.size(); ++chosen) {
      Observed other = dumped;
      std::vector<std::string_view> names;
      for (std::size_t i = 0; i < readings.size(); ++i) {
        if ((chosen >> i & 1) == 0) continue;
        tensor_in(other, *readings[i].first) = readings[i].second;
        names.push_back(readings[i].first->name);
      }
      if (wrong_strips(other, recipe, 1).empty())
        return Cause{
            "other_layout",
            fmt::format("the layout {} for {} explains every element", layout.text(), joined(names, " and ")),
            true};
    }
  }
  return std::nullopt;
}

}  // namespace quantfuzz::harness
