#include <gtest/gtest.h>

#include <iostream>

#include "harness/files/case_file.h"
#include "harness/generate/space.h"
#include "harness/judge/judge.h"
#include "harness/subject/ports.h"

namespace quantfuzz::harness {
namespace {

TEST(Ports, PassEveryCombinationOfDtypesAndModesOnEveryTarget) {
  // These counts are derived from the contract, so that the test fails if the oracle drops a combination.
  const std::map<std::string_view, std::size_t> combinations = {
      {"group_quant", 3 * 3 * 2 * 2 * 2},  // x, scale, index, offset, y
      {"quantize",
       3 * 3 * 7 * (4 + 4 + 2 + 4) * 2 * 2},    // x, scale, offset, y with its modes, scale_op, sqrt
      {"ascend_quant", 3 * 2 * 2 * 4 * 2},      // dtype, offset, y, mode, sqrt
      {"per_token_quant", 3 * 5 * 2},           // x, y, saturate
      {"antiquant", 5 * (3 + 1 + 1) * 2 * 2}};  // x, scale with y, offset, asserts
  Random random(5);
  std::size_t total = 0;
  for (const Subject& port : port_subjects({}, 1)) {
    const Operator& op = *port.op;
    Judge judge(port, {.runner = {.isolated = false}, .exact_elements = 1 << 16});
    const Space space(judge.subject());
    EXPECT_EQ(space.signatures().size(), combinations.at(op.name));
    for (const Signature& signature : space.signatures()) {
      for (const Granularity granularity : op.granularities) {
        for (const std::int64_t axis : {0, 1}) {
          const Case input = space.build({signature, {3, 70}, granularity, axis}, random);
          const Verdict verdict = judge.judge(input);
          ASSERT_TRUE(verdict.passed() && verdict.tally.checked >= 3 * 70) << case_file_text({input});
        }
      }
    }
    std::cout << op.name << ": " << space.signatures().size() << " combinations on "
              << judge.subject().variants.size() << " targets\n";
    total += space.signatures().size();
  }
  std::cout << total << " combinations in all\n";
}

TEST(Ports, BlockPortsPassEveryCombinationInGroupsTokensAndRaggedSquares) {
  Random random(5);
  std::size_t ports = 0;
  for (const Subject& port : port_subjects()) {
    if (port.op->version == 1) continue;
    ++ports;
    Judge judge(port, {.runner = {.isolated = false}, .exact_elements = 1 << 16});
    const Space space(judge.subject());
    ASSERT_FALSE(space.empty()) << port.title;
    for (const Signature& signature : space.signatures()) {
      for (const Shape& block : {Shape{1, 32}, Shape{1, 0}, Shape{2, 48}}) {
        const CaseSpec spec{.signature = signature,
                            .shape = {3, 70},
                            .granularity = Granularity::tile,
                            .block = block,
                            .style = {Aim::ordinary, ScaleStyle::fine, OffsetStyle::positive}};
        const Case input = space.build(spec, random);
        const Verdict verdict = judge.judge(input);
        ASSERT_TRUE(verdict.passed() && verdict.tally.checked > 0) << case_file_text({input});
      }
    }
  }
  EXPECT_EQ(ports, 9U);
}

}  // namespace
}  // namespace quantfuzz::harness
