#include "oracle/registry.h"

#include <gtest/gtest.h>

#include "oracle/operators/definitions.h"

namespace quantfuzz::oracle {
namespace {

// A failed add_operator leaves the registry unusable, so each runs in the child of a death test.
void add_changed(void (*change)(Operator&)) noexcept {
  Operator op = define_per_token_quant();
  op.name = "changed";
  change(op);
  add_operator(std::move(op));
}

TEST(RegistryDeathTest, AMalformedDefinitionIsRefusedWithItsCause) {
  EXPECT_DEATH(add_changed([](Operator& op) { std::swap(op.stages[0], op.stages[1]); }),
               "changed, amax is neither a tiled input nor an earlier result");
  EXPECT_DEATH(add_changed([](Operator& op) { op.stages.pop_back(); }), "y must be an output");
  EXPECT_DEATH(add_changed([](Operator& op) { op.attributes = {"colour"}; }), "colour is not in the table");
  EXPECT_DEATH(add_changed([](Operator& op) { op.stages[1].result.number = 3; }),
               "scale clashes with y_scale");
  EXPECT_DEATH(add_changed([](Operator& op) { op.name = "quantize"; }), "the version must be later");
}

}  // namespace
}  // namespace quantfuzz::oracle
