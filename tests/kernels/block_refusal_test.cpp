// Invalid arguments and Trap paths of the block functions: each names its cause and writes nothing.
#include <gtest/gtest.h>

#include <bit>
#include <string>

#include "tests/kernels/block_call.h"

namespace quantfuzz::test {
namespace {

using enum DType;

struct BlockFault {
  const char* cause;  // A part of the message.
  void (*inject)(BlockCall& call);
};

void expect_invalid(BlockOp op, std::initializer_list<BlockFault> faults) {
  for (const BlockFault& fault : faults) {
    SCOPED_TRACE("function " + std::to_string(static_cast<int>(op)) + ": " + fault.cause);
    BlockCall call = make_block_call(op, 4, 64);
    call.execution.device_trap = true;  // An invalid argument must return a status even with device_trap set.
    fault.inject(call);
    const Status status = call.run();
    EXPECT_EQ(status.reason, Reason::invalid_argument);
    EXPECT_NE(std::string(status.message).find(fault.cause), std::string::npos) << status.message;
    EXPECT_TRUE(call.wrote_nothing());
  }
}

TEST(BlockRefusal, OfWhatNoFunctionTakes) {
  for (const BlockOp op : kBlockOps) {
    ASSERT_TRUE(make_block_call(op, 4, 64).run().ok());
    expect_invalid(
        op,
        {
            {"cores", [](BlockCall& c) { c.execution.cores = 0; }},
            {"not one of targets()", [](BlockCall& c) { c.execution.target = "MMX"; }},
            {"x has elements but its data is null", [](BlockCall& c) { c.x.data = nullptr; }},
            {"y has a negative dimension", [](BlockCall& c) { c.y.shape = {-4, 64}; }},
            {"x must be", [](BlockCall& c) { c.x.dtype = nf4; }},
            {"y must be", [](BlockCall& c) { c.y.dtype = std::bit_cast<DType>(99); }},
            {"shape", [](BlockCall& c) { c.y.shape[0] = 3; }},
            {"rank 1 to 8", [](BlockCall& c) { c.x.shape = c.y.shape = {}; }},
            {"rank 1 to 8", [](BlockCall& c) { c.x.shape = c.y.shape = Dimensions(9, 1); }},
            {"x overlaps an output",
             [](BlockCall& c) { c.x.data = c.y.data = c.op == BlockOp::ggml_quant ? c.x.data : c.y.data; }},
        });
  }
}

TEST(BlockRefusal, OfBadTilesScalesAndOffsets) {
  for (const BlockOp op : {BlockOp::dynamic_quant, BlockOp::block_antiquant}) {
    expect_invalid(
        op,
        {
            {"an extent for each dimension", [](BlockCall& c) { c.block = {}; }},
            {"negative extent", [](BlockCall& c) { c.block = {-1, 32}; }},
            {"number of tiles", [](BlockCall& c) { c.block = {1, 31}; }},
            {"number of tiles",
             [](BlockCall& c) { c.x.shape = c.y.shape = {4, 0}, c.block = {1, 0}, c.scale.shape = {4, 1}; }},
            {"scale must be float32", [](BlockCall& c) { c.scale.dtype = float16; }},
            {"scale is not aligned", [](BlockCall& c) { c.scale.data += 2; }},
            {"offset must be float32", [](BlockCall& c) { c.offset->dtype = int32; }},
            {"offset must have the shape of scale", [](BlockCall& c) { c.offset->shape = {8}; }},
            {"offset overlaps an output", [](BlockCall& c) { c.offset->data = c.y.data; }},
        });
  }
  expect_invalid(
      BlockOp::block_antiquant,
      {
          {"global_scale must be float32", [](BlockCall& c) { c.global_scale = {float16, {1}}; }},
          {"global_scale must have one element", [](BlockCall& c) { c.global_scale = {float32, {1, 1}}; }},
      });
}

TEST(BlockRefusal, OfWhatDynamicQuantForbids) {
  expect_invalid(
      BlockOp::dynamic_quant,
      {
          {"int8 or uint4 if there is an offset", [](BlockCall& c) { c.y.dtype = float8_e4m3fn; }},
          {"with no offset", [](BlockCall& c) { c.offset.reset(), c.y.dtype = uint4; }},
          {"for a float8_e8m0fnu scale",
           [](BlockCall& c) { c.offset.reset(), c.scale.dtype = float8_e8m0fnu; }},
          {"for a float8_e4m3fn scale",
           [](BlockCall& c) { c.offset.reset(), c.scale.dtype = float8_e4m3fn; }},
          {"scale must be float32, ", [](BlockCall& c) { c.offset.reset(), c.scale.dtype = bfloat16; }},
          {"global_scale needs", [](BlockCall& c) { c.global_scale = {float32, {1}}; }},
          {"offset overlaps an output", [](BlockCall& c) { c.offset->data = c.scale.data; }},
          {"smooth overlaps an output",
           [](BlockCall& c) { c.smooth = {float32, {64}}, c.smooth->data = c.offset->data; }},
          {"smooth must be", [](BlockCall& c) { c.smooth = {int8, {64}}; }},
          {"if there is no group_index", [](BlockCall& c) { c.smooth = {float32, {1, 64}}; }},
          {"group_index needs smooth", [](BlockCall& c) { c.group_index = {int32, {1}}; }},
          {"group_index must be",
           [](BlockCall& c) { c.smooth = {float32, {1, 64}}, c.group_index = {int8, {1}}; }},
          {"group_index must have rank 1",
           [](BlockCall& c) { c.smooth = {float32, {1, 64}}, c.group_index = {int32, {}}; }},
          {"a row for each entry",
           [](BlockCall& c) { c.smooth = {float32, {64}}, c.group_index = {int32, {1}}; }},
      });
}

TEST(BlockRefusal, OfRowsThatAreNotWholeGgmlBlocks) {
  for (const BlockOp op : {BlockOp::ggml_quant, BlockOp::ggml_antiquant}) {
    expect_invalid(op, {
                           {"type must be", [](BlockCall& c) { c.type = std::bit_cast<GgmlType>(3); }},
                           {"18 bytes", [](BlockCall& c) { c.type = GgmlType::q4_0; }},
                           {"multiple of 32", [](BlockCall& c) { c.x.shape = c.y.shape = {4, 34}; }},
                       });
  }
}

TEST(BlockRefusal, OfTheBlockDtypesByTheAscendOperators) {
  for (const Op op : kOps) {
    for (int number = static_cast<int>(int2); number <= static_cast<int>(nf4); ++number) {
      Call call = make_call(op, 4, 6);
      call.y.dtype = static_cast<DType>(number);
      EXPECT_STREQ(call.run().message, "y has an unknown dtype");
      std::swap(call.x.dtype, call.y.dtype);
      EXPECT_STREQ(call.run().message, "x has an unknown dtype");
    }
  }
}

TEST(BlockAcceptance, OfAnEmptyXWithNullDataBeforeAnyTrap) {
  for (const BlockOp op : kBlockOps) {
    for (const auto& [rows, columns] : {std::pair(0, 64), std::pair(4, 0)}) {
      BlockCall call = make_block_call(op, rows, columns);
      call.x.data = call.y.data = call.scale.data = nullptr;
      call.smooth = {float32, {1, columns}};
      call.group_index = make_group_index(int32, {-1});
      call.execution.device_trap = true;
      EXPECT_TRUE(call.run().ok());
    }
  }
}

TEST(BlockTrapDeathTest, GroupIndexCountsTheLeadingDimensionsAsRows) {
  BlockCall call = make_dynamic_quant({int8}, {2, 3, 4}, {1, 1, 0});
  call.smooth = make_floats({3, 4}, {1});
  call.group_index = make_group_index(int32, {6, 7, 6});
  const Status status = call.run();
  EXPECT_EQ(status.reason, Reason::group_index_exceeds_rows);
  EXPECT_EQ(status.position, 1);
  EXPECT_TRUE(call.wrote_nothing());
  call.execution.device_trap = true;
  EXPECT_DEATH(static_cast<void>(call.run()), "");
}

}  // namespace
}  // namespace quantfuzz::test
