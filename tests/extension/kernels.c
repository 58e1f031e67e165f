/* Kernels for the operators of contract3.cpp. A kernel named after an output has a bug in that output. */
#include <math.h>
#include <quantfuzz/plugin2.h>

enum fault { NO_FAULT, SCALE_MISSES_LAST, OFFSET_OF_FIRST_TILE, Y_TIES_AWAY };
enum { INT7 = QF_NF4 + 3 };

/* Minimum and maximum as the contract defines them: NaN propagates, and a zero result is +0. */
static float lesser(float a, float b) { return isnan(a) || isnan(b) ? NAN : fminf(a, b) + 0.0F; }
static float greater(float a, float b) { return isnan(a) || isnan(b) ? NAN : fmaxf(a, b) + 0.0F; }

static int32_t clamped(float whole, float lowest, float highest) {
  return isnan(whole) ? 0 : (int32_t)fminf(fmaxf(whole, lowest), highest);
}

static int tile_quant(const qf2_call* call, enum fault fault) {
  const qf2_tensor* in = qf2_input(call, "x");
  const qf2_tensor* out = qf2_output(call, "y");
  float* scale = qf2_output(call, "scale")->data;
  float* offset = qf2_output(call, "offset")->data;
  const int64_t axis = (qf2_attribute(call, "axis", -1) + in->rank) % in->rank;
  const int64_t size = qf2_attribute(call, "group_size", 0);
  const int64_t length = in->shape[axis];
  const int64_t stride = in->strides[axis];
  const int64_t tiles = length / size + (length % size != 0);
  const float lowest = out->dtype == QF_INT8 ? -128.0F : 0.0F;
  for (int64_t t = 0; t < qf2_output(call, "scale")->count; ++t) {
    const int64_t begin = t / stride % tiles * size;
    const int64_t count = length - begin < size ? length - begin : size;
    const int64_t first = (t / stride / tiles * length + begin) * stride + t % stride;
    const float* x = (const float*)in->data + first;
    float lo = x[0];
    float hi = x[0];
    for (int64_t i = 0; i < count; ++i) {
      lo = lesser(lo, x[i * stride]);
      if (fault != SCALE_MISSES_LAST || i < 4 || i + 1 < count) hi = greater(hi, x[i * stride]);
    }
    scale[t] = (hi - lo) / 255.0F;
    if (scale[t] == 0) scale[t] = 1;
    offset[t] = fault == OFFSET_OF_FIRST_TILE && t > 0 ? offset[0] : lowest - lo / scale[t];
    for (int64_t i = 0; i < count; ++i) {
      const float value = x[i * stride] / scale[t] + offset[t];
      ((uint8_t*)out->data)[first + i * stride] =
          (uint8_t)clamped(fault == Y_TIES_AWAY ? roundf(value) : nearbyintf(value), lowest, lowest + 255);
    }
  }
  return QF_OK;
}

static int correct(const qf2_call* call) { return tile_quant(call, NO_FAULT); }
static int wrong_scale(const qf2_call* call) { return tile_quant(call, SCALE_MISSES_LAST); }
static int wrong_offset(const qf2_call* call) { return tile_quant(call, OFFSET_OF_FIRST_TILE); }
static int wrong_y(const qf2_call* call) { return tile_quant(call, Y_TIES_AWAY); }

static int percent_quant(const qf2_call* call, float (*to_whole)(float), int64_t columns_smoothed) {
  const qf2_tensor* in = qf2_input(call, "x");
  const float* smooth = qf2_input(call, "smooth")->data;
  float* scale = qf2_output(call, "scale")->data;
  int8_t* y = qf2_output(call, "y")->data;
  const int64_t length = in->shape[in->rank - 1];
  for (int64_t row = 0; row < qf2_output(call, "scale")->count; ++row) {
    const float* x = (const float*)in->data + row * length;
    float amax = 0;
    for (int64_t i = 0; i < length; ++i) amax = greater(amax, fabsf(x[i] * smooth[i % columns_smoothed]));
    scale[row] = amax / 100.0F;
    for (int64_t i = 0; i < length; ++i) {
      const float value = x[i] * smooth[i % columns_smoothed] / scale[row];
      y[row * length + i] = (int8_t)clamped(to_whole(value), INT8_MIN, INT8_MAX);
    }
  }
  return QF_OK;
}

static int smoothed(const qf2_call* call) { return percent_quant(call, nearbyintf, INT64_MAX); }
static int smoothed_ties_away(const qf2_call* call) { return percent_quant(call, roundf, INT64_MAX); }
static int smoothed_wraps(const qf2_call* call) { return percent_quant(call, nearbyintf, 16); }

static int shifted_quant(const qf2_call* call) {
  const qf2_tensor* x = qf2_input(call, "x");
  const float scale = *(const float*)qf2_input(call, "scale")->data;
  const float offset = *(const float*)qf2_input(call, "offset")->data;
  int8_t* y = qf2_output(call, "y")->data;
  for (int64_t i = 0; i < x->count; ++i)
    y[i] = (int8_t)clamped(roundf((((const float*)x->data)[i] + offset) * scale), INT8_MIN, INT8_MAX);
  return QF_OK;
}

static int quantize_to_int7(const qf2_call* call) {
  const qf2_tensor* x = qf2_input(call, "x");
  const float scale = *(const float*)qf2_input(call, "scale")->data;
  uint8_t* y = qf2_output(call, "y")->data;
  if (qf2_output(call, "y")->dtype != INT7) return QF_FAILED;
  for (int64_t i = 0; i < x->count; ++i)
    y[i] = (int)clamped(nearbyintf(((const float*)x->data)[i] / scale), -64, 63) & 0x7F;
  return QF_OK;
}

/* The default recipe flushes subnormals in a division, and C does not. */
#define IEEE "{\"format\": 1, \"flush\": \"none\"}"

QF2_PLUGIN({.op = "tile_quant", .run = correct, .name = "correct", .recipe = IEEE},
           {.op = "tile_quant", .run = wrong_scale, .name = "scale", .recipe = IEEE},
           {.op = "tile_quant", .run = wrong_offset, .name = "offset", .recipe = IEEE},
           {.op = "tile_quant", .run = wrong_y, .name = "y", .recipe = IEEE},
           {.op = "manual_example", .run = smoothed, .name = "smoothed", .recipe = IEEE},
           {.op = "manual_example", .run = smoothed_ties_away, .name = "ties-away", .recipe = IEEE},
           {.op = "manual_example", .run = smoothed_wraps, .name = "wraps", .recipe = IEEE},
           {.op = "shifted_quant", .run = shifted_quant, .name = "shifted"},
           {.op = "quantize",
            .run = quantize_to_int7,
            .name = "int7",
            .recipe = IEEE,
            .supports = "x=float32 scale=float32 offset=none y_dtype=int7 granularity=tensor block=none "
                        "scale_op=divide sqrt_mode=false round_mode=round"})
