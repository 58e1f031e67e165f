// The register API, against values worked by hand.
#include "tests/ascend/bench.h"

namespace quantfuzz::ascend::test {
namespace {

using Registers = Bench;
using Reg::LoadDist, Reg::StoreDist, Reg::RegTensor;

template <class T>
std::vector<double> lanes_at(const RegTensor<T>& lanes, const std::vector<uint32_t>& indexes) {
  const auto tile = local<T>(256);
  Reg::StoreAlign(tile.GetPhyAddr(), lanes, Reg::CreateMask<T>());
  return values_at(tile, indexes);
}

template <class T, LoadDist kDist = LoadDist::DIST_NORM>
RegTensor<T> loaded(const LocalTensor<T>& tile) {
  RegTensor<T> lanes;
  Reg::LoadAlign<T, kDist>(lanes, tile.GetPhyAddr());
  return lanes;
}

TEST_F(Registers, LoadsSpreadAndRepeat) {
  passes([&] {
    const auto from = counting<uint16_t>();
    const auto some = [](const RegTensor<uint16_t>& lanes) { return lanes_at(lanes, {1, 2, 17, 126}); };
    EXPECT_THAT(some(loaded<uint16_t, LoadDist::DIST_UNPACK_B16>(from)), ElementsAre(0, 1, 0, 63));
    EXPECT_THAT(some(loaded<uint16_t, LoadDist::DIST_BRC_B16>(from[3])), ElementsAre(3, 3, 3, 3));
    EXPECT_THAT(some(loaded<uint16_t, LoadDist::DIST_BLK>(from)), ElementsAre(1, 2, 1, 14));
    EXPECT_THAT(some(loaded<uint16_t, LoadDist::DIST_E2B_B16>(from)), ElementsAre(0, 0, 1, 7));
    EXPECT_THAT(some(loaded<uint16_t, LoadDist::DIST_US_B16>(from)), ElementsAre(0, 1, 8, 63));
    RegTensor<uint16_t> even, odd;
    uint16_t* next = from.GetPhyAddr();
    Reg::DataCopy<uint16_t, Reg::PostLiteral::POST_MODE_UPDATE, LoadDist::DIST_DINTLV_B16>(even, odd, next,
                                                                                           5);
    EXPECT_THAT(some(odd), ElementsAre(3, 5, 35, 253));
    Reg::UnalignReg state;
    Reg::LoadUnAlign(odd, state, next);
    EXPECT_THAT(some(odd), ElementsAre(6, 7, 22, 131));
    Reg::Gather(odd, from.GetPhyAddr(16), even = loaded(filled<uint16_t>({9, 4}, 1)),
                Reg::CreateMask<half>());
    EXPECT_THAT(some(odd), ElementsAre(20, 17, 17, 17));
  });
}

TEST_F(Registers, StoresPackUnderAMask) {
  passes([&] {
    const auto to = filled<uint8_t>({}, 9);
    const auto lanes = loaded(filled<uint32_t>({0x101, 0x202, 0x303, 0x404}));
    uint32_t left = 67;
    Reg::UpdateMask<float>(left);
    Reg::StoreAlign<uint8_t, StoreDist::DIST_PACK4_B32>(to.GetPhyAddr(), lanes, Reg::UpdateMask<float>(left));
    EXPECT_EQ(left, 0U);
    EXPECT_THAT(values_at(to, {0, 2, 3}), ElementsAre(1, 3, 9));
  });
}

TEST_F(Registers, MaskedLanesAreZeroedOrKept) {
  passes([&] {
    const auto a = loaded(counting<float>());
    const auto all = Reg::CreateMask<float>();
    RegTensor<float> to;
    Reg::MaskReg low;
    Reg::Compares<float, CMPMODE::LE>(low, a, 2, all);
    Reg::Adds(to, a, 10, low);
    EXPECT_THAT(lanes_at(to, {2, 3}), ElementsAre(12, 0));
    Reg::Not(low, low, all);
    Reg::Mul<float, Reg::MaskMergeMode::MERGING>(to, a, a, low);
    EXPECT_THAT(lanes_at(to, {2, 3}), ElementsAre(12, 9));
    Reg::Select(to, a, to, low);
    EXPECT_THAT(lanes_at(to, {2, 3}), ElementsAre(12, 3));
    Reg::Reduce<Reg::ReduceType::MIN>(to, a, low);
    Reg::Duplicate(to, to, all);
    EXPECT_THAT(lanes_at(to, {0, 63}), ElementsAre(3, 3));
    Reg::ReduceDataBlock<Reg::ReduceType::SUM>(to, a, low);
    EXPECT_THAT(lanes_at(to, {0, 1, 8}), ElementsAre(25, 92, 0));
  });
}

constexpr Reg::CastTrait kSlotOne = {Reg::RegLayout::ONE, Reg::SatMode::NO_SAT, Reg::MaskMergeMode::ZEROING,
                                     RoundMode::CAST_RINT};

TEST_F(Registers, TheControlRegisterRulesSaturation) {
  passes([&] {
    const auto from = loaded(filled<half>({300, -1}));
    RegTensor<int8_t> to;
    const auto cast = [&] {
      Reg::Cast<int8_t, half, kSlotOne>(to, from, Reg::CreateMask<half>());
      return lanes_at(to, {0, 1, 3});
    };
    const auto square = [&] {
      RegTensor<half> product;
      Reg::Mul(product, from, from, Reg::CreateMask<half>());
      return lanes_at(product, {0});
    };
    EXPECT_THAT(cast(), ElementsAre(0, 127, -1));
    EXPECT_THAT(square(), ElementsAre(65504));
    SetCtrlSpr<60, 60>(0);
    EXPECT_THAT(cast(), ElementsAre(0, 44, -1));
    EXPECT_THAT(square(), ElementsAre(__builtin_inf()));
  });
}

TEST_F(Registers, IntegersKeepTheirSignAndWrap) {
  passes([] {
    const Reg::MaskReg all = Reg::CreateMask<int16_t>();
    auto with_sign = loaded(filled<int16_t>({-4, 32767, 3}));
    auto without = loaded(filled<uint16_t>({65532, 32767, 3}));
    Reg::MaskReg small, also_small;
    Reg::Compares<int16_t, CMPMODE::LT>(small, with_sign, 4, all);
    Reg::Compares<uint16_t, CMPMODE::LT>(also_small, without, 4, all);
    Reg::ShiftRights(without, without, 1, all);
    EXPECT_THAT(lanes_at(without, {0, 1, 2}), ElementsAre(32766, 16383, 1));
    Reg::Adds(with_sign, with_sign, 1, all);
    Reg::ShiftRights(with_sign, with_sign, 1, all);
    EXPECT_THAT(lanes_at(with_sign, {0, 1, 2}), ElementsAre(-2, -16384, 2));
    Reg::Xor(small, small, also_small, all);
    Reg::Duplicate(with_sign, 1, small);
    EXPECT_THAT(lanes_at(with_sign, {0, 1, 2}), ElementsAre(1, 0, 0));
  });
}

TEST_F(Registers, TheCompilersMasksCountLanes) {
  passes([] {
    RegTensor<float> lanes;
    uint32_t remaining = 66;
    Reg::Duplicate(lanes, 1, pset_b32(PAT_ALL));
    Reg::Adds(lanes, lanes, 1, plt_b32(remaining, POST_UPDATE));
    EXPECT_THAT(lanes_at(lanes, {0, 63}), ElementsAre(2, 2));
    Reg::Adds(lanes, lanes, 1, plt_b32(remaining, POST_UPDATE));
    EXPECT_THAT(lanes_at(lanes, {1, 2}), ElementsAre(3, 0));
  });
}

TEST_F(Registers, Shuffles) {
  passes([&] {
    RegTensor<int16_t> low, high, narrow;
    RegTensor<int32_t> wide;
    Reg::Arange(low, -2);
    Reg::UnPack(wide, low);
    EXPECT_THAT(lanes_at(wide, {0, 63}), ElementsAre(-2, 61));
    Reg::Pack<int16_t, int32_t, Reg::HighLowPart::HIGHEST>(narrow, wide);
    EXPECT_THAT(lanes_at(narrow, {0, 64}), ElementsAre(0, -2));
    Reg::Interleave(low, high, low, narrow);
    EXPECT_THAT(lanes_at(high, {0, 1}), ElementsAre(62, -2));
    Reg::DeInterleave(low, high, low, high);
    EXPECT_THAT(lanes_at(low, {0, 127}), ElementsAre(-2, 125));
    Reg::Gather(high, low, loaded(filled<uint16_t>({7, 130})));
    EXPECT_THAT(lanes_at(high, {0, 1}), ElementsAre(5, 0));
    Reg::Squeeze(high, low, Reg::CreateMask<half, Reg::MaskPattern::M4>());
    EXPECT_THAT(lanes_at(high, {1, 31, 32}), ElementsAre(2, 122, 0));
  });
}

}  // namespace
}  // namespace quantfuzz::ascend::test
