// Stand-ins for an operator's definition and shape inference, which often share a file with its tiling. Only
// SetTiling has an effect: the launcher knows the shapes and dtypes.
#pragma once

#include "context.h"

namespace gert {

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the toolkit gives these other result types.
struct InferShapeContext : TilingContext {
  [[nodiscard]] const Shape* GetInputShape(size_t) const { return nullptr; }
  [[nodiscard]] const Shape* GetOptionalInputShape(size_t) const { return nullptr; }
  Shape* GetOutputShape(size_t) { return nullptr; }
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)
struct InferDataTypeContext : TilingContext {
  [[nodiscard]] ge::DataType GetInputDataType(size_t) const { return ge::DT_UNDEFINED; }
  [[nodiscard]] ge::DataType GetOptionalInputDataType(size_t) const { return ge::DT_UNDEFINED; }
  ge::graphStatus SetOutputDataType(size_t, ge::DataType) { return ge::GRAPH_SUCCESS; }
};

}  // namespace gert

namespace ops {

enum Option : uint8_t { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };

// One class answers for the operator, its tensors, its attributes and its configurations.
class OpDef {
  const char* name_;

 public:
  explicit OpDef(const char* name = "") : name_(name) {}
  OpDef& SetTiling(ge::graphStatus (*function)(gert::TilingContext*)) {
    quantfuzz::ascend::host::register_tiling(name_).Tiling(function);
    return *this;
  }

  // NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define QF_IGNORED(Name)                  \
  template <class... Arguments>           \
  OpDef& Name(const Arguments&...) {      \
    return *this;                         \
  }                                       \
  template <class T>                      \
  OpDef& Name(std::initializer_list<T>) { \
    return *this;                         \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  // clang-format off
  QF_IGNORED(Input) QF_IGNORED(Output) QF_IGNORED(ParamType) QF_IGNORED(DataType) QF_IGNORED(DataTypeList)
  QF_IGNORED(Format) QF_IGNORED(FormatList) QF_IGNORED(UnknownShapeFormat) QF_IGNORED(AutoContiguous)
  QF_IGNORED(IgnoreContiguous) QF_IGNORED(ValueDepend) QF_IGNORED(InitValue) QF_IGNORED(Follow)
  QF_IGNORED(Attr) QF_IGNORED(AttrType) QF_IGNORED(Bool) QF_IGNORED(Int) QF_IGNORED(Float) QF_IGNORED(String)
  QF_IGNORED(ListInt) QF_IGNORED(ListFloat) QF_IGNORED(SetInferShape) QF_IGNORED(SetInferDataType)
  QF_IGNORED(AICore) QF_IGNORED(AddConfig) QF_IGNORED(ExtendCfgInfo) QF_IGNORED(DynamicCompileStaticFlag)
  QF_IGNORED(DynamicFormatFlag) QF_IGNORED(DynamicRankSupportFlag) QF_IGNORED(DynamicShapeSupportFlag)
  QF_IGNORED(NeedCheckSupportFlag) QF_IGNORED(PrecisionReduceFlag)
  // clang-format on
#undef QF_IGNORED
};
using OpAICoreConfig = OpDef;

}  // namespace ops

#define OP_ADD(Op, ...) [[maybe_unused]] static const Op quantfuzz_definition_of_##Op(#Op)

// The graph engine's form of a definition, as in REG_OP(Op).INPUT(...).OP_END_FACTORY_REG(Op).
#define REG_OP(Op) [[maybe_unused]] static const auto quantfuzz_prototype_of_##Op = ::ops::OpDef()
#define INPUT(...) Input()
#define OPTIONAL_INPUT(...) Input()
#define DYNAMIC_INPUT(...) Input()
#define OUTPUT(...) Output()
#define DYNAMIC_OUTPUT(...) Output()
#define ATTR(...) Attr()
#define REQUIRED_ATTR(...) Attr()
#define OP_END_FACTORY_REG(Op) AICore();
