#include "harness/identify/wider_fit.h"

#include <fmt/format.h>

#include "harness/case/edit.h"
#include "harness/case/spelling.h"
#include "harness/identify/choose.h"
#include "harness/identify/words.h"

namespace quantfuzz::harness {
namespace {

// The operator that computes a scale for any block.
const Operator& block_operator() {
  return *std::ranges::find_if(operators(), [](const Operator& op) {
    return op.computes_scale() && op.has_granularity(Granularity::tile);
  });
}

// A call that computes a scale for each row, as one with a block. Nothing if `scale_dtype` lacks a scale.
std::optional<Observed> as_dynamic(const Observed& observed, DType scale_dtype) {
  Observed wider{{}, observed.outputs};
  Case& call = wider.input;
  call.op = &block_operator();
  call.inputs.x() = observed.input.x();
  Shape extents(call.x().rank(), 1);
  extents.back() = 0;
  call.attrs = {.y_dtype = observed.input.attrs.y_dtype, .block = Block(extents), .scale_dtype = scale_dtype};
  std::optional<Tensor>& scale = wider.outputs[*call.op->y().stage->operand_in(kScale)];
  const Tensor narrow = converted(*scale, scale_dtype);
  if (is_invalid(call) || converted(narrow, scale->dtype()) != *scale) return std::nullopt;
  scale = reshaped(narrow, tiling_of(call).shape(call));
  return wider;
}

// The recipe that fits every ordinary sample once `widen` has changed it, as `--recipe` takes it; or "".
template <class Widen>
std::string fitting_recipe(const Evidence& evidence, const Widen& widen) {
  std::optional<Evidence> widened;
  for (const Evidence::Sample& sample : evidence.samples()) {
    if (sample.value_class != ValueClass::ordinary) continue;
    std::optional<Observed> observed = widen(sample.observed);
    if (!observed) return "";
    if (!widened) widened.emplace(*observed->input.op, latest_version());
    widened->add(std::move(*observed), ValueClass::ordinary);
  }
  if (!widened) return "";
  Evidence& wider = *widened;
  const Choice choice = choose_recipe(wider);
  if (!wider.score(choice.recipe).clean()) return "";
  // A preset's name alone would not say what the older operators lack, so add the newer choices that matter.
  std::vector<std::string> habits;
  for (const RecipeField& field : recipe_fields()) {
    if (field.version_of(field.of(choice.recipe)) > 1 &&
        !wider.score(field.with(choice.recipe, 0), 0).clean())
      habits.push_back(choice_text(field, choice.recipe));
  }
  return recipe_argument(choice.recipe, choice.base) + (habits.empty() ? "" : ": it " + joined(habits, "; "));
}

}  // namespace

std::string wider_fit(const Evidence& evidence) {
  const Operator& op = *evidence.samples().front().observed.input.op;
  if (const std::string recipe =
          fitting_recipe(evidence, [](const Observed& each) { return std::optional(each); });
      !recipe.empty())
    return fmt::format("{} with recipe {}", op.name, recipe);
  if (!op.computes_scale()) return "";
  for (const DType dtype : {DType::float8_e8m0fnu, DType::bfloat16, DType::float16, DType::float32}) {
    const std::string recipe =
        fitting_recipe(evidence, [&](const Observed& each) { return as_dynamic(each, dtype); });
    if (!recipe.empty())
      return fmt::format("{} with block 1x0, scale_dtype {} and recipe {}", block_operator().name,
                         name(dtype), recipe);
  }
  return "";
}

}  // namespace quantfuzz::harness
