// Stand-ins for the tiling context, and for the registration of an operator's tiling function.
#pragma once

#include <cstring>
#include <memory>

#include "graph.h"
#include "platform.h"

namespace gert {

struct TilingData {
  static constexpr size_t kCapacity = 1 << 16;

  void* GetData() { return bytes.data(); }
  [[nodiscard]] size_t GetCapacity() const { return kCapacity; }
  [[nodiscard]] size_t GetDataSize() const { return size; }
  void SetDataSize(size_t used) { size = used; }
  template <class T>
  ge::graphStatus Append(const T& value) {
    if (size + sizeof value > kCapacity) return ge::GRAPH_FAILED;
    std::memcpy(bytes.data() + size, &value, sizeof value);
    size += sizeof value;
    return ge::GRAPH_SUCCESS;
  }

  std::vector<uint8_t> bytes = std::vector<uint8_t>(kCapacity);
  size_t size = 0;
};

struct TilingContext {
  [[nodiscard]] const char* GetNodeName() const { return op; }
  [[nodiscard]] const char* GetNodeType() const { return op; }
  [[nodiscard]] const TilingContext* GetComputeNodeInfo() const { return this; }
  [[nodiscard]] size_t GetInputsNum() const { return inputs.size(); }
  [[nodiscard]] size_t GetOutputsNum() const { return outputs.size(); }
  [[nodiscard]] size_t GetComputeNodeInputNum() const { return inputs.size(); }
  [[nodiscard]] size_t GetComputeNodeOutputNum() const { return outputs.size(); }
  [[nodiscard]] const Tensor* GetInputTensor(size_t index) const { return find(inputs, index); }
  [[nodiscard]] const Tensor* GetInputShape(size_t index) const { return find(inputs, index); }
  [[nodiscard]] const Tensor* GetInputDesc(size_t index) const { return find(inputs, index); }
  [[nodiscard]] const Tensor* GetRequiredInputTensor(size_t index) const { return find(inputs, index); }
  [[nodiscard]] const Tensor* GetRequiredInputShape(size_t index) const { return find(inputs, index); }
  [[nodiscard]] const Tensor* GetRequiredInputDesc(size_t index) const { return find(inputs, index); }
  [[nodiscard]] const Tensor* GetOptionalInputTensor(size_t index) const { return find(inputs, index); }
  [[nodiscard]] const Tensor* GetOptionalInputShape(size_t index) const { return find(inputs, index); }
  [[nodiscard]] const Tensor* GetOptionalInputDesc(size_t index) const { return find(inputs, index); }
  // An input that is a list has one tensor here.
  [[nodiscard]] const Tensor* GetDynamicInputTensor(size_t index, size_t item) const {
    return item == 0 ? find(inputs, index) : nullptr;
  }
  [[nodiscard]] const Tensor* GetDynamicInputShape(size_t index, size_t item) const {
    return GetDynamicInputTensor(index, item);
  }
  [[nodiscard]] const Tensor* GetDynamicInputDesc(size_t index, size_t item) const {
    return GetDynamicInputTensor(index, item);
  }
  [[nodiscard]] const Tensor* GetOutputShape(size_t index) const { return find(outputs, index); }
  [[nodiscard]] const Tensor* GetOutputDesc(size_t index) const { return find(outputs, index); }
  [[nodiscard]] const RuntimeAttrs* GetAttrs() const { return &attributes; }
  [[nodiscard]] fe::PlatFormInfos* GetPlatformInfo() const { return &platform; }
  [[nodiscard]] const void* GetCompileInfo() const { return compile_info.get(); }
  template <class T>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(compile_info.get());
  }
  template <class T>
  T* GetCompiledInfo() {
    return static_cast<T*>(compile_info.get());
  }

  TilingData* GetRawTilingData() { return &data; }
  template <class T>
  T* GetTilingData() {
    static_assert(sizeof(T) <= TilingData::kCapacity);
    data.size = sizeof(T);
    return static_cast<T*>(data.GetData());
  }
  size_t* GetWorkspaceSizes(size_t count) { return count <= std::size(workspaces) ? workspaces : nullptr; }
  [[nodiscard]] size_t GetWorkspaceNum() const { return std::size(workspaces); }
  ge::graphStatus SetTilingKey(uint64_t value) { return key = value, ge::GRAPH_SUCCESS; }
  [[nodiscard]] uint64_t GetTilingKey() const { return key; }
  ge::graphStatus SetBlockDim(uint32_t value) { return cores = value, ge::GRAPH_SUCCESS; }
  [[nodiscard]] uint32_t GetBlockDim() const { return cores; }
  // The model's cores always start together, and keep all of their local memory.
  ge::graphStatus SetScheduleMode(uint32_t) { return ge::GRAPH_SUCCESS; }
  ge::graphStatus SetLocalMemorySize(uint32_t) { return ge::GRAPH_SUCCESS; }

  static const Tensor* find(const std::vector<Tensor>& tensors, size_t index) {
    return index < tensors.size() && tensors[index].dtype != ge::DT_UNDEFINED ? &tensors[index] : nullptr;
  }

  const char* op = "";
  mutable fe::PlatFormInfos platform{};
  std::vector<Tensor> inputs, outputs;
  RuntimeAttrs attributes;
  std::shared_ptr<void> compile_info;
  TilingData data;
  size_t workspaces[16] = {};
  uint64_t key = 0;
  uint32_t cores = 0;
};
// A type of its own, because host code overloads on it.
struct TilingParseContext : TilingContext {};

}  // namespace gert

namespace quantfuzz::ascend::host {

struct Registration {
  Registration& Tiling(ge::graphStatus (*function)(gert::TilingContext*), size_t = 0) {
    tiling = function;
    return *this;
  }
  template <class CompileInfo>
  Registration& TilingParse(ge::graphStatus (*function)(gert::TilingParseContext*)) {
    parse = function;
    make_compile_info = []() -> std::shared_ptr<void> { return std::make_shared<CompileInfo>(); };
    return *this;
  }
  Registration& TilingInputsDataDependency(std::initializer_list<int32_t>) { return *this; }
  Registration& GenSimplifiedKey(ge::graphStatus (*)(gert::TilingContext*, ge::char_t*)) { return *this; }
  Registration& InputsDataDependency(std::initializer_list<int32_t>) { return *this; }

  const char* op;
  ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
  ge::graphStatus (*parse)(gert::TilingParseContext*) = nullptr;
  std::shared_ptr<void> (*make_compile_info)() = nullptr;
};

Registration& register_tiling(const char* op);
void note_error(const char* file, int line);
// After SetDataPtr, each field of a tiling struct that is set goes straight into the buffer.
void mirror(const void* fields, size_t bytes, void* buffer);
void note_set(const void* field, size_t bytes);
// Keeps the arguments for Tiling::template_arguments. The key has them as decimal pairs after a leading 1.
uint64_t template_key(std::vector<uint64_t> arguments);

template <class... Arguments>
uint64_t template_key_of(Arguments... arguments) {
  return template_key({static_cast<uint64_t>(arguments)...});
}

}  // namespace quantfuzz::ascend::host

#define IMPL_OP_OPTILING(Op)                                     \
  [[maybe_unused]] static const auto& quantfuzz_tiling_of_##Op = \
      ::quantfuzz::ascend::host::register_tiling(#Op)
#define GET_TPL_TILING_KEY(...) ::quantfuzz::ascend::host::template_key_of(__VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
