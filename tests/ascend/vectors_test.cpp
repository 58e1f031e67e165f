// Copies and vector operations on LocalTensor, against values worked by hand.
#include "tests/ascend/bench.h"

namespace quantfuzz::ascend::test {
namespace {

using Vectors = Bench;

TEST_F(Vectors, CopiesCountBlocksOrBytes) {
  passes([&] {
    const auto tile = filled<float>({}, -1);
    DataCopy(tile, x, 15);
    EXPECT_THAT(values_at(tile, {7, 8}), ElementsAre(7, -1));
    DataCopy(tile, x, {2, 1, 2, 1});
    EXPECT_THAT(values_at(tile, {7, 8, 16}), ElementsAre(7, -1, 24));
    DataCopyPad(tile, x[1], {2, 12, 8, 0, 0}, {true, 1, 2, 9});
    EXPECT_THAT(values_at(tile, {0, 1, 3, 4, 8, 9}), ElementsAre(9, 1, 3, 9, 9, 6));
    DataCopyPad(tile, x[5], {2, 4, 0, 0, 0}, {});
    EXPECT_THAT(values_at(tile, {7, 15}), ElementsAre(5, 6));
    DataCopyPad<float, PaddingMode::Compact>(tile, x, {2, 12, 8, 0, 0}, {});
    EXPECT_THAT(values_at(tile, {2, 3}), ElementsAre(2, 5));
    DataCopy<float, 2>(tile, x, {{{0, 3}, {1, 4}, {4, 2}}, 0});
    EXPECT_THAT(values_at(tile, {3, 4, 7}), ElementsAre(0, 3, 3));
    DataCopyPad(y, counting<float>(), {2, 8, 1, 4, 0});
  });
  EXPECT_THAT(std::vector(&output[0], &output[5]), ElementsAre(0, 1, 0, 16, 17));
}

TEST_F(Vectors, MultiDimensionalCopiesPad) {
  static constexpr NdDmaConfig kNearest = {true};
  // Two rows of three, with one column before, two after, and one row below.
  const NdDmaParams<float, 2> params = {{{1, 10}, {1, 8}, {3, 2}, {1, 0}, {2, 1}}, 7};
  const std::vector<uint32_t> indexes = {0, 1, 3, 5, 6, 9, 17, 21};
  passes([&] {
    const auto tile = filled<float>({}, -1);
    DataCopy<float, 2>(tile, x[1], params);
    EXPECT_THAT(values_at(tile, indexes), ElementsAre(7, 1, 3, 7, -1, 11, 7, 7));
    DataCopy<float, 2, kNearest>(tile, x[1], params);
    EXPECT_THAT(values_at(tile, indexes), ElementsAre(1, 1, 3, 3, -1, 11, 11, 13));
  });
}

TEST_F(Vectors, CopyCountsTheElementsOfEachRepeat) {
  passes([&] {
    const auto tile = filled<float>({}, -1), from = counting<float>();
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(70);
    Copy<float, false>(tile, from, MASK_PLACEHOLDER, 2, {1, 1, 10, 1});
    EXPECT_THAT(values_at(tile, {69, 70, 80, 149, 150}), ElementsAre(69, -1, 8, 77, -1));
  });
}

TEST_F(Vectors, AScalarMayComeFirst) {
  passes([&] {
    const auto tile = counting<float>();
    Subs(tile, 1.0F, tile, 8);
    Divs(tile, 8.0F, tile, 8);
    EXPECT_THAT(values_at(tile, {0, 5}), ElementsAre(8, -2));
  });
}

TEST_F(Vectors, CoresMayAddAtomically) {
  const auto kernel = [&] {
    SetAtomicAdd<float>();
    DataCopy(y, counting<float>(), 8);
  };
  passes(kernel, {3});
  EXPECT_EQ(output[5], 15);
}

TEST_F(Vectors, Arithmetic) {
  passes([&] {
    const auto a = filled<float>({4, -9, 0x1p-130F}), b = filled<float>({2, 3, 1}), to = local<float>(8);
    const auto result = [&] { return values_at(to, {0, 1, 2}); };
    Sub(to, a, b, 3);
    EXPECT_THAT(result(), ElementsAre(2, -12, -1));
    Mul(to, a, b, 3);
    EXPECT_THAT(result(), ElementsAre(8, -27, 0x1p-130));
    Div(to, a, b, 3);
    EXPECT_THAT(result(), ElementsAre(2, -3, 0));
    MulAddDst(to, b, b, 3);
    EXPECT_THAT(result(), ElementsAre(6, 6, 1));
    Mins(to, b, 2, 3);
    EXPECT_THAT(result(), ElementsAre(2, 2, 1));
    Abs(to, a, 3);
    Sqrt(to, to, 3);
    EXPECT_THAT(result(), ElementsAre(2, 3, 0));
    const auto whole = filled<int16_t>({-8, 0x4001});
    ShiftLeft(whole, whole, 1, 2);
    ShiftRight(whole, whole, 2, 2);
    EXPECT_THAT(values_at(whole, {0, 1}), ElementsAre(-4, -8192));
  });
}

TEST_F(Vectors, MasksAndStrides) {
  passes([&] {
    const auto from = counting<float>(), to = filled<float>({}, -1);
    Adds(to, from, 100, 10, 2, {1, 2, 2, 4});
    EXPECT_THAT(values_at(to, {7, 9, 10, 16, 25, 26}), ElementsAre(107, 117, -1, 132, 149, -1));
    uint64_t bits[] = {0b101, 0};
    Duplicate(to, 5, bits, 1, 1, 8);
    EXPECT_THAT(values_at(to, {0, 1, 2}), ElementsAre(5, 101, 5));
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(70);
    Add<float, false>(to, from, from, MASK_PLACEHOLDER, 1, {});
    EXPECT_THAT(values_at(to, {69, 70}), ElementsAre(138, -1));
  });
}

TEST_F(Vectors, CastsRoundAndSaturate) {
  passes([&] {
    const auto from = filled<float>({2.5, -2.5, 0.5, 1e10});
    const auto to = local<int16_t>(16);
    const auto cast = [&](RoundMode mode) { return Cast(to, from, mode, 4), values_at(to, {0, 1, 2, 3}); };
    EXPECT_THAT(cast(RoundMode::CAST_RINT), ElementsAre(2, -2, 0, 32767));
    EXPECT_THAT(cast(RoundMode::CAST_ROUND), ElementsAre(3, -3, 1, 32767));
    EXPECT_THAT(cast(RoundMode::CAST_FLOOR), ElementsAre(2, -3, 0, 32767));
    SetCtrlSpr<59, 59>(1);
    EXPECT_THAT(cast(RoundMode::CAST_CEIL), ElementsAre(3, -2, 1, -7168));  // 1e10 is 0x2540BE400.
    const auto halves = local<half>(16);
    SetDeqScale(0.5);
    Cast(halves, filled<int32_t>({7, -4, 6, -8}), RoundMode::CAST_FLOOR, 4);
    EXPECT_THAT(values_at(halves, {0, 1}), ElementsAre(3.5, -2));
    Cast(to.ReinterpretCast<int4b_t>(), halves, RoundMode::CAST_TRUNC, 4);
    EXPECT_THAT(values_at(to.ReinterpretCast<uint8_t>(), {0, 1}), ElementsAre(0xE3, 0xC3));
  });
}

TEST_F(Vectors, CompareAndSelect) {
  passes([&] {
    const auto from = counting<float>(), to = local<float>(128);
    const auto bits = local<uint8_t>(32);
    CompareScalar(bits, from, 66, CMPMODE::LT, 128);
    EXPECT_THAT(values_at(bits, {7, 8, 9}), ElementsAre(255, 3, 0));
    Select(to, bits, from, -1, SELMODE::VSEL_TENSOR_SCALAR_MODE, 128);
    EXPECT_THAT(values_at(to, {65, 66}), ElementsAre(65, -1));
  });
}

TEST_F(Vectors, Reductions) {
  passes([&] {
    const auto from = counting<float>(), to = filled<float>({});
    ReduceSum(to, from, to, 200);
    EXPECT_THAT(values_at(to, {0}), ElementsAre(19900));
    ReduceMax(to, filled<float>({1, 7, 7}), to, 3, true);
    EXPECT_THAT(values_at(to.ReinterpretCast<uint32_t>(), {0, 1}), ElementsAre(0x40E00000, 1));
    ReduceMax(to, filled<float>({1, __builtin_nanf(""), 7}), to, 3);
    EXPECT_THAT(values_at(to, {0}), ElementsAre(::testing::IsNan()));
    WholeReduceMax(to, from, 10, 2, 3, 1, 2, ReduceOrder::ORDER_ONLY_VALUE);
    EXPECT_THAT(values_at(to, {0, 3}), ElementsAre(9, 25));
    BlockReduceSum(to, from, 2, 64, 1, 1, 8);
    EXPECT_THAT(values_at(to, {0, 9}), ElementsAre(28, 604));
    ReduceRepeat<ReduceType::MIN>(to, from, 10, 2, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);
    EXPECT_THAT(values_at(to, {0, 1}), ElementsAre(0, 64));
    const uint32_t shape[] = {3, 5};
    ReduceMin<float, Pattern::Reduce::AR>(to, from, shape, true);
    EXPECT_THAT(values_at(to, {1, 2}), ElementsAre(8, 16));
    ReduceSum<float, Pattern::Reduce::RA>(to, from, shape, true);
    EXPECT_THAT(values_at(to, {0, 4}), ElementsAre(24, 36));
  });
}

TEST_F(Vectors, BroadcastsAndGathers) {
  passes([&] {
    const auto from = counting<float>(), to = local<float>(128);
    Brcb(to, from, 2, {1, 8});
    EXPECT_THAT(values_at(to, {7, 8, 127}), ElementsAre(0, 1, 15));
    const uint32_t wide[] = {3, 8}, column[] = {3, 1}, row[] = {1, 8};
    Broadcast<float, 2, 1>(to, from[8], wide, column);
    EXPECT_THAT(values_at(to, {7, 23}), ElementsAre(8, 10));
    Broadcast<float, 2, 0>(to, from[8], wide, row);
    EXPECT_THAT(values_at(to, {7, 16}), ElementsAre(15, 8));
    const auto offsets = local<int32_t>(8);
    ArithProgression(offsets, 40, -8, 3);
    Gather(to, from, offsets.ReinterpretCast<uint32_t>(), 4, 3);
    EXPECT_THAT(values_at(to, {0, 2}), ElementsAre(11, 7));
    uint64_t kept = 0;
    GatherMask(to, from, 2, false, 0, {1, 2, 8, 0}, kept);
    EXPECT_EQ(kept, 64U);
    EXPECT_THAT(values_at(to, {0, 63}), ElementsAre(1, 127));
  });
}

TEST_F(Vectors, Transposes) {
  passes([&] {
    const auto square = counting<int16_t>();
    Transpose(square, square);
    EXPECT_THAT(values_at(square, {1, 16, 35}), ElementsAre(16, 1, 50));
    const auto from = counting<float>(), low = local<float>(8), high = local<float>(8);
    Interleave(low, high, from, from[8], 4);
    EXPECT_THAT(values_at(low, {1, 2}), ElementsAre(8, 1));
    EXPECT_THAT(values_at(high, {0, 3}), ElementsAre(2, 11));
    DeInterleave(low, high, from, from[8], 4);
    EXPECT_THAT(values_at(high, {0, 1, 2}), ElementsAre(1, 3, 9));
    DeInterleave(low, high, from, 6);
    EXPECT_THAT(values_at(low, {1, 2}), ElementsAre(2, 4));
  });
}

TEST_F(Vectors, LibraryFunctions) {
  using ::testing::DoubleNear;
  passes([&] {
    const auto a = filled<float>({2, -1, 0}), to = local<float>(256);
    const auto result = [&] { return values_at(to, {0, 1, 2}); };
    Sign(to, a);
    EXPECT_THAT(result(), ElementsAre(1, -1, 0));
    Power(to, a, 3.0F, 3);
    EXPECT_THAT(result(), ElementsAre(8, -1, 0));
    Power(to, 4.0F, a, local<uint8_t>(32), 3);
    EXPECT_THAT(result(), ElementsAre(16, 0.25, 1));
    ClampMax(to, a, 1, 3);
    EXPECT_THAT(result(), ElementsAre(1, -1, 0));
    Erf(to, a, 3);
    EXPECT_THAT(result(), ElementsAre(DoubleNear(0.995322, 1e-6), DoubleNear(-0.842701, 1e-6), 0));
    SwiGLU(to, a, a, 1, 3);
    EXPECT_THAT(result(), ElementsAre(DoubleNear(3.523188, 1e-6), DoubleNear(0.268941, 1e-6), 0));
    NumericLimits<float>::NegativeInfinity(to, 1);
    EXPECT_THAT(values_at(to, {0}), ElementsAre(-__builtin_inf()));
  });
}

TEST_F(Vectors, Scalars) {
  passes([&] {
    EXPECT_EQ((ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(-2.5F)), -3);
    EXPECT_EQ(static_cast<float>(NumericLimits<half>::Lowest()), -65504);
    const auto to = local<float>(8);
    ReduceSum(to, counting<float>(), to, 5);
    EXPECT_EQ(GetAccVal<float>(), 10);
  });
  passes([&] { y.SetValue(block_idx, block_num + 0); }, {2});
  EXPECT_EQ(output[1], 2);
}

}  // namespace
}  // namespace quantfuzz::ascend::test
