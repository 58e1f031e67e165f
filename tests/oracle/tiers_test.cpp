// Checks the oracle's fast tier (hardware doubles) against its exact tier (big integers), on every element,
// for recipes of every kind.
#include <gtest/gtest.h>

#include <cfenv>

#include "harness/files/case_file.h"
#include "harness/generate/generated.h"
#include "oracle/evaluator.h"

namespace quantfuzz::harness {
namespace {

Recipe random_recipe(Random& random) {
  Recipe recipe = random.pick(presets(latest_version())).recipe;
  for (const RecipeField& field : recipe_fields()) {
    if (field.is_choice() && random.one_in(6))
      recipe = field.with(recipe, static_cast<float>(random.below(std::ssize(field.words))));
  }
  if (random.one_in(4)) recipe.amax_floor = 1e-10F;
  if (random.one_in(4)) recipe.scale_floor = 1e-5F;
  return recipe;
}

void expect_tiers_agree(const Case& input, const Recipe& recipe, const TensorSpec& output) {
  Evaluator evaluator(input, recipe, output);
  Evaluator::Answers exact;
  Evaluator::Answers fast;
  const auto count = static_cast<int>(std::min<std::int64_t>(evaluator.count(), Evaluator::kStripSize));
  if (count == 0) return;
  evaluator.evaluate(0, count, exact);
  Evaluator(input, recipe, output, {}, Tier::fast).evaluate(0, count, fast);
  for (int i = 0; i < count; ++i) {
    ASSERT_TRUE(same_value(result_type(input, output)->dtype, exact.codes[i], fast.codes[i]) &&
                exact.unspecified[i] == fast.unspecified[i] && exact.open[i] == fast.open[i])
        << "element " << i << " of " << case_file_text({input, "", recipe});
  }
}

TEST(Tiers, AgreeOnGeneratedCases) {
  Random random(3);
  std::vector<const Operator*> definitions;
  for (const Operator& op : operators()) {
    for (const Operator* each = &op; each != nullptr; each = each->widened) definitions.push_back(each);
  }
  for (const Operator* definition : definitions) {
    const Operator& op = *definition;
    const Space space(Subject{.op = &op});
    for (int i = 0; i < 3000 && !HasFailure(); ++i) {
      const Case input = generated_case(space, 256, random);
      if (validate(input)) continue;
      const Recipe recipe = random.one_in(3) ? Recipe{} : random_recipe(random);
      for (const TensorSpec& output : op.outputs) {
        if (result_type(input, output)) expect_tiers_agree(input, recipe, output);
      }
    }
  }
}

TEST(Tiers, IgnoreTheCallersRoundingMode) {
  Random random(4);
  const Space space(Subject{.op = find_operator("quantize")});
  for (int i = 0; i < 200; ++i) {
    const Case input = generated_case(space, 256, random);
    const Outputs expected = expected_outputs(input, {});
    std::fesetround(FE_UPWARD);
    const Outputs exact = expected_outputs(input, {}, Tier::exact);
    const Outputs fast = expected_outputs(input, {}, Tier::fast);
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    std::fesetround(FE_TONEAREST);
    ASSERT_TRUE(exact == expected && fast == expected) << case_file_text({input});
  }
}

}  // namespace
}  // namespace quantfuzz::harness
