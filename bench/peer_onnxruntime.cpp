// ONNX Runtime's QuantizeLinear and DequantizeLinear, as models of one node with bound inputs and outputs.
// ONNX Runtime is optional, and clang-tidy also parses this file where it is not installed.
#if __has_include(<onnxruntime_cxx_api.h>)
#include <onnxruntime_cxx_api.h>

#include <cstring>
#include <memory>
#include <stdexcept>

#include "bench/baselines.h"

namespace quantfuzz::bench {
namespace {

ONNXTensorElementDataType onnx_type(DType dtype) {
  switch (dtype) {
    case DType::float32: return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
    case DType::float16: return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16;
    case DType::int8: return ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8;
    case DType::int4: return ONNX_TENSOR_ELEMENT_DATA_TYPE_INT4;
    case DType::float8_e4m3fn: return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E4M3FN;
    default: throw std::runtime_error("no workload gives this dtype to ONNX Runtime");
  }
}

Ort::ValueInfo describe(const char* name, const Tensor& tensor) {
  const Ort::TensorTypeAndShapeInfo info(onnx_type(tensor.dtype), tensor.shape);
  return Ort::ValueInfo(name, Ort::TypeInfo::CreateTensorInfo(info.GetConst()).GetConst());
}

Ort::Value wrap(const Tensor& tensor) {
  const Ort::MemoryInfo cpu = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  return Ort::Value::CreateTensor(cpu, tensor.bytes.get(), tensor.size_in_bytes(), tensor.shape.data(),
                                  tensor.shape.size(), onnx_type(tensor.dtype));
}

// ONNX subtracts the zero point when it dequantizes.
Tensor make_zero_point(const Workload& workload) {
  const Work& work = workload.work;
  const bool widens = work.op == Operator::antiquant;
  const int value = widens ? -work.offset : work.offset;
  Tensor zero_point(widens ? work.x : work.y, workload.scale.shape);
  std::memset(zero_point.bytes.get(), zero_point.dtype == DType::int4 ? (value & 15) * 0x11 : value,
              zero_point.size_in_bytes());
  return zero_point;
}

Ort::Session make_session(const Workload& workload, const Tensor& zero_point) {
  static const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  const std::int64_t axis = workload.axis();
  std::vector<Ort::OpAttr> attributes;
  attributes.emplace_back("axis", &axis, 1, ORT_OP_ATTR_INT);
  if (workload.work.granularity == Granularity::column_group) {
    attributes.emplace_back("block_size", &kColumnGroupSize, 1, ORT_OP_ATTR_INT);
  }
  std::vector<Ort::ValueInfo> inputs;
  inputs.push_back(describe("x", workload.x));
  inputs.push_back(describe("scale", workload.scale));
  inputs.push_back(describe("zero_point", zero_point));
  std::vector<Ort::ValueInfo> outputs;
  outputs.push_back(describe("y", workload.y));

  Ort::Graph graph;
  graph.SetInputs(inputs);
  graph.SetOutputs(outputs);
  Ort::Node node(workload.work.op == Operator::antiquant ? "DequantizeLinear" : "QuantizeLinear", "", "node",
                 {"x", "scale", "zero_point"}, {"y"}, attributes);
  graph.AddNode(node);
  Ort::Model model(std::vector<Ort::Model::DomainOpsetPair>{{"", 21}});
  model.AddGraph(graph);

  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  options.SetInterOpNumThreads(1);
  return {environment, model, options};
}

struct BoundSession {
  explicit BoundSession(const Workload& workload)
      : zero_point(make_zero_point(workload)), session(make_session(workload, zero_point)), binding(session) {
    binding.BindInput("x", wrap(workload.x));
    binding.BindInput("scale", wrap(workload.scale));
    binding.BindInput("zero_point", wrap(zero_point));
    binding.BindOutput("y", wrap(workload.y));
  }

  Tensor zero_point;
  Ort::Session session;
  Ort::IoBinding binding;
  Ort::RunOptions options;
};

}  // namespace

Call prepare_onnxruntime(const Workload& workload) {
  return [bound = std::make_shared<BoundSession>(workload)] {
    bound->session.Run(bound->options, bound->binding);
  };
}

}  // namespace quantfuzz::bench
#endif
