// The flag-style example, with the wait at the line in QUANTFUZZ_TEST_SKIP_WAIT left out; and a kernel that
// is wrong only just past its tile.
#include <quantfuzz/ascend.h>

#include <cstdlib>

#include "kernel_operator.h"

namespace AscendC {
template <HardEvent kEvent>
void WaitUnlessSkipped(int32_t id, QF_AT) {
  static const char* const kLine = std::getenv("QUANTFUZZ_TEST_SKIP_WAIT");
  if (kLine == nullptr || std::strtol(kLine, nullptr, 10) != at.line) WaitFlag<kEvent>(id, at);
}
}  // namespace AscendC

#define WaitFlag WaitUnlessSkipped
#include "examples/ascend/flags.cpp"  // NOLINT(bugprone-suspicious-include)

// With QUANTFUZZ_TEST_TILE_FAULT set, a row one column wider than the tile overruns a buffer.
static int run_with_tile_fault(const qf_call* call) {
  const ascend::Tensor x = call->x, scale = call->scale, y = call->y;
  return ascend::launch(call, {.cores = 1, .tiling_key = x.shape[1] > kTile ? 21 : 20}, [&] {
    AntiQuant(x, scale, y, x.shape[0], x.shape[1], call->scale->count == 1);
    TPipe pipe;
    if (x.shape[1] == kTile + 1 && std::getenv("QUANTFUZZ_TEST_TILE_FAULT") != nullptr)
      Duplicate(Local<float>(pipe, kTile), 0, x.shape[1]);
  });
}

QF_PLUGIN(
    {.op = "antiquant",
     .run = run_with_tile_fault,
     .name = "tile_fault",
     .supports =
         "x=int8 scale=float32 offset=none y_dtype=float32 axis=0 granularity=tensor device_asserts=false"})
