// Plants bugs in a kernel, and checks each finding's key, shrunk case, message and replay.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "harness/check/check.h"
#include "harness/check/replay.h"
#include "harness/report/text.h"
#include "harness/subject/ports.h"
#include "oracle/registry.h"
#include "props/property.h"
#include "tests/harness/planted.h"

namespace quantfuzz::harness {
namespace {

using testing::HasSubstr;

class Findings : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(folder_); }

  Report checked(Subject subject) {
    CheckOptions options{.generated_cases = 300, .sizes = Sizes::small};
    options.run.findings_folder = folder_;
    Report report;
    check(std::move(subject), options, report);
    return report;
  }

  // Returns the only finding for `fault`. Its case must fail on replay, and pass on the correct kernel.
  Finding only_finding(Planted fault) {
    const Report report = checked(planted_subject(fault));
    EXPECT_EQ(report.findings.size(), 1) << report_text(report);
    EXPECT_EQ(report.exit_status(), 1);
    const Finding& finding = report.findings.at(0);
    for (const Planted replayed : {fault, Planted::nothing}) {
      Report again;
      replay({&finding.file, 1}, {planted_subject(replayed)}, {}, again);
      EXPECT_EQ(again.exit_status(), replayed == fault ? 1 : 0) << report_text(again);
      EXPECT_EQ(again.find(finding.key, "") != nullptr, replayed == fault);
    }
    return finding;
  }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("quantfuzz-findings-" + std::to_string(::getpid()));
};

TEST_F(Findings, SoundKernelHasNone) {
  const Report report = checked(planted_subject(Planted::nothing));
  EXPECT_EQ(report.exit_status(), 0) << report_text(report);
}

TEST_F(Findings, Truncation) {
  const Finding finding = only_finding(Planted::truncates);
  EXPECT_EQ(finding.key, "group_quant/rounding");
  EXPECT_EQ(finding.input.x().count(), 1);
  EXPECT_THAT(finding.causes, testing::ElementsAre(testing::Field(&Cause::id, "trunc")));
  EXPECT_GT(finding.count, 100);
}

TEST_F(Findings, SaturationInTheTail) {
  const Finding finding = only_finding(Planted::tail_converts_before_clamp);
  EXPECT_EQ(finding.key, "group_quant/saturation");
  EXPECT_THAT(finding_text(finding, 1),
              testing::AllOf(HasSubstr("y[0,4] of shape [1,5]: expected 127, got -128   (in the tail; the "
                                       "same value passes at 0 to 3)"),
                             HasSubstr("scale = 1 (0x3f800000)"), HasSubstr("x*scale = "),
                             HasSubstr("fits: conversion to int32 before the clamp"),
                             HasSubstr("quantfuzz replay ")));
}

TEST_F(Findings, PlacesThatPassFollowTheNibbleOrder) {
  // The kernel puts the even element in the high nibble, as its recipe says, and gives 0 for the odd one.
  Subject subject = port_subject(*find_operator("ascend_quant"));
  subject.supports = Filter("y_dtype=int4 max_elements=16");
  subject.validation = Validation::none;
  subject.recipe.nibbles = Recipe::Nibbles::high_first;
  subject.variants.resize(1);
  subject.variants[0].run = [port = subject.variants[0].run](const qf2_call& call) {
    const int status = port(call);
    const qf2_tensor* y = qf2_output(&call, "y");
    for (std::uint8_t& pair : std::span(static_cast<std::uint8_t*>(y->data), y->bytes)) pair <<= 4;
    return status;
  };
  EXPECT_THAT(finding_text(checked(subject).findings.at(0), 1), HasSubstr("the same value passes at 0)"));
}

TEST_F(Findings, WrongScaleIsOneFindingHoweverItShows) {
  const Finding finding = only_finding(Planted::first_group_for_all);
  EXPECT_EQ(finding.key, "group_quant/indexing");
  EXPECT_EQ(finding.input.x().count(), 1);
}

TEST_F(Findings, MemoryAndState) {
  EXPECT_EQ(only_finding(Planted::tail_overrun).key, "group_quant/out_of_bounds_write");
  EXPECT_EQ(only_finding(Planted::skips_last_element).key, "group_quant/unwritten");
  EXPECT_EQ(only_finding(Planted::leaves_rounding_mode).key, "group_quant/float_state");
  EXPECT_EQ(only_finding(Planted::missing_trap).key, "group_quant/missing_trap");
  EXPECT_EQ(only_finding(Planted::crashes_on_nan).key, "group_quant/crash");
}

TEST_F(Findings, FaultThatNeedsAnEarlierCallIsSavedWithIt) {
  const Finding finding = only_finding(Planted::remembers_offset);
  EXPECT_EQ(finding.key, "group_quant/history");
  ASSERT_EQ(finding.input.earlier.size(), 1);
  EXPECT_TRUE(finding.input.earlier[0].given(TensorKind::offset));
}

TEST_F(Findings, HangIsShrunk) {
  CheckOptions options{.sizes = Sizes::small, .stop_at_first_finding = true};
  options.run.judge.runner.timeout = std::chrono::seconds(1);
  Report report;
  check(planted_subject(Planted::hangs_on_three_rows), options, report);
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.findings[0].key, "group_quant/hang");
  EXPECT_LT(report.findings[0].input.x().count(), element_count(report.findings[0].original_shape));
}

TEST_F(Findings, RunThatCheckedNothingIsNoPass) {
  const Report report = checked(planted_subject(Planted::supports_nothing));
  EXPECT_EQ(report.exit_status(), 2);
  EXPECT_THAT(report.errors, testing::ElementsAre(HasSubstr("nothing was checked")));
}

std::optional<Finding> property_finding(Planted fault) {
  Judge judge(planted_subject(fault));
  for (const props::Property& property : props::judged_properties()) {
    props::PropertyResult result = props::check_property(property, judge);
    if (result.finding) return result.finding;
  }
  return std::nullopt;
}

TEST(Properties, CatchPlantedFaults) {
  EXPECT_FALSE(property_finding(Planted::nothing));
  for (const auto& [fault, kind] : {std::pair{Planted::truncates, FailureKind::rounding},
                                    {Planted::tail_overrun, FailureKind::out_of_bounds_write},
                                    {Planted::missing_trap, FailureKind::missing_trap}}) {
    const auto finding = property_finding(fault);
    ASSERT_TRUE(finding) << name(kind);
    EXPECT_EQ(finding->failure.kind, kind);
    EXPECT_LE(finding->input.x().count(), 8) << finding_text(*finding, 1);
  }
}

TEST(Properties, RelationsNeedNoOracle) {
  for (const auto& [fault, property_name] : {std::pair{Planted::tail_converts_before_clamp, "monotonic_in_x"},
                                             {Planted::truncates, "one_group_equals_ascend_quant"}}) {
    Subject subject = planted_subject(fault);
    Judge judge(std::move(subject));
    const auto all = props::relation_properties();
    const auto property = std::find_if(
        all.begin(), all.end(), [wanted = property_name](const auto& each) { return each.name == wanted; });
    EXPECT_THAT(props::check_property(*property, judge).text, HasSubstr("Falsifiable")) << property_name;
  }
}

}  // namespace
}  // namespace quantfuzz::harness
