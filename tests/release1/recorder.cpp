// An ABI 1 plug-in for all five operators that takes every case, valid or not, and answers as the ports do.
//   RELEASE1_LOG=FILE  appends a line for each call, with all that a kernel can see of it.
//   RELEASE1_FAULT=1   plants the fault that the stored campaign found.
#include <quantfuzz/plugin.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "ports.h"

static_assert(QF_ABI_VERSION == 1, "the frozen header must come first on the include path");

namespace {

std::size_t byte_size(const qf_tensor& tensor) {
  constexpr std::int64_t kBits[] = {32, 16, 16, 8, 8, 4, 32, 64, 8, 8, 8};
  // This plug-in cannot know the size of a dtype added after release 1. The log still shows its number.
  if (tensor.dtype < 0 || tensor.dtype > QF_HIFLOAT8) return 0;
  return (tensor.count * kBits[tensor.dtype] + 7) / 8;
}

// Each step is a bijection of the state, so a change to any one word changes the result.
std::uint64_t hash_bytes(const qf_tensor& tensor) {
  const auto* bytes = static_cast<const unsigned char*>(tensor.data);
  const std::size_t size = byte_size(tensor);
  std::uint64_t state = size;
  const auto mix = [&](std::size_t first, std::size_t length) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + first, length);
    state = (state ^ word) * 0x9E3779B97F4A7C15;
    state ^= state >> 32;
  };
  for (std::size_t first = 0; first + 8 <= size; first += 8) mix(first, 8);
  if (size % 8 != 0) mix(size - size % 8, size % 8);
  return state;
}

// Logs NAME=DTYPE[SHAPE]COUNT@ADDRESS#BYTES. An output's bytes are those that the harness pre-filled it with.
void log_tensor(std::FILE* log, const char* name, const qf_tensor* tensor) {
  if (tensor == nullptr) return;
  std::fprintf(log, " %s=%d[", name, tensor->dtype);
  for (int i = 0; i < tensor->rank; ++i) std::fprintf(log, "%s%" PRId64, i > 0 ? "," : "", tensor->shape[i]);
  std::fprintf(log, "]%" PRId64 "@%" PRIuPTR "#%016" PRIx64, tensor->count,
               reinterpret_cast<std::uintptr_t>(tensor->data) % 4096, hash_bytes(*tensor));
}

void log_call(std::FILE* log, const qf_call& call, int status) {
  std::fprintf(log,
               " axis=%" PRId64 " group_size=%" PRId64
               " scale_op=%d round_mode=%d sqrt_mode=%d saturate=%d device_asserts=%d cores=%d"
               " tile_columns=%" PRId64 " status=%d\n",
               call.axis, call.group_size, call.scale_op, call.round_mode, call.sqrt_mode, call.saturate,
               call.device_asserts, call.cores, call.tile_columns, status);
  std::fflush(log);  // The worker is killed when it is done, which would lose buffered output.
}

std::FILE* open_log() {
  const char* path = std::getenv("RELEASE1_LOG");
  return path != nullptr ? std::fopen(path, "a") : nullptr;
}

int run(const qf_call* call) {
  static std::FILE* const log = open_log();
  static const bool faulty = std::getenv("RELEASE1_FAULT") != nullptr;
  if (log != nullptr) {
    std::fputs(call->op, log);
    log_tensor(log, "x", call->x);
    log_tensor(log, "scale", call->scale);
    log_tensor(log, "offset", call->offset);
    log_tensor(log, "group_index", call->group_index);
    log_tensor(log, "y", call->y);
    log_tensor(log, "y_scale", call->y_scale);
  }
  const int status = release1_call_port(call);
  if (log != nullptr) log_call(log, *call, status);
  if (!faulty || status != QF_OK || call->x->count == 0) return status;
  if (call->y->dtype == QF_UINT8) *static_cast<unsigned char*>(call->y->data) ^= 0x40;
  return call->x->dtype == QF_HIFLOAT8 ? QF_INVALID_ARGUMENT : QF_OK;
}

}  // namespace

QF_PLUGIN({.op = "group_quant", .run = run, .validation = QF_VALIDATES_REASONS},
          {.op = "quantize", .run = run, .validation = QF_VALIDATES_REASONS},
          {.op = "ascend_quant", .run = run, .validation = QF_VALIDATES_REASONS},
          {.op = "per_token_quant", .run = run, .validation = QF_VALIDATES_REASONS},
          {.op = "antiquant", .run = run, .validation = QF_VALIDATES_REASONS})
