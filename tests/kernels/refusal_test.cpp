// Invalid arguments and Trap paths: each gives its status, names its cause and writes nothing.
#include <gtest/gtest.h>

#include <bit>
#include <csignal>
#include <limits>
#include <numeric>
#include <string>

#include "kernels/narrow.h"
#include "tests/kernels/call.h"

namespace quantfuzz::test {
namespace {

using enum DType;

constexpr std::int64_t kHuge = std::int64_t{1} << 62;

// A value that matches no enumerator of Enum.
template <typename Enum>
Enum unknown() {
  return std::bit_cast<Enum>(99);
}

struct Fault {
  const char* cause;  // A part of the message.
  void (*inject)(Call& call);
};

void expect_invalid(Op op, std::initializer_list<Fault> faults) {
  for (const Fault& fault : faults) {
    SCOPED_TRACE("operator " + std::to_string(static_cast<int>(op)) + ": " + fault.cause);
    Call call = make_call(op, 4, 6);
    call.execution.device_trap = true;  // An invalid argument must return a status even with device_trap set.
    fault.inject(call);
    const Status status = call.run();
    EXPECT_EQ(status.reason, Reason::invalid_argument);
    EXPECT_EQ(status.position, -1);
    EXPECT_NE(std::string(status.message).find(fault.cause), std::string::npos) << status.message;
    EXPECT_TRUE(call.wrote_nothing());
  }
}

TEST(Refusal, OfWhatNoOperatorTakes) {
  for (const Op op : kOps) {
    ASSERT_TRUE(make_call(op, 4, 6).run().ok());
    expect_invalid(op,
                   {
                       {"cores", [](Call& c) { c.execution.cores = 0; }},
                       {"tile_columns", [](Call& c) { c.execution.tile_columns = -1; }},
                       {"not one of targets()", [](Call& c) { c.execution.target = "MMX"; }},
                       {"x has elements but its data is null", [](Call& c) { c.x.data = nullptr; }},
                       {"y has elements but its data is null", [](Call& c) { c.y.data = nullptr; }},
                       {"scale has elements but its data is null", [](Call& c) { c.scale.data = nullptr; }},
                       {"scale is not aligned", [](Call& c) { c.scale.data += 2; }},
                       {"x has a negative dimension", [](Call& c) { c.x.shape = c.y.shape = {-4, -6}; }},
                       {"x has a negative dimension", [](Call& c) { c.x.shape = c.y.shape = {0, -6}; }},
                       {"x's size overflows", [](Call& c) { c.x.shape = c.y.shape = {kHuge, 4}; }},
                       {"size overflows", [](Call& c) { c.x.shape = c.y.shape = {kHuge / 2, 2}; }},
                       {"x has an unknown dtype", [](Call& c) { c.x.dtype = unknown<DType>(); }},
                       {"y has an unknown dtype", [](Call& c) { c.y.dtype = unknown<DType>(); }},
                       {"x must be", [](Call& c) { c.x.dtype = uint8; }},
                       {"y must", [](Call& c) { c.y = {int64, {4, 6}}; }},
                       {"scale must", [](Call& c) { c.scale.dtype = int32; }},
                       {"scale must", [](Call& c) { c.scale.shape = {2}; }},
                       {"y must have the shape of x", [](Call& c) { c.y.shape = {6, 4}; }},
                       {"rank", [](Call& c) { c.x.shape = c.y.shape = {}; }},
                       {"rank", [](Call& c) { c.x.shape = c.y.shape = {1, 1, 1, 1, 1, 1, 1, 4, 6}; }},
                       {"x overlaps an output", [](Call& c) { c.x.data = c.y.data + 20; }},
                       {"scale overlaps an output", [](Call& c) { c.scale.data = c.y.data; }},
                       {"must be even",
                        [](Call& c) {
                          (c.op == Op::antiquant ? c.x : c.y).dtype = int4, c.x.shape = c.y.shape = {0, 3};
                        }},
                   });
  }
}

TEST(Refusal, OfATargetThatThisCpuCannotRun) {
  Call call = make_call(Op::quantize, 4, 6);
  for (const Target& target : targets()) {
    call.execution.target = target.name;
    EXPECT_EQ(call.run().reason, target.runnable ? Reason::ok : Reason::invalid_argument) << target.name;
  }
}

TEST(Refusal, OfBadAxesAndOffsets) {
  for (const Op op : {Op::quantize, Op::ascend_quant, Op::antiquant}) {
    expect_invalid(
        op, {
                {"axis", [](Call& c) { c.options.axis = 2; }},
                {"axis", [](Call& c) { c.options.axis = std::numeric_limits<std::int64_t>::min(); }},
                {"axis", [](Call& c) { c.options.axis = -3, c.scale.shape = c.offset->shape = {}; }},
                {"scale must", [](Call& c) { c.scale.shape = c.offset->shape = {1, 1}; }},
                {"offset must have the shape", [](Call& c) { c.offset->shape = {1}; }},
                {"offset must", [](Call& c) { c.offset->dtype = hifloat8; }},
                {"offset has elements but its data is null", [](Call& c) { c.offset->data = nullptr; }},
            });
  }
}

TEST(Refusal, OfWhatOneOperatorForbids) {
  expect_invalid(
      Op::quantize,
      {
          {"scale_op", [](Call& c) { c.options.scale_op = unknown<ScaleOp>(); }},
          {"round_mode", [](Call& c) { c.options.round_mode = unknown<RoundMode>(); }},
          {"round_mode", [](Call& c) { c.options.round_mode = RoundMode::hybrid; }},
          {"round_mode", [](Call& c) { c.options.round_mode = RoundMode::floor, c.y.dtype = uint8; }},
      });
  expect_invalid(Op::ascend_quant,
                 {
                     {"scale must have the dtype of x", [](Call& c) { c.scale.dtype = float16; }},
                     {"y must be int8 or int4", [](Call& c) { c.y.dtype = uint8; }},
                 });
  expect_invalid(Op::group_quant,
                 {
                     {"group_index must be int32 or int64", [](Call& c) { c.group_index.dtype = int8; }},
                     {"group_index must have rank 1", [](Call& c) { c.group_index.shape = {3, 1}; }},
                     {"a row for each entry", [](Call& c) { c.group_index.shape = {0}; }},
                     {"offset must have one element", [](Call& c) { c.offset->shape = {2}; }},
                     {"offset must have the dtype", [](Call& c) { c.offset->dtype = float16; }},
                 });
  expect_invalid(Op::per_token_quant,
                 {
                     {"must not be 0", [](Call& c) { c.x.shape = c.y.shape = {0, 0}, c.scale.shape = {0}; }},
                     {"x overlaps an output", [](Call& c) { c.x.data = c.scale.data; }},
                 });
  expect_invalid(
      Op::antiquant,
      {
          {"group_size must not be negative", [](Call& c) { c.group_size = -32; }},
          {"ceil(length / group_size)",
           [](Call& c) { c.group_size = 6, c.scale.shape = c.offset->shape = {1}; }},
          {"y must have the dtype of scale", [](Call& c) { c.scale.dtype = c.offset->dtype = float16; }},
      });
}

TEST(Refusal, OfACastThatNoOperatorHas) {
  const std::array in = {1.0F, 2.0F};
  const Tensor out(int32, {2});
  EXPECT_FALSE(internal::narrow(in, out.data, int32, RoundMode::floor, true, {}).ok());
  EXPECT_FALSE(internal::narrow(in, out.data, int32, RoundMode::round, true, "MMX").ok());
  EXPECT_TRUE(out.is_unwritten());
}

TEST(Acceptance, OfAnEmptyXWithNullDataBeforeAnyTrap) {
  for (const Op op : kOps) {
    Call call = make_call(op, 0, 6);
    call.x.data = call.y.data = nullptr;
    call.group_index = make_group_index(int32, {-1, 7, 3});
    call.device_asserts = call.execution.device_trap = true;
    EXPECT_TRUE(call.run().ok());
  }
}

TEST(Acceptance, OfTheLargestCoresAndTiles) {
  for (const Op op : kOps) {
    Call call = make_call(op, 5, 700);
    const Bytes expected = call.result();
    call.execution.cores = std::numeric_limits<std::int32_t>::max();
    call.execution.tile_columns = std::numeric_limits<std::int64_t>::max();
    EXPECT_EQ(call.result(), expected);
  }
}

bool killed_by_trap(int status) {
  return testing::KilledBySignal(SIGILL)(status) || testing::KilledBySignal(SIGTRAP)(status);
}

void expect_trap(Call call, Reason reason, std::int64_t position) {
  const Status status = call.run();
  EXPECT_EQ(status.reason, reason);
  EXPECT_EQ(status.position, position);
  EXPECT_STRNE(status.message, "");
  EXPECT_TRUE(call.wrote_nothing());
  call.execution.device_trap = true;
  EXPECT_EXIT(static_cast<void>(call.run()), killed_by_trap, "");
}

Call grouped(DType dtype, std::int64_t rows, const std::vector<std::int64_t>& ends) {
  Call call = make_call(Op::group_quant, rows, 2);
  call.group_index = make_group_index(dtype, ends);
  call.scale = {float32, {static_cast<std::int64_t>(ends.size()), 2}};
  return call;
}

TEST(TrapDeathTest, EachPathOfGroupQuant) {
  for (const DType dtype : {int32, int64}) {
    expect_trap(grouped(dtype, 4, {}), Reason::no_groups, -1);
    expect_trap(grouped(dtype, 4, {0, -1, 4}), Reason::group_index_negative, 1);
    expect_trap(grouped(dtype, 4, {5, 5, 4}), Reason::group_index_exceeds_rows, 0);
    expect_trap(grouped(dtype, 4, {1, 3, 2, 4}), Reason::group_index_decreasing, 2);
    expect_trap(grouped(dtype, 4, {1, 2, 3}), Reason::group_index_last_mismatch, 2);
    expect_trap(grouped(dtype, 4, {-1}), Reason::group_index_last_mismatch, 0);
  }
}

TEST(TrapDeathTest, Int32GoesRuleByRuleWithinABatch) {
  std::vector<std::int64_t> ends(300);
  std::iota(ends.begin(), ends.end(), 1);
  ends[10] = 0;
  ends[256] = -1;
  expect_trap(grouped(int32, 300, ends), Reason::group_index_decreasing, 10);
  ends[255] = -1;
  expect_trap(grouped(int32, 300, ends), Reason::group_index_negative, 255);
  expect_trap(grouped(int64, 300, ends), Reason::group_index_decreasing, 10);
}

TEST(TrapDeathTest, EachAssertionOfAntiquant) {
  const auto asserting = [](DType x, std::int64_t rows, std::int64_t group_size) {
    Call call = make_call(Op::antiquant, rows, 30);
    call.x.dtype = x;
    call.group_size = group_size;
    if (group_size != 0) call.scale.shape = call.offset->shape = {rows, 2};
    call.device_asserts = true;
    return call;
  };
  expect_trap(asserting(int8, 2, 16), Reason::group_size_not_multiple_of_32, -1);
  expect_trap(asserting(int4, 2, 0), Reason::narrow_int4, -1);
  expect_trap(asserting(int8, 3, 0), Reason::narrow_odd_rows, -1);
  EXPECT_TRUE(asserting(int8, 2, 0).run().ok());
  EXPECT_TRUE(asserting(hifloat8, 3, 0).run().ok());
}

}  // namespace
}  // namespace quantfuzz::test
