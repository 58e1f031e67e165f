#include "harness/sweep/sweep.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <set>

#include "harness/files/case_file.h"
#include "harness/subject/ports.h"
#include "harness/sweep/narrow_inputs.h"
#include "quantfuzz/kernels.h"

namespace quantfuzz::harness {
namespace {

constexpr std::uint32_t kTie = 0x40200000;  // 2.5

std::vector<std::string> best_target() {
  const auto all = targets();
  return {std::string(
      std::find_if(all.begin(), all.end(), [](const Target& each) { return each.runnable; })->name)};
}

SweptCast port_cast(std::string_view cast_name) {
  for (SweptCast& swept : port_casts(best_target())) {
    if (swept.name == cast_name) return swept;
  }
  throw std::logic_error("no such cast");
}

// Adds a kernel that is right for every input but one.
SweptCast with_fault(SweptCast swept, std::uint32_t input) {
  const int bits = info(swept.cast.dtype).bits;
  const auto run = [=, right = swept.kernels.front().run](std::span<const float> in, void* out) {
    right(in, out);
    const std::uint32_t index = input - std::bit_cast<std::uint32_t>(in.front());
    if (index < in.size()) static_cast<std::uint8_t*>(out)[index * bits / 8] ^= 1 << (index * bits % 8);
  };
  swept.kernels.push_back({"planted", run});
  return swept;
}

// A quantize to int8 that gives 3 wherever x holds these bits.
Subject quantize_with_fault(DType dtype, std::uint32_t bits) {
  Subject subject = port_subject(*find_operator("quantize"));
  subject.variants.resize(1);
  subject.variants.front().run = [=, right = subject.variants.front().run](const qf2_call& call) {
    const int status = right(call);
    const qf2_tensor& in = *qf2_input(&call, "x");
    const qf2_tensor& out = *qf2_output(&call, "y");
    if (status != QF_OK || in.dtype != static_cast<int>(dtype) || out.dtype != QF_INT8) return status;
    const Tensor x = Tensor::borrow(dtype, {in.count}, in.data);
    for (std::int64_t i = 0; i < x.count(); ++i) {
      if (x.bits(i) == bits) static_cast<std::int8_t*>(out.data)[i] = 3;
    }
    return status;
  };
  return subject;
}

Report swept_slice(const SweepPlan& plan, std::uint32_t input, const RunOptions& loop = {}) {
  Report report;
  sweep(plan, {.run = loop, .shard = {input / kSliceSize + 1, 1024}}, report);
  return report;
}

TEST(Sweep, StepsAgreeWithTheOracleOnEachElement) {
  std::vector<std::uint32_t> codes(64);
  for (const SweptCast& swept : port_casts({})) {
    // Test both sides of the start of every sixteenth of a binade. These points include zero, Inf and every
    // 8-bit float's midpoints.
    for (std::uint32_t sixteenth = 0; sixteenth < 1 << 13; ++sixteenth) {
      const std::uint32_t first = (sixteenth << 19) - 29;
      expected_codes(swept.cast, first, codes);
      for (std::uint32_t i = 26; i < 33; ++i)
        ASSERT_EQ(codes[i], encode(decode(DType::float32, first + i), swept.cast))
            << swept.name << ' ' << first + i;
    }
  }
}

TEST(Sweep, FindsOneWrongInputOfAnyCast) {
  for (const SweptCast& right : port_casts(best_target())) {
    for (const std::uint32_t input :
         {0x00000000U, 0x00002001U, kTie, 0x3F912345U, 0xC0601FFFU, 0x80000001U}) {
      const std::uint32_t first = input & ~(4 * kCastBlock - 1);
      EXPECT_EQ(sweep_cast(right, first, 4 * kCastBlock).wrong, 0) << right.name;
      const CastResult result = sweep_cast(with_fault(right, input), first, 4 * kCastBlock);
      ASSERT_EQ(result.wrong, 1) << right.name << ' ' << input;
      EXPECT_EQ(result.first->input, input);
      EXPECT_EQ(result.first->kernel, right.kernels.size());
      EXPECT_EQ(result.first->got, result.first->expected ^ 1);
    }
  }
}

TEST(Sweep, AKernelThatWritesNothingGetsNoCreditFromTheOneBefore) {
  for (SweptCast& swept : port_casts(best_target())) {
    swept.kernels.push_back({"idle", [](std::span<const float>, void*) {}});
    for (const std::uint32_t first : {0U, 0x7FC00000U})
      EXPECT_EQ(sweep_cast(swept, first, kCastBlock).wrong, kCastBlock) << swept.name;
  }
}

TEST(Sweep, AWrongCastIsAFindingEvenIfNoOperatorShowsIt) {
  const Report report = swept_slice(
      {.casts = {with_fault(port_cast("int8"), kTie)}, .users = {port_subject(*find_operator("quantize"))}},
      kTie);
  EXPECT_EQ(report.exit_status(), 1);
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.findings[0].key, "cast:int8/value");
  EXPECT_EQ(
      report.findings[0].lines.back(),
      "cast:int8 has 1 result wrong, first for 2.5 (0x40200000) on planted: expected 2 (0x02), got 3 (0x03)");
}

TEST(Sweep, AWrongCastIsSavedAsACaseOfItsOperator) {
  const auto folder =
      std::filesystem::path(testing::TempDir()) / ("quantfuzz-sweep-" + std::to_string(getpid()));
  const Subject faulty = quantize_with_fault(DType::float32, kTie);
  const Report report = swept_slice({.casts = {with_fault(port_cast("int8"), kTie)}, .users = {faulty}}, kTie,
                                    {.findings_folder = folder});
  ASSERT_EQ(report.findings.size(), 1);
  const Case saved = read_case_file(report.findings[0].file).input;
  std::filesystem::remove_all(folder);
  EXPECT_EQ(saved.x().pattern(), Bits{kTie});
  EXPECT_FALSE(Judge(faulty).judge(saved).passed());
  EXPECT_TRUE(Judge(port_subject(*faulty.op)).judge(saved).passed());
}

TEST(Sweep, FindsAnOperatorThatIsWrongOnOneFloat16) {
  constexpr std::uint32_t kCode = 0x5A5B;
  Report report;
  sweep({.subjects = {quantize_with_fault(DType::float16, kCode)}}, {.shard = {1, 97}, .threads = 3}, report);
  EXPECT_EQ(report.exit_status(), 1);
  for (const Finding& finding : report.findings)
    EXPECT_EQ(finding.input.x().pattern(), Bits{kCode}) << finding.key;
}

TEST(Sweep, EachPieceIsInOneShardCountingFromZeroOrOne) {
  for (const std::int64_t count : {1, 2, 7, 64, 500}) {
    for (const std::int64_t origin : {0, 1}) {
      std::vector<int> owners(300);
      for (std::int64_t index = origin; index < count + origin; ++index) {
        for (std::int64_t piece = 0; piece < std::ssize(owners); ++piece)
          owners[piece] += Shard{index, count}.has(piece);
      }
      ASSERT_EQ(std::count(owners.begin(), owners.end(), 1), std::ssize(owners)) << count;
    }
  }
}

TEST(Sweep, ShardsTogetherSendEachFloat32Once) {
  std::vector<std::uint8_t> visits((std::uint64_t{1} << 32) / kCastBlock);
  SweptCast swept = port_cast("int8");
  swept.kernels = {{"watched", [&, right = swept.kernels.front().run](std::span<const float> in, void* out) {
                      const auto first = std::bit_cast<std::uint32_t>(in.front());
                      const bool whole = in.size() == kCastBlock && first % kCastBlock == 0 &&
                                         std::bit_cast<std::uint32_t>(in.back()) == first + kCastBlock - 1;
                      visits[first / kCastBlock] += whole ? 1 : 0;
                      right(in, out);
                    }}};
  Report report;
  for (const std::int64_t index : {1, 2, 3})
    sweep({.casts = {swept}}, {.shard = {index, 3}, .threads = 2}, report);
  EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), std::ssize(visits));
  EXPECT_EQ(report.exit_status(), 0);
}

TEST(Sweep, EveryNarrowSignatureMeetsEveryCode) {
  for (const Subject& port : port_subjects()) {
    const Operator& op = *port.op;
    const std::vector<NarrowInputsCase> cases = narrow_inputs_cases(port);
    std::set<DType> examined;
    for (Signature signature : legal_signatures(op, port.supports)) {
      if (op.version > 1) signature.attrs.block = Block(Shape{1, 32});
      const DType dtype = signature.x_dtype();
      if (info(dtype).bits > 16) continue;
      const auto found = std::find_if(cases.begin(), cases.end(), [&](const NarrowInputsCase& each) {
        return each.signature.attrs == signature.attrs && each.signature.dtypes == signature.dtypes;
      });
      ASSERT_NE(found, cases.end()) << op.name;
      if (!examined.insert(dtype).second) continue;
      const Case input = found->build();
      EXPECT_FALSE(validate(input));
      EXPECT_TRUE(port.takes(input)) << op.name;
      const Bits codes = input.x().pattern();
      EXPECT_EQ(std::set(codes.begin(), codes.end()).size(), bit_mask(dtype) + 1) << op.name;
    }
  }
}

}  // namespace
}  // namespace quantfuzz::harness
