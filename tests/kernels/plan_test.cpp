// A plan must give what the operator gives, whether or not it has a kernel ready.
#include <gtest/gtest.h>

#include <algorithm>
#include <cfenv>
#include <limits>
#include <string>

#include "tests/kernels/call.h"

namespace quantfuzz::test {
namespace {

using enum DType;

Status prepare(Plan& plan, const Call& call) {
  const auto view = [](const Tensor& tensor) { return TensorView{tensor.data, tensor.dtype, tensor.shape}; };
  const std::optional<TensorView> offset = call.offset ? std::optional(view(*call.offset)) : std::nullopt;
  const MutableTensorView y{call.y.data, call.y.dtype, call.y.shape};
  if (call.op == Op::quantize)
    return plan.quantize(view(call.x), view(call.scale), offset, y, call.options, call.execution);
  return plan.antiquant(view(call.x), view(call.scale), offset, y, {call.options.axis, call.group_size},
                        call.execution);
}

Bytes result_of(const Plan& plan, const Tensor& x, const Tensor& like) {
  const Tensor y(like.dtype, like.shape);
  EXPECT_TRUE(plan.run(x.data, y.data).ok());
  EXPECT_TRUE(y.has_unwritten_margins());
  return y.bytes();
}

void expect_plan_agrees(Call& call) {
  for (const Target& target : targets()) {
    if (!target.runnable) continue;
    call.execution.target = target.name;
    Plan plan;
    ASSERT_TRUE(prepare(plan, call).ok());
    std::vector<float> values = uniform_values(101, -90, 90);
    for (const float special : {1.0F, std::numeric_limits<float>::quiet_NaN(), 3e38F}) {
      values[40] = special;
      call.x.fill(values);
      EXPECT_TRUE(result_of(plan, call.x, call.y) == call.result()) << target.name << ", " << special;
    }
  }
}

// A scale for the tensor, for each column and for each row.
template <class Body>
void for_each_layout(Op op, const Body& body) {
  for (const auto& [rows, columns] : {std::pair{1, 64}, {3, 640}, {64, 64}, {2, 70}}) {
    for (const int layout : {0, 1, 2}) {
      SCOPED_TRACE(testing::PrintToString(std::tuple(rows, columns, layout)));
      Call call = make_call(op, rows, columns);
      call.options.axis = layout == 2 ? 0 : -1;
      call.scale.shape = call.offset->shape = {layout == 0 ? 1 : layout == 1 ? columns : rows};
      body(call);
      call.offset.reset();
      body(call);
    }
  }
}

TEST(Plan, QuantizesAsTheOperatorDoes) {
  for_each_layout(Op::quantize, [](Call& call) {
    for (const auto& [x, y] :
         {std::pair{float32, int8}, {float16, float8_e4m3fn}, {bfloat16, int4}, {float32, int32}}) {
      call.x = {x, call.x.shape};
      call.y = {y, call.y.shape};
      for (const ScaleOp scale_op : {ScaleOp::divide, ScaleOp::multiply}) {
        for (const bool sqrt_mode : {false, true}) {
          call.options = {call.options.axis, scale_op, sqrt_mode,
                          y == int8 && sqrt_mode && call.offset ? RoundMode::floor : RoundMode::round};
          expect_plan_agrees(call);
        }
      }
    }
  });
}

TEST(Plan, DequantizesAsTheOperatorDoes) {
  for_each_layout(Op::antiquant, [](Call& call) {
    for (const auto& [x, y] : {std::pair{int8, float32}, {int4, float16}, {float8_e4m3fn, bfloat16}}) {
      call.x = {x, call.x.shape};
      call.y = {y, call.y.shape};
      expect_plan_agrees(call);
    }
  });
}

TEST(Plan, OwnsItsScalesShapesAndTarget) {
  for (const std::int64_t columns : {128, 70}) {
    Call call = make_call(Op::quantize, 2, columns);
    const Bytes expected = call.result();
    Plan plan;
    {
      Call first = make_call(Op::quantize, 2, columns);
      std::string target(targets().back().name);
      first.execution.target = columns == 70 ? target : std::string_view();
      ASSERT_TRUE(prepare(plan, first).ok());
      EXPECT_EQ(first.y.bytes(), expected);
      first.scale.fill({99});
      first.offset->fill({99});
      std::ranges::fill(first.x.shape, 1);
      std::ranges::fill(target, '?');
      EXPECT_EQ(result_of(plan, call.x, call.y), expected);
    }
    EXPECT_EQ(result_of(Plan(plan), call.x, call.y), expected);
  }
}

TEST(Plan, IgnoresTheCallersRoundingMode) {
  const Call call = make_call(Op::quantize, 2, 128);
  const Bytes expected = call.result();
  std::fesetround(FE_UPWARD);
  Plan plan;
  EXPECT_TRUE(prepare(plan, call).ok());
  EXPECT_EQ(result_of(plan, call.x, call.y), expected);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
}

TEST(Plan, RefusesBadPointersAndWritesNothing) {
  const Call call = make_call(Op::quantize, 1, 128);
  Plan plan;
  ASSERT_TRUE(prepare(plan, call).ok());
  const Tensor room(uint8, {1024});
  EXPECT_STREQ(plan.run(nullptr, room.data).message, "x has elements but its data is null");
  EXPECT_STREQ(plan.run(call.x.data, nullptr).message, "y has elements but its data is null");
  EXPECT_STREQ(plan.run(call.x.data + 2, room.data).message, "x is not aligned to its element");
  EXPECT_STREQ(plan.run(room.data, room.data + 511).message, "x overlaps an output");
  EXPECT_STREQ(plan.run(room.data + 128, room.data + 1).message, "x overlaps an output");
  EXPECT_TRUE(room.is_unwritten());
  EXPECT_TRUE(plan.run(room.data, room.data + 512).ok());
  EXPECT_TRUE(plan.run(room.data + 128, room.data).ok());
}

TEST(Plan, HoldsNoCallAtFirstOrAfterARefusal) {
  Call call = make_call(Op::quantize, 1, 128);
  Plan plan;
  EXPECT_EQ(plan.run(call.x.data, call.y.data).reason, Reason::invalid_argument);
  ASSERT_TRUE(prepare(plan, call).ok());
  call.options.axis = 2;
  EXPECT_EQ(prepare(plan, call).reason, Reason::invalid_argument);
  EXPECT_STREQ(plan.run(call.x.data, call.y.data).message, "the plan holds no call");
}

TEST(Plan, TakesEmptyTensors) {
  const Call call = make_call(Op::quantize, 0, 128);
  Plan plan;
  ASSERT_TRUE(prepare(plan, call).ok());
  EXPECT_TRUE(plan.run(nullptr, nullptr).ok());
}

}  // namespace
}  // namespace quantfuzz::test
