#include "fuzz/mutator.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "fuzz/feedback.h"
#include "harness/files/fuzzer_input.h"
#include "harness/subject/ports.h"

namespace quantfuzz::fuzz {
namespace {

// A chain of mutations, with a crossover now and then.
std::vector<Case> walk(const Subject& subject, int steps, std::size_t max_bytes) {
  const Mutator mutator(subject);
  Random random(7);
  std::vector<Case> cases;
  for (int i = 0; i < steps; ++i) {
    const auto bytes = cases.empty()      ? mutator.mutate(std::nullopt, max_bytes, random)
                       : random.one_in(8) ? mutator.cross(cases.back(), random.pick(cases), max_bytes, random)
                                          : mutator.mutate(cases.back(), max_bytes, random);
    if (!bytes) continue;
    EXPECT_LE(bytes->size(), max_bytes);
    cases.push_back(decode_input(*bytes).value());
  }
  return cases;
}

TEST(Mutator, MakesMostlySmallValidCasesAndSomeOfEveryOtherSort) {
  for (const Operator& op : operators()) {
    SCOPED_TRACE(op.name);
    const std::vector<Case> cases =
        walk(Subject{.op = &op, .validation = Validation::reasons}, 5000, kMaxInputBytes);
    const auto count = [&](const auto& test) { return std::count_if(cases.begin(), cases.end(), test); };
    EXPECT_GT(count([](const Case& each) { return !validate(each) && each.x().count() <= 1024; }), 2500);
    EXPECT_GT(count([](const Case& each) { return each.x().count() > 8192; }), 0);
    EXPECT_GT(count([](const Case& each) { return each.x().count() == 0; }), 0);
    EXPECT_GT(count([](const Case& each) { return validate(each).reason == Reason::invalid_argument; }), 0);
  }
}

TEST(Mutator, KeepsToWhatTheSubjectTakesAndToTheRoomGiven) {
  for (const Operator& op : operators()) {
    SCOPED_TRACE(op.name);
    Subject subject{.op = &op};
    subject.supports = Filter("x=float16,int8 data=finite row_multiple=32 max_elements=2000");
    const std::vector<Case> cases = walk(subject, 500, 200);
    EXPECT_GT(cases.size(), 400);
    for (const Case& each : cases) ASSERT_TRUE(!validate(each) && subject.supports.admits(each));
  }
}

TEST(Mutator, ReachesTheLeastSizeThatASubjectAsksFor) {
  for (const Operator& op : operators()) {
    Subject subject{.op = &op, .validation = Validation::reasons};
    subject.supports = Filter("min_elements=5000");
    EXPECT_GT(walk(subject, 50, kMaxInputBytes).size(), 30) << op.name;
  }
}

TEST(Feedback, TellsCallsApartByDtypeAndTilingKey) {
  Subject subject = port_subject(*find_operator("quantize"));
  subject.validation = Validation::none;
  subject.supports = Filter("y_dtype=int8 round_mode=round");
  Case input = walk(subject, 1, kMaxInputBytes).at(0);
  std::array<std::uint8_t, kCounterCount> counters{};
  const auto is_new = [&](std::uint64_t tiling_key) {
    const auto before = counters;
    count_path(input, {.split = {tiling_key}}, counters);
    return counters != before;
  };
  EXPECT_TRUE(is_new(1));
  EXPECT_FALSE(is_new(1));
  EXPECT_TRUE(is_new(2));
  input.attrs.y_dtype = DType::uint8;
  EXPECT_TRUE(is_new(2));
}

}  // namespace
}  // namespace quantfuzz::fuzz
