// oneDNN's reorder, which is how it quantizes and dequantizes.
// oneDNN is optional, and clang-tidy also parses this file where it is not installed.
#if __has_include(<dnnl.hpp>)
#include <dlfcn.h>

#include <dnnl.hpp>
#include <stdexcept>

#include "bench/baselines.h"

namespace quantfuzz::bench {
namespace {

using DataType = dnnl::memory::data_type;

DataType onednn_type(DType dtype) {
  switch (dtype) {
    case DType::float32: return DataType::f32;
    case DType::float16: return DataType::f16;
    case DType::int8: return DataType::s8;
    case DType::float8_e4m3fn: return DataType::f8_e4m3;
    default: throw std::runtime_error("no workload gives this dtype to oneDNN");
  }
}

// oneDNN takes its thread count from whichever OpenMP runtime it was linked with.
void use_one_thread() {
  if (void* const symbol = dlsym(RTLD_DEFAULT, "omp_set_num_threads"))
    reinterpret_cast<void (*)(int)>(symbol)(1);
}

// Converts the scales to float32, which oneDNN's fast kernels require.
dnnl::memory widen_scales(const Tensor& scale, const dnnl::engine& engine, dnnl::stream& stream) {
  dnnl::memory given({scale.shape, onednn_type(scale.dtype), dnnl::memory::format_tag::a}, engine,
                     scale.bytes.get());
  dnnl::memory wide({scale.shape, DataType::f32, dnnl::memory::format_tag::a}, engine);
  dnnl::reorder(given, wide).execute(stream, given, wide);
  stream.wait();
  return wide;
}

}  // namespace

Call prepare_onednn(const Workload& workload) {
  use_one_thread();
  const Work& work = workload.work;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  const auto wrap = [&](const Tensor& tensor) {
    return dnnl::memory({tensor.shape, onednn_type(tensor.dtype), dnnl::memory::format_tag::ab}, engine,
                        tensor.bytes.get());
  };
  std::unordered_map<int, dnnl::memory> arguments{{DNNL_ARG_SRC, wrap(workload.x)},
                                                  {DNNL_ARG_DST, wrap(workload.y)}};

  // y = source scale * (x - source zero point) / destination scale + destination zero point.
  dnnl::primitive_attr attributes;
  const int scaled =
      work.op == Operator::quantize && work.scale_op == ScaleOp::divide ? DNNL_ARG_DST : DNNL_ARG_SRC;
  attributes.set_scales_mask(scaled, work.granularity == Granularity::tensor ? 0 : 1 << workload.axis());
  arguments[DNNL_ARG_ATTR_SCALES | scaled] = widen_scales(workload.scale, engine, stream);
  if (work.offset != 0) {
    const bool widens = work.op == Operator::antiquant;
    const int shifted = widens ? DNNL_ARG_SRC : DNNL_ARG_DST;
    const dnnl::memory zero_point({{1}, DataType::s32, dnnl::memory::format_tag::a}, engine);
    *static_cast<std::int32_t*>(zero_point.get_data_handle()) = widens ? -work.offset : work.offset;
    attributes.set_zero_points_mask(shifted, 0);
    arguments[DNNL_ARG_ATTR_ZERO_POINTS | shifted] = zero_point;
  }
  const dnnl::reorder reorder(arguments[DNNL_ARG_SRC], arguments[DNNL_ARG_DST], attributes);
  return [engine, stream, reorder, arguments]() mutable {
    reorder.execute(stream, arguments);
    stream.wait();
  };
}

}  // namespace quantfuzz::bench
#endif
