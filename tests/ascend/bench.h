// Runs a few lines of Ascend C as a launch with one input and one output.
#pragma once

#include <gmock/gmock.h>

#include <array>
#include <functional>
#include <numeric>
#include <vector>

#include "ascendc/api/kernel_operator.h"
#include "quantfuzz/ascend.h"

namespace quantfuzz::ascend::test {

using namespace AscendC;
using ::testing::ElementsAre;

template <class T>
LocalTensor<T> local(uint32_t count) {
  TBuf<> buffer;
  GetTPipePtr()->InitBuffer(buffer, count * sizeof(T));
  return buffer.Get<T>();
}

// A tensor of 256 elements: these values, and then `rest`.
template <class T>
LocalTensor<T> filled(const std::vector<T>& values, T rest = 0) {
  const LocalTensor<T> tensor = local<T>(256);
  for (uint32_t i = 0; i < 256; ++i) tensor.SetValue(i, i < values.size() ? values[i] : rest);
  PipeBarrier<PIPE_ALL>();
  return tensor;
}

// 0, 1, 2... 255.
template <class T>
LocalTensor<T> counting() {
  std::vector<T> values(256);
  std::iota(values.begin(), values.end(), 0);
  return filled(values);
}

template <class T>
std::vector<double> values_at(const LocalTensor<T>& tensor, const std::vector<uint32_t>& indexes) {
  PipeBarrier<PIPE_ALL>();
  std::vector<double> values;
  values.reserve(indexes.size());
  for (const uint32_t index : indexes) values.push_back(static_cast<double>(tensor.GetValue(index)));
  return values;
}

class Bench : public ::testing::Test {
 protected:
  static constexpr int64_t kCount = 64;

  Bench() {
    std::iota(input_.begin(), input_.end(), 0.0F);
    x.SetGlobalBuffer(input_.data());
    y.SetGlobalBuffer(output.data());
  }

  int run(const std::function<void()>& kernel, const Options& options = {}) {
    const qf2_tensor in = {sizeof in, "x",     input_.data(), QF_FLOAT32, 1,
                           &kCount,   nullptr, kCount,        4 * kCount};
    const qf2_tensor out = {sizeof out, "y",     output.data(), QF_FLOAT32, 1,
                            &kCount,    nullptr, kCount,        4 * kCount};
    const qf2_tensor *inputs[] = {&in, nullptr}, *outputs[] = {&out, nullptr};
    details = {sizeof details};
    const qf2_call call = {sizeof call, "quantize", inputs, outputs, nullptr, &details};
    return launch(&call, options, [&] {
      const TPipe pipe;
      kernel();
    });
  }

  void passes(const std::function<void()>& kernel, const Options& options = {}) {
    EXPECT_EQ(run(kernel, options), QF_OK) << details.fault_kind << ": " << details.message;
  }

  GlobalTensor<float> x, y;  // x holds 0, 1, 2...
  std::array<float, kCount> output{};
  qf2_details details{};

 private:
  std::array<float, kCount> input_{};
};

}  // namespace quantfuzz::ascend::test
