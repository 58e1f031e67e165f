// A CUDA kernel as a plug-in. Guard pages do not reach a device, so each output has guard bytes there.
//
//   nvcc -std=c++20 -shared -Xcompiler -fPIC -I include examples/cuda/quantize_rows.cu -o libquantize_rows.so
//   quantfuzz check --kernel libquantize_rows.so --max-calls 200
#include <cuda_runtime.h>
#include <quantfuzz/plugin2.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>

namespace {

constexpr int kThreads = 256;

__global__ void quantize_rows(const float* x, std::int8_t* y, float* scales, std::int64_t width) {
  __shared__ float maxima[kThreads];
  const std::int64_t first = blockIdx.x * width;
  float amax = 0;
  for (std::int64_t i = threadIdx.x; i < width; i += kThreads) amax = fmaxf(amax, fabsf(x[first + i]));
  maxima[threadIdx.x] = amax;
  for (int half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) maxima[threadIdx.x] = fmaxf(maxima[threadIdx.x], maxima[threadIdx.x + half]);
  }
  __syncthreads();
  const float scale = maxima[0] / 127;
  for (std::int64_t i = threadIdx.x; i < width; i += kThreads)
    y[first + i] = static_cast<std::int8_t>(max(-128, min(127, __float2int_rn(x[first + i] / scale))));
  if (threadIdx.x == 0) scales[blockIdx.x] = scale;
}

// A tensor's copy on the device, between guard bytes. An output is copied in too, since what quantfuzz filled
// it with shows an element that is never written. CUDA keeps the last error, so the caller checks it once.
class Guarded {
 public:
  explicit Guarded(const qf2_tensor* tensor) : tensor_(*tensor) {
    cudaMalloc(&memory_, tensor_.bytes + 2 * kGuardBytes);
    cudaMemset(memory_, kGuard, tensor_.bytes + 2 * kGuardBytes);
    cudaMemcpy(data<char>(), tensor_.data, tensor_.bytes, cudaMemcpyHostToDevice);
  }
  ~Guarded() { cudaFree(memory_); }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;

  template <class Element>
  Element* data() const {
    return reinterpret_cast<Element*>(memory_ + kGuardBytes);
  }

  // Returns whether the guard bytes are unchanged.
  bool copy_out() const {
    std::array<char, 2 * kGuardBytes> guards{};
    cudaMemcpy(tensor_.data, data<char>(), tensor_.bytes, cudaMemcpyDeviceToHost);
    cudaMemcpy(guards.data(), memory_, kGuardBytes, cudaMemcpyDeviceToHost);
    cudaMemcpy(&guards[kGuardBytes], data<char>() + tensor_.bytes, kGuardBytes, cudaMemcpyDeviceToHost);
    return std::all_of(guards.begin(), guards.end(), [](char byte) { return byte == kGuard; });
  }

 private:
  static constexpr std::int64_t kGuardBytes = 4096;
  static constexpr char kGuard = 0x7B;  // A huge float, so a read past an input changes the scale.

  const qf2_tensor& tensor_;
  char* memory_ = nullptr;
};

int run(const qf2_call* call) {
  if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    std::snprintf(call->details->message, QF_MESSAGE_SIZE, "there is no CUDA device");
    return QF_UNSUPPORTED;
  }
  const qf2_tensor* input = qf2_input(call, "x");
  if (input->count == 0) return QF_OK;
  const std::int64_t width = input->shape[input->rank - 1];
  const Guarded x(input);
  const Guarded y(qf2_output(call, "y"));
  const Guarded scales(qf2_output(call, "scale"));
  quantize_rows<<<input->count / width, kThreads>>>(x.data<float>(), y.data<std::int8_t>(),
                                                    scales.data<float>(), width);
  const bool in_bounds = y.copy_out() && scales.copy_out();
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
    call->details->needs_restart = 1;
    return QF2_FAULT(call, "cuda_error", cudaGetErrorString(error));
  }
  return in_bounds ? QF_OK : QF2_FAULT(call, "out_of_bounds_write", "a guard byte on the device was written");
}

}  // namespace

QF2_PLUGIN({.op = "per_token_quant",
            .run = run,
            .name = "quantize_rows",
            .supports = "x=float32 y_dtype=int8 saturate=true",
            .recipe = R"({"base": "ieee", "amax_nan": "ignore"})"})
