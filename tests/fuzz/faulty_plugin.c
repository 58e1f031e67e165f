/* A small quantizer for four pairs of dtypes. It is correct except for the bugs that the environment variable
 * FAULTS lists. */
#include <math.h>
#include <quantfuzz/plugin.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int has(const char* fault) {
  const char* faults = getenv("FAULTS");
  return faults != NULL && strstr(faults, fault) != NULL;
}

static float load(const qf_tensor* tensor, int64_t i) {
  if (tensor->dtype == QF_FLOAT32) return ((const float*)tensor->data)[i];
  const uint32_t bits = (uint32_t)((const uint16_t*)tensor->data)[i] << 16;
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static void misbehave(int64_t count) {
  static volatile int sink;
  if (has("abort") && count == 7) abort();
  static int calls;
  if (has("lazy") && calls++ == 0) usleep(150000);
  while (has("hang") && count == 5) sink = 1;
  /* Only a sanitizer detects the "heap" and "overflow" bugs: they change no result and cause no crash. */
  if (has("heap") && count == 6) {
    const volatile char* scratch = calloc(count, 1);
    sink = (unsigned char)scratch[count];
    free((void*)scratch);
  }
  if (has("overflow") && count == 3) {
    sink = INT32_MAX;
    sink = sink + 1;
  }
}

static int run(const qf_call* call) {
  static int64_t previous_count;
  const int stale = has("stale") && previous_count == 9 && call->x->count != 9;
  previous_count = call->x->count;
  misbehave(call->x->count);
  if (has("crowded") && call->x->count % 2 == 1) abort();

  const int ties_away = has("ties");
  const int wraps = has("wraps");
  const float lowest = call->y->dtype == QF_INT8 ? -128.0F : 0.0F;
  for (int64_t i = 0; i < call->x->count; ++i) {
    const float product = load(call->x, i) * load(call->scale, 0);
    const float value = isnan(product) ? 0.0F : fminf(fmaxf(product, -1000.0F), 1000.0F);
    float code = ties_away ? roundf(value) : nearbyintf(value);
    if (!wraps || code < 1000.0F) code = fminf(fmaxf(code, lowest), lowest + 255.0F);
    ((uint8_t*)call->y->data)[i] = (uint8_t)((int)code + stale);
  }
  return QF_OK;
}

QF_PLUGIN({.op = "quantize",
           .run = run,
           .supports = "x=float32,bfloat16 scale=float32 offset=none y_dtype=int8,uint8 granularity=tensor "
                       "scale_op=multiply sqrt_mode=false round_mode=round"})
