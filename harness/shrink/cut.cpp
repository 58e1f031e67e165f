#include "harness/shrink/cut.h"

#include <algorithm>
#include <cmath>

#include "harness/judge/compare.h"

namespace quantfuzz::harness {
namespace {

// The elements of a tile that decide its reductions: the extremes that the operator takes, and a NaN.
std::vector<std::int64_t> deciding_elements(const Call& call, const Recipe& recipe, std::int64_t element) {
  const TileIndexer tiles(call, tiling_of(call));
  const auto data = value_source(call, recipe, *call.op->y().stage->operand_in(kX), {}, Tier::fast);
  // By Reduce::Kind, then for NaN: the highest score so far, and where it is.
  std::array<std::pair<double, std::int64_t>, 5> best;
  best.fill({kNan, -1});
  tiles.for_each_part(tiles.tile_of(element), [&](std::int64_t first, std::int64_t length) {
    for (std::int64_t i = first; i < first + length; ++i) {
      double value = 0;
      double end = 0;
      bool unspecified = false;
      data->load(i, 1, Tier::fast, {&value, &unspecified, &end, &end});
      const std::array scores = {-value, value, std::fabs(value), std::fabs(value),
                                 std::isnan(value) ? 0 : kNan};
      for (std::size_t kind = 0; kind < best.size(); ++kind) {
        if (!std::isnan(scores[kind]) && !(scores[kind] <= best[kind].first)) best[kind] = {scores[kind], i};
      }
    }
  });
  std::vector<std::int64_t> elements;
  for (std::size_t kind = 0; kind < best.size(); ++kind) {
    const bool counts = kind + 1 == best.size() || reduces(call, static_cast<Reduce::Kind>(kind));
    if (counts && best[kind].second >= 0) elements.push_back(best[kind].second);
  }
  return elements;
}

}  // namespace

std::optional<CaseFile> cut_out(const Case& input, const Outputs& outputs, const Recipe& recipe,
                                const Mismatch& mismatch) {
  // Every element of a row goes into its mean.
  if (reduces(input, Reduce::kMeanSquare)) return std::nullopt;
  const std::int64_t element =
      TileIndexer(input, tiling_of(input, *mismatch.output)).first_element(mismatch.index);
  std::vector<std::int64_t> kept;
  if (input.op->computes_scale()) kept = deciding_elements(input, recipe, element);
  if (mismatch.output->tiling == per_element && (kept.empty() || kept.front() != element))
    kept.insert(kept.begin(), element);
  // Of two peaks of opposite signs the first counts, so their order must stay.
  if (reduces(input, Reduce::kPeak)) std::ranges::sort(kept);
  const bool in_pairs =
      !input.attrs.block && (is_packed(input.x().dtype()) || is_packed(input.attrs.y_dtype));
  if (in_pairs && kept.size() % 2 == 1) kept.push_back(kept.back());

  Shape shape(input.x().rank(), 1);
  shape.back() = static_cast<std::int64_t>(kept.size());

  Case cut;
  cut.op = input.op;
  cut.attrs = input.attrs;
  cut.attrs.device_asserts = false;  // The device's asserts would refuse so narrow a tensor.
  if (input.op->computes_scale() && cut.attrs.group_size > 0) {
    // The kept elements must share one tile.
    cut.attrs.axis = -1;
    cut.attrs.group_size = std::max(cut.attrs.group_size, shape.back());
  }
  if (cut.attrs.block) cut.attrs.block = Block(Shape(shape.size(), 0));
  if (const auto& ends = input.given(TensorKind::index))
    cut.given(TensorKind::index) = Tensor::from_bits(ends->dtype(), {1}, Bits{1});
  const auto cut_tensor = [&](const TensorSpec& spec, const Tensor& tensor) {
    const TileIndexer tiles(input, tiling_of(input, spec));
    Bits bits(kept.size());
    for (std::int64_t i = 0; i < shape.back(); ++i)
      bits[stored_index(recipe, tensor.dtype(), i, shape.back())] =
          code_at(recipe, tensor, tiles.tile_of(kept[i]));
    return Tensor::from_bits(
        tensor.dtype(),
        spec.tiling == per_element ? shape : spec.tiling(cut, granularity_of(input)).shape(cut), bits);
  };
  for (const TensorSpec& spec : input.op->inputs) {
    if (input.inputs[spec] && spec.tiling != nullptr)
      cut.inputs[spec] = cut_tensor(spec, *input.inputs[spec]);
  }
  if (validate(cut)) return std::nullopt;
  Outcome outcome;
  for (const TensorSpec& spec : input.op->outputs) {
    if (outputs[spec]) outcome.outputs[spec] = cut_tensor(spec, *outputs[spec]);
  }
  return CaseFile{.input = std::move(cut), .outputs = std::move(outcome)};
}

std::optional<CaseFile> cut_down(const Case& input, const Outputs& outputs, const Recipe& recipe,
                                 const Mismatch& mismatch) {
  std::optional<CaseFile> cut = cut_out(input, outputs, recipe, mismatch);
  if (!cut) return std::nullopt;
  const Verdict verdict = judge_outcome(cut->input, recipe, *cut->outputs, "", {Tier::exact});
  const Failure* again = verdict.find(mismatch.kind);
  if (again == nullptr || again->mismatch->got != mismatch.got) return std::nullopt;

  CaseFile file = with_expectation(cut->input, recipe, "");
  file.outputs = std::move(cut->outputs);
  return file;
}

}  // namespace quantfuzz::harness
