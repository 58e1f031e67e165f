// The host side of queues.cpp: it splits the rows over the cores, and sizes a tile to fit local memory.
#include "register/op_def_registry.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(ScaleQuantTiling)
TILING_DATA_FIELD_DEF(int64_t, rows);
TILING_DATA_FIELD_DEF(int64_t, columns);
TILING_DATA_FIELD_DEF(int64_t, tile);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(ScaleQuant, ScaleQuantTiling)

static ge::graphStatus Tile(gert::TilingContext* context) {
  const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
  const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
  uint64_t memory = 0;
  chip.GetCoreMemSize(platform_ascendc::CoreMemType::UB, memory);

  // Two buffers each for x, the scale and y, and two of float32.
  const int64_t bytes_per_column = 4 * ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType()) + 2 + 8;
  ScaleQuantTiling tiling;
  tiling.set_columns(x.GetDim(x.GetDimNum() - 1));
  tiling.set_rows(x.GetShapeSize() / std::max<int64_t>(tiling.get_columns(), 1));
  tiling.set_tile(Ops::Base::FloorAlign<int64_t>(memory / bytes_per_column, 32));
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  context->SetBlockDim(std::clamp<int64_t>(tiling.get_rows(), 1, chip.GetCoreNumAiv()));
  context->SetTilingKey(context->GetInputShape(1)->GetStorageShape().GetShapeSize() == 1 ? 1 : 0);
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class ScaleQuant : public OpDef {
 public:
  explicit ScaleQuant(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
    Input("scale").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_INT8, ge::DT_INT8});
    AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
  }
};
OP_ADD(ScaleQuant);

}  // namespace ops
