// The stand-ins for an operator's host code.
#include <gtest/gtest.h>

#include <array>

#include "ascendc/host/tiling_api.h"

namespace quantfuzz::ascend::test {
namespace {

BEGIN_TILING_DATA_DEF(Split)
TILING_DATA_FIELD_DEF(int32_t, cores);
TILING_DATA_FIELD_DEF_ARR(int32_t, 2, sizes);
END_TILING_DATA_DEF;

ge::graphStatus tile(gert::TilingContext* context) {
  OP_CHECK_NULL_WITH_CONTEXT(context, context->GetInputShape(0));
  const int32_t sizes[] = {static_cast<int32_t>(context->GetInputShape(0)->GetShapeSize()),
                           *context->GetAttrs()->GetAttrPointer<int32_t>(0)};
  Split split;
  split.SetDataPtr(context->GetRawTilingData()->GetData());
  split.set_cores(platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv());
  split.set_sizes(sizes);
  return context->SetBlockDim(split.get_cores());
}
IMPL_OP_OPTILING(Example).Tiling(tile);

TEST(HostTiling, SeesTheCallAndFillsTheBuffer) {
  const Tiling tiling = run_tiling("Example", 5, {Tensor(nullptr, QF_FLOAT32, {3, 4})}, {}, {7});
  ASSERT_TRUE(tiling.accepted);
  std::array<int32_t, 3> fields{};
  std::memcpy(fields.data(), tiling.data.data(), sizeof fields);
  EXPECT_EQ(fields, (std::array{5, 12, 7}));
}

TEST(HostTiling, GetsNoMoreCoresThanTheChipHas) {
  EXPECT_EQ(run_tiling("Example", 67, {Tensor(nullptr, QF_FLOAT32, {1})}, {}, {7}).cores, 64);
}

TEST(HostTiling, ARefusalNamesItsLine) {
  const Tiling tiling = run_tiling("Example", 1, {nullptr}, {});
  EXPECT_FALSE(tiling.accepted);
  EXPECT_NE(std::strstr(tiling.refusal, "tiling_test.cpp:"), nullptr);
}

}  // namespace
}  // namespace quantfuzz::ascend::test
