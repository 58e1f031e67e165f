/* The plug-in ABI: how a kernel in a shared library offers itself to quantfuzz. C99 or C++.
 *
 * Numbers never change, and structs only grow at the end, each time under a new QF_ABI_VERSION. So a plug-in
 * built against one release loads in every later one. */
#ifndef QUANTFUZZ_PLUGIN_H
#define QUANTFUZZ_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define QF_ABI_VERSION 1
#define QF_MESSAGE_SIZE 1024

enum qf_dtype {
  QF_FLOAT32 = 0,
  QF_FLOAT16 = 1,
  QF_BFLOAT16 = 2,
  QF_INT8 = 3,
  QF_UINT8 = 4,
  QF_INT4 = 5, /* Two to a byte, the even element in the low nibble unless the recipe says otherwise. */
  QF_INT32 = 6,
  QF_INT64 = 7,
  QF_FLOAT8_E4M3FN = 8,
  QF_FLOAT8_E5M2 = 9,
  QF_HIFLOAT8 = 10
};

enum qf_round_mode { QF_ROUND = 0, QF_FLOOR = 1, QF_CEIL = 2, QF_TRUNC = 3, QF_HYBRID = 4 };

enum qf_scale_op { QF_DIVIDE = 0, QF_MULTIPLY = 1 };

/* What a kernel returns. A positive status refuses the call, and must leave the outputs untouched. */
enum qf_status {
  QF_FAILED = -2,      /* The kernel broke down: a finding. */
  QF_UNSUPPORTED = -1, /* Skip this case. */
  QF_OK = 0,
  QF_INVALID_ARGUMENT = 1,
  QF_NO_GROUPS = 2,
  QF_GROUP_INDEX_NEGATIVE = 3,
  QF_GROUP_INDEX_EXCEEDS_ROWS = 4,
  QF_GROUP_INDEX_DECREASING = 5,
  QF_GROUP_INDEX_LAST_MISMATCH = 6,
  QF_GROUP_SIZE_NOT_MULTIPLE_OF_32 = 7,
  QF_NARROW_INT4 = 8,
  QF_NARROW_ODD_ROWS = 9
};

enum qf_validation {
  QF_VALIDATES_NONE = 0,    /* It is never sent invalid input. */
  QF_VALIDATES_REFUSES = 1, /* It refuses invalid input: any positive status, a trap or abort(). */
  QF_VALIDATES_REASONS = 2  /* It returns the very status that the operator's contract gives. */
};

/* Contiguous and row-major. The memory of an input is read-only. */
typedef struct qf_tensor {
  void* data;
  const int64_t* shape;
  int64_t count; /* The product of the shape. */
  int32_t rank;
  int32_t dtype; /* enum qf_dtype */
} qf_tensor;

/* One call. A tensor that the call lacks is NULL; an attribute that the operator lacks has its default. */
typedef struct qf_call {
  const char* op;
  const qf_tensor* x;
  const qf_tensor* scale;
  const qf_tensor* offset;
  const qf_tensor* group_index;
  const qf_tensor* y;       /* Output. Its dtype is the attribute y_dtype. */
  const qf_tensor* y_scale; /* Output of per_token_quant. */

  int64_t axis; /* May be negative. */
  int64_t group_size;
  int32_t scale_op;   /* enum qf_scale_op */
  int32_t round_mode; /* enum qf_round_mode */
  int32_t sqrt_mode;
  int32_t saturate;
  int32_t device_asserts;

  /* Hints that a kernel may ignore. Neither may change a value. */
  int32_t cores;        /* How many ways to split the work; at least 1. */
  int64_t tile_columns; /* Width of a column tile; 0 for the kernel's own. */

  /* Optional answers. */
  int64_t* trap_position; /* The first entry of group_index that breaks the rule; judged if it is set. */
  char* message;          /* QF_MESSAGE_SIZE bytes for the cause of a refusal or a failure. */
} qf_call;

/* Only `op` and `run` are required: zero is the default of every other field. */
typedef struct qf_kernel {
  const char* op;                  /* The name of an operator, as `quantfuzz list` gives it. */
  int (*run)(const qf_call* call); /* Returns enum qf_status. */
  const char* name;                /* Shown in reports. */
  const char* supports;            /* As `--only`, e.g. "x=float32,float16 y_dtype=int8 offset=none". */
  const char* recipe;              /* A preset's name, or the JSON text of a recipe. Default "ascend". */
  int32_t validation;              /* enum qf_validation */
  uint32_t overread_bytes;         /* How far past the end of an input it may read. */
  uint32_t alignment;              /* Of every data pointer: a power of two. Default: one element. */
} qf_kernel;

typedef struct qf_plugin {
  uint32_t abi_version;
  uint32_t kernel_count;
  const qf_kernel* kernels;
} qf_plugin;

/* The one symbol that a plug-in exports. QF_PLUGIN defines it. */
__attribute__((visibility("default"))) const qf_plugin* quantfuzz_plugin(void);

/* Use once, at file scope, with one initializer for each kernel: QF_PLUGIN({.op = "quantize", .run = f})
 * C++ wants the fields in the order of qf_kernel. The pragmas keep -Wextra quiet about those left out. */
/* clang-format off */
#define QF_PLUGIN(...)                                                                                    \
  _Pragma("GCC diagnostic push")                                                                          \
  _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"")                                      \
  const qf_plugin* quantfuzz_plugin(void) {                                                               \
    static const qf_kernel qf_kernels[] = {__VA_ARGS__};                                                  \
    static const qf_plugin qf_all = {QF_ABI_VERSION, sizeof qf_kernels / sizeof *qf_kernels, qf_kernels}; \
    return &qf_all;                                                                                       \
  }                                                                                                       \
  _Pragma("GCC diagnostic pop")
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif /* QUANTFUZZ_PLUGIN_H */
