// Tests the catalog of mutants, and the saved, shrunk case that kills each mutant.
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "harness/files/case_file.h"
#include "harness/judge/judge.h"
#include "mutants/matrix/matrix.h"
#include "mutants/matrix/usual_test.h"

namespace quantfuzz::mutants {
namespace {

using namespace harness;

Case saved_case(const Mutant& mutant) {
  return read_case_file(std::filesystem::path(QUANTFUZZ_CASES) / (std::string(mutant.name()) + ".json"))
      .input;
}

TEST(Catalog, NamesAreUniqueAndEveryClassHasThree) {
  std::set<std::string_view> names;
  std::set<std::string_view> ops;
  std::map<std::string_view, int> classes;
  for (const Mutant& mutant : all_mutants()) {
    EXPECT_TRUE(names.insert(mutant.name()).second) << mutant.name();
    ops.insert(mutant.kernel.op);
    classes[mutant.fault_class] += mutant.huge() ? 0 : 1;
  }
  for (const Control& control : all_controls())
    EXPECT_TRUE(names.insert(control.kernel.name).second) << control.kernel.name;
  EXPECT_EQ(ops.size(), operators().size());
  for (const auto& [fault_class, count] : classes) EXPECT_GE(count, 3) << fault_class;
}

TEST(SavedCases, EachKillsItsMutantAndPassesWithoutTheFault) {
  for (const Mutant& mutant : all_mutants()) {
    if (mutant.huge()) continue;
    const Case input = saved_case(mutant);
    EXPECT_GE(input.x().count(), mutant.min_elements)
        << mutant.name() << " shows in fewer elements than it declares";

    Judge judge(subject_of(mutant.kernel), {.runner = {.timeout = std::chrono::seconds(1)}});
    bool killed = false;
    for (int tries = 0; tries < 3 && !killed; ++tries)
      killed = !judge.judge(input).failures.empty();  // reduction_without_barrier fails one call in three.
    EXPECT_TRUE(killed) << mutant.name();

    Judge sound(subject_of(*find_kernel(mutant.control)));
    EXPECT_TRUE(sound.judge(input).passed()) << mutant.name();
  }
}

// Two mutants that are one fault under two names would fail the same cases in the same way.
TEST(SavedCases, TellAllMutantsApart) {
  constexpr std::int64_t kMaxShared = 300;
  std::vector<std::pair<const Mutant*, Case>> cases;
  for (const Mutant& mutant : all_mutants()) {
    if (!mutant.huge()) cases.emplace_back(&mutant, saved_case(mutant));
  }
  const auto outcome = [](const Mutant& mutant, const Case& input) {
    Judge judge(subject_of(mutant.kernel), {.runner = {.timeout = std::chrono::seconds(1)}});
    const Verdict verdict = judge.judge(input);
    if (verdict.failures.empty()) return std::string();
    const Failure& failure = verdict.failures.front();
    return std::string(name(failure.kind)) + failure.detail +
           (failure.mismatch ? std::to_string(failure.mismatch->got) : "");
  };
  for (const auto& [first, first_case] : cases) {
    // A fault that needs a large case differs from the others by passing the small ones.
    if (first_case.x().count() > kMaxShared) continue;
    const std::string first_outcome = outcome(*first, first_case);
    for (const auto& [second, second_case] : cases) {
      if (second <= first || second->control != first->control || second->fault_class != first->fault_class)
        continue;
      EXPECT_TRUE(outcome(*second, first_case) != first_outcome ||
                  outcome(*first, second_case) != outcome(*second, second_case))
          << first->name() << " and " << second->name();
    }
  }
}

TEST(UsualTest, PassesTruncationUnlessItIsExact) {
  const qf_kernel& truncating = *find_kernel("store_converts")->abi1();
  EXPECT_FALSE(usual_test_fails(truncating, Tolerance::usual, 1, 50));
  EXPECT_TRUE(usual_test_fails(truncating, Tolerance::none, 1, 50));
  EXPECT_TRUE(usual_test_fails(*find_kernel("nibbles_swapped")->abi1(), Tolerance::usual, 1, 50));
  EXPECT_FALSE(usual_test_fails(*find_kernel("plain_antiquant")->abi1(), Tolerance::none, 1, 50));
}

}  // namespace
}  // namespace quantfuzz::mutants
