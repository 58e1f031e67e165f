/* Plug-in ABI 2: how a kernel in a shared library offers itself to quantfuzz. C99 or C++.
 *
 * Tensors and attributes go by name, and every struct carries its size and grows only at its end. So a
 * plug-in built against one release loads in every later one. The numbers of dtypes, modes and statuses are
 * those of plugin.h. */
#ifndef QUANTFUZZ_PLUGIN2_H
#define QUANTFUZZ_PLUGIN2_H

#include <stddef.h>
#include <stdint.h>

#include "plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

/* These continue enum qf_dtype. In the dense layout, one that is narrower than a byte takes a whole byte,
 * with its code in the low bits and the other bits 0. */
enum qf2_dtype {
  QF_INT2 = 11,
  QF_UINT2 = 12,
  QF_UINT4 = 13,
  QF_INT16 = 14,
  QF_UINT16 = 15,
  QF_FLOAT4_E2M1FN = 16,
  QF_FLOAT6_E2M3FN = 17,
  QF_FLOAT6_E3M2FN = 18,
  QF_FLOAT8_E4M3FNUZ = 19,
  QF_FLOAT8_E5M2FNUZ = 20,
  QF_FLOAT8_E8M0FNU = 21,
  QF_NF4 = 22
};

/* The memory of an input is read-only. A kernel gets only dense, row-major tensors, unless its `supports`
 * asks for strides or another layout. The dtype, shape and count are always the logical ones: one code an
 * element. */
typedef struct qf2_tensor {
  size_t size;
  const char* name;
  void* data;
  int32_t dtype; /* enum qf_dtype or qf2_dtype */
  int32_t rank;
  const int64_t* shape;
  const int64_t* strides; /* In elements. Meaningful if the layout is dense, padded or transposed. */
  int64_t count;          /* The product of the shape. */
  int64_t bytes;          /* That the tensor takes at `data`. */
  /* "dense", or the name that `supports` gave. A scale or an offset inside the "ggml" blocks of the codes
   * has no bytes of its own. */
  const char* layout;
} qf2_tensor;

typedef struct qf2_attr {
  size_t size;
  const char* name;
  int64_t value;       /* A flag is 0 or 1. A word has the number of its enum, such as qf_round_mode. */
  const char* word;    /* The value as `--only` spells it. NULL unless it is a word or a flag. */
  const int64_t* list; /* The items of a list, such as `block`; `value` is then their number. */
  float number;        /* Of an attribute such as `epsilon`; `value` then holds its bits. */
} qf2_attr;

/* What a kernel may add to its status. All of it is optional. */
typedef struct qf2_details {
  size_t size;
  int64_t trap_position; /* The first entry of group_index that breaks the rule; judged if it is set. */
  char message[QF_MESSAGE_SIZE]; /* The cause of a refusal or a failure. */
  /* With QF_FAILED: see QF2_FAULT. */
  char fault_kind[64];
  char fault_file[256];
  int32_t fault_line;
  int32_t reserved; /* Keeps the fields below past the end of this struct as it first was. */
  /* How the kernel split this call. Write them only if `size` covers them. */
  int64_t has_tiling_key;
  uint64_t tiling_key; /* Which of its code paths ran. Reports list the keys reached. */
  /* The rows, or the columns of a row, that it takes at a time; 0 if it did not split them. Later cases try
   * these sizes and their neighbours. */
  int64_t work_tile_rows;
  int64_t work_tile_columns;
  /* With QF_OK: the kernel computes something other than this operator, and took the case only as test data.
   * The outputs are not judged, and the report says so. Write it only if `size` covers it. */
  int64_t outputs_unjudged;
  /* The process can make no more calls, as after an error that spoils a CUDA context. The next call gets a
   * new one. Write it only if `size` covers it. */
  int64_t needs_restart;
} qf2_details;

/* One call. Each list ends with NULL, and leaves out what the call or its operator lacks. */
typedef struct qf2_call {
  size_t size;
  const char* op;
  const qf2_tensor* const* inputs;
  const qf2_tensor* const* outputs;
  const qf2_attr* const* attributes;
  qf2_details* details;
  /* Hints that a kernel may ignore. Neither may change a value. */
  int64_t cores;        /* How many ways to split the work; at least 1. */
  int64_t tile_columns; /* Width of a column tile; 0 for the kernel's own. */
  /* Gives a stand-in for one call of a function, which checks that it restores the callee-saved registers.
   * QF2_FUNCTION in function.h uses it. */
  void (*(*watch)(void (*function)(void)))(void);
} qf2_call;

/* Only `op` and `run` are required: zero is the default of every other field. */
typedef struct qf2_kernel {
  const char* op;                   /* An operator or a named format, as `quantfuzz list` gives it. */
  int (*run)(const qf2_call* call); /* Returns enum qf_status. */
  const char* name;                 /* Shown in reports. */
  const char* supports;             /* As `--only`, e.g. "x=float32,float16 y_dtype=int8 offset=none". */
  const char* recipe;               /* A preset's name, or the JSON text of a recipe. Default "ascend". */
  const char* cpu_features;         /* That it needs, as /proc/cpuinfo spells them: "avx512f avx512bw". */
  int64_t validation;               /* enum qf_validation */
  uint32_t overread_bytes;          /* How far past the end of an input it may read. */
  uint32_t alignment;               /* Of every data pointer: a power of two. Default: one element. */
} qf2_kernel;

typedef struct qf2_plugin {
  size_t size;
  size_t kernel_size; /* sizeof(qf2_kernel), as the plug-in was built. */
  size_t kernel_count;
  const qf2_kernel* kernels;
} qf2_plugin;

/* The symbol that a plug-in exports. QF2_PLUGIN defines it. */
__attribute__((visibility("default"))) const qf2_plugin* quantfuzz_plugin2(void);

/* Not strcmp, which a sanitizer intercepts and libFuzzer takes for a comparison worth solving. */
static inline int qf2_private_equal(const char* a, const char* b) {
  while (*a != '\0' && *a == *b) ++a, ++b;
  return *a == *b;
}

static inline const qf2_tensor* qf2_private_find(const qf2_tensor* const* list, const char* name) {
  while (*list && !qf2_private_equal((*list)->name, name)) ++list;
  return *list;
}

static inline void qf2_private_copy(char* out, size_t room, const char* text) {
  for (; room > 1 && text && *text != '\0'; --room) *out++ = *text++;
  *out = '\0';
}

/* NULL if the call lacks that tensor. */
static inline const qf2_tensor* qf2_input(const qf2_call* call, const char* name) {
  return qf2_private_find(call->inputs, name);
}

static inline const qf2_tensor* qf2_output(const qf2_call* call, const char* name) {
  return qf2_private_find(call->outputs, name);
}

/* `otherwise` if the operator lacks that attribute. */
static inline int64_t qf2_attribute(const qf2_call* call, const char* name, int64_t otherwise) {
  const qf2_attr* const* each = call->attributes;
  while (*each && !qf2_private_equal((*each)->name, name)) ++each;
  return *each ? (*each)->value : otherwise;
}

/* The same for an attribute that is a float. */
static inline float qf2_number(const qf2_call* call, const char* name, float otherwise) {
  const qf2_attr* const* each = call->attributes;
  while (*each && !qf2_private_equal((*each)->name, name)) ++each;
  return *each ? (*each)->number : otherwise;
}

/* The items of a list attribute; qf2_attribute gives their number. NULL if the call lacks the list. */
static inline const int64_t* qf2_list(const qf2_call* call, const char* name) {
  const qf2_attr* const* each = call->attributes;
  while (*each && !qf2_private_equal((*each)->name, name)) ++each;
  return *each && (*each)->value > 0 ? (*each)->list : NULL; /* NOLINT(modernize-use-nullptr): C99 */
}

/* Reports a fault that the kernel found in itself, and gives the status to return. The finding's key is
 * OP/kernel.KIND. A kind is made of letters, digits and underscores. */
static inline int qf2_fault(const qf2_call* call, const char* kind, const char* message, const char* file,
                            int32_t line) {
  qf2_details* details = call->details;
  qf2_private_copy(details->fault_kind, sizeof details->fault_kind, kind);
  qf2_private_copy(details->message, sizeof details->message, message);
  qf2_private_copy(details->fault_file, sizeof details->fault_file, file);
  details->fault_line = line;
  return QF_FAILED;
}

/* The details of an ABI 1 call, whose `trap_position` and `message` quantfuzz points into one qf2_details.
 * NULL if they are not laid out so. */
/* NOLINTBEGIN(modernize-use-nullptr, bugprone-casting-through-void): C99 */
static inline qf2_details* qf2_private_details(const qf_call* call) {
  const size_t gap = offsetof(qf2_details, message) - offsetof(qf2_details, trap_position);
  qf2_details* details;
  if (!call->trap_position || call->message != (char*)call->trap_position + gap) return NULL;
  details = (qf2_details*)(void*)(call->message - offsetof(qf2_details, message));
  return details->size >= offsetof(qf2_details, reserved) && details->size <= 4096 ? details : NULL;
}
/* NOLINTEND(modernize-use-nullptr, bugprone-casting-through-void) */

/* return QF2_FAULT(call, "buffer_overflow", "the tile does not fit"); */
#define QF2_FAULT(call, kind, message) qf2_fault(call, kind, message, __FILE__, __LINE__)

/* Use once, at file scope, with one initializer for each kernel: QF2_PLUGIN({.op = "quantize", .run = f})
 * C++ wants the fields in the order of qf2_kernel. The pragmas keep -Wextra quiet about those left out. */
/* clang-format off */
#define QF2_PLUGIN(...)                                                                  \
  _Pragma("GCC diagnostic push")                                                         \
  _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"")                     \
  const qf2_plugin* quantfuzz_plugin2(void) {                                            \
    static const qf2_kernel qf_kernels[] = {__VA_ARGS__};                                \
    static const qf2_plugin qf_all = {sizeof qf_all, sizeof *qf_kernels,                 \
                                      sizeof qf_kernels / sizeof *qf_kernels, qf_kernels}; \
    return &qf_all;                                                                      \
  }                                                                                      \
  _Pragma("GCC diagnostic pop")
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif /* QUANTFUZZ_PLUGIN2_H */
