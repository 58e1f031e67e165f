// The parts of an emitted C test that are the same for every case: what comes before its data, and after.
#pragma once

#include <string_view>

namespace quantfuzz::harness {

inline constexpr std::string_view kCTestTypes =
    R"C(/* One case from quantfuzz, as a test. Build it with a plug-in's source:
 *
 *   cc -I QUANTFUZZ/include test.c plugin.c -lm && ./a.out
 *
 * It runs each kernel that takes the case, and exits with 0 only if there is one and all are right. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <quantfuzz/plugin2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma weak quantfuzz_plugin
#pragma weak quantfuzz_plugin2

/* Bytes that repeat to fill a tensor. */
struct bytes { const unsigned char* at; size_t period; };
/* The element at that bit is right if its code lies in the range of any of its choices. */
struct choice { int64_t first_bit; int bits; uint32_t low, high; };
struct tensor {
  qf2_tensor is;
  int64_t element;        /* The alignment that its elements need. */
  int64_t gap;            /* Elements between the tensor and its guard page. */
  struct bytes data;      /* An input, or the right output. */
  struct bytes judged;    /* The bits of an output that must equal `data`. */
  struct bytes untouched; /* The bytes that hold no element. */
  const struct choice* choices;
};
struct call {
  const struct tensor *inputs, *outputs;
  const qf2_attr* attributes;
  int64_t cores, tile_columns, at_start, status, position;
};
)C";

inline constexpr std::string_view kCTestRunner = R"C(
enum { kGuard = 1 << 20, kPadding = 512, kMaxTensors = 16, kDeclined = 77 };
struct kernel { qf2_kernel is; int (*run1)(const qf_call*); };
struct region { unsigned char *begin, *end; };

static int byte_at(struct bytes bytes, int64_t i) { return bytes.at ? bytes.at[(size_t)i % bytes.period] : 0; }

static int has_fact(const char* key, const char* value) {
  char fact[256];
  snprintf(fact, sizeof fact, " %s=%s%s", key, value, *value ? " " : "");
  return strstr(kFacts, fact) != NULL;
}

static int cpu_has(const char* feature) {
  char word[64];
  int found = 0;
  FILE* info = fopen("/proc/cpuinfo", "r");
  while (info && !found && fscanf(info, "%63s", word) == 1) {
    const char *a = word, *b = feature;
    do a += strspn(a, "._-"), b += strspn(b, "._-");
    while (*a && (*a | 32) == (*b | 32) && ++a && ++b);
    found = !*a && !*b;
  }
  if (info) fclose(info);
  return found;
}

static int allows(char* term) {
  char *values = strchr(term, '='), *rest = NULL;
  if (!values) return 0;
  *values++ = '\0';
  if (!strcmp(term, "row_multiple")) return kColumns % atoll(values) == 0;
  if (!strcmp(term, "min_elements")) return kElements >= atoll(values);
  if (!strcmp(term, "max_elements")) return kElements <= atoll(values);
  for (char* value = strtok_r(values, ",", &rest); value; value = strtok_r(NULL, ",", &rest))
    if (has_fact(term, value)) return 1;
  return !has_fact(term, "");
}

static int takes(const struct kernel* kernel, const struct call* call) {
  char *terms = strdup(kernel->is.supports ? kernel->is.supports : ""), *rest = NULL;
  char* features = strdup(kernel->is.cpu_features ? kernel->is.cpu_features : "");
  int result = has_fact("op", kernel->is.op) && (!kernel->run1 || kFitsAbi1) && (!kHasStrides || strstr(terms, "strides=")) &&
               (!kHasLayout || strcmp(kernel->is.op, kOp) || strstr(terms, "layout=")) && (!call->status || kernel->is.validation);
  for (char* term = strtok_r(terms, " ;\t\n", &rest); term && result; term = strtok_r(NULL, " ;\t\n", &rest)) result = allows(term);
  for (char* each = strtok_r(features, " ,", &rest); each && result; each = strtok_r(NULL, " ,", &rest)) result = cpu_has(each);
  free(terms);
  free(features);
  return result;
}

/* Puts a tensor against a guard page: in odd tries the other one, with other bytes around it. */
static void* place(const struct tensor* tensor, struct region* region, const struct kernel* kernel, int at_start, int try, int is_input) {
  const int64_t alignment = kernel->is.alignment > tensor->element ? kernel->is.alignment : tensor->element;
  const int64_t gap = try % 2 ? 0 : tensor->gap * alignment;
  const int64_t needed = gap + tensor->is.bytes + (is_input ? kernel->is.overread_bytes : 0);
  const int64_t size = (needed + alignment + kPadding + 65535) / 65536 * 65536;
  if (region->end - region->begin < size) {
    region->begin = (unsigned char*)mmap(NULL, (size_t)size + 2 * kGuard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + kGuard;
    region->end = region->begin + size;
  }
  const size_t capacity = (size_t)(region->end - region->begin);
  unsigned char* data = region->begin + (at_start != try % 2 ? gap : ((int64_t)capacity - needed) / alignment * alignment);
  mprotect(region->begin, capacity, PROT_READ | PROT_WRITE);
  memset(region->begin, is_input ? (try % 2 ? 0xFF : 0x7B) : (try % 2 ? 0x5A : 0xA5), capacity);
  for (int64_t i = 0; is_input && i < tensor->is.bytes; ++i) data[i] = (unsigned char)byte_at(tensor->data, i);
  if (is_input) mprotect(region->begin, capacity, PROT_READ);
  return data;
}

static void fail(const char* what, const char* name, int64_t at) {
  fprintf(stderr, "  %s %lld%s%s\n", what, (long long)at, *name ? " of " : "", name);
  exit(1);
}

static void judge(const struct tensor* right, const unsigned char* got, struct region region, int fill, int refused) {
  for (const unsigned char* at = region.begin; at < region.end; ++at) {
    const int64_t i = at - got;
    const int inside = i >= 0 && i < right->is.bytes && !refused && !byte_at(right->untouched, i);
    if (!inside && *at != fill) fail("must not write byte", right->is.name, i);
    if (inside && ((*at ^ byte_at(right->data, i)) & byte_at(right->judged, i))) {
      fprintf(stderr, "  expected 0x%02x, got 0x%02x\n", (unsigned)byte_at(right->data, i), (unsigned)*at);
      fail("wrong at byte", right->is.name, i);
    }
  }
  for (const struct choice* choice = right->choices; choice && choice->bits;) {
    const int64_t first = choice->first_bit;
    uint32_t code = 0;
    int is_right = 0;
    for (int bit = 0; bit < choice->bits; ++bit) code |= (uint32_t)(got[(first + bit) / 8] >> (first + bit) % 8 & 1) << bit;
    for (; choice->bits && choice->first_bit == first; ++choice) is_right |= code >= choice->low && code <= choice->high;
    if (!is_right) fail("wrong at byte", right->is.name, first / 8);
  }
}

static const qf_tensor* in_abi1(const qf2_tensor* tensor, qf_tensor* old) {
  if (!tensor) return NULL;
  *old = (qf_tensor){tensor->data, tensor->shape, tensor->count, tensor->rank, tensor->dtype};
  return old;
}

static int call_kernel(const struct kernel* kernel, const qf2_call* call) {
  if (!kernel->run1) return kernel->is.run(call);
  qf_tensor old[6];
  const qf_call fixed = {call->op, in_abi1(qf2_input(call, "x"), old), in_abi1(qf2_input(call, "scale"), old + 1),
      in_abi1(qf2_input(call, "offset"), old + 2), in_abi1(qf2_input(call, "group_index"), old + 3),
      in_abi1(qf2_output(call, "y"), old + 4), in_abi1(qf2_output(call, "scale"), old + 5),
      qf2_attribute(call, "axis", -1), qf2_attribute(call, "group_size", 0), (int32_t)qf2_attribute(call, "scale_op", 0),
      (int32_t)qf2_attribute(call, "round_mode", 0), (int32_t)qf2_attribute(call, "sqrt_mode", 0),
      (int32_t)qf2_attribute(call, "saturate", 0), (int32_t)qf2_attribute(call, "device_asserts", 0),
      (int32_t)call->cores, call->tile_columns, &call->details->trap_position, call->details->message};
  return kernel->run1(&fixed);
}

static void (*unwatched(void (*function)(void)))(void) { return function; }

/* The rounding mode and whether subnormals are flushed, as arithmetic shows them. */
static int float_state(void) {
  volatile float one = 1, tiny = 0x1p-140F;
  return (one + 0x1.8p-24F > one) + 2 * (one + 0x1p-25F > one) + 4 * (-one - 0x1p-25F < -one) + 8 * (tiny * one != 0);
}

static void run(const struct kernel* kernel, const struct call* call, int try, int is_test) {
  static struct region regions[2][kMaxTensors];
  qf2_tensor tensors[2][kMaxTensors];
  const qf2_tensor* lists[2][kMaxTensors] = {{0}};
  const qf2_attr* attributes[32] = {0};
  for (int side = 0; side < 2; ++side) {
    const struct tensor* all = side ? call->outputs : call->inputs;
    for (int i = 0; all[i].is.size; ++i) {
      tensors[side][i] = all[i].is;
      tensors[side][i].data = place(&all[i], &regions[side][i], kernel, (int)call->at_start, try, !side);
      lists[side][i] = &tensors[side][i];
    }
  }
  for (int i = 0; call->attributes[i].size; ++i) attributes[i] = &call->attributes[i];
  qf2_details details = {sizeof details, INT64_MIN};
  const qf2_call whole = {sizeof whole, kOp, lists[0], lists[1], attributes, &details, call->cores, call->tile_columns, unwatched};
  const int state = float_state();
  const int status = call_kernel(kernel, &whole);
  if (!is_test) return;
  if (status == QF_UNSUPPORTED) exit(kDeclined);
  const int needs_reason = call->status && kernel->is.validation == QF_VALIDATES_REASONS;
  if (details.message[0] && status != call->status) fprintf(stderr, "  %.200s\n", details.message);
  if (status < 0 || details.fault_kind[0] || (status > 0) != (call->status > 0) || (needs_reason && status != call->status))
    fail("returned", "", status);
  if (needs_reason && details.trap_position != INT64_MIN && details.trap_position != call->position) fail("refused at", "", details.trap_position);
  if (float_state() != state) fail("changed the floating-point state to", "", float_state());
  for (int i = 0; lists[1][i]; ++i)
    judge(&call->outputs[i], (const unsigned char*)lists[1][i]->data, regions[1][i], try % 2 ? 0x5A : 0xA5, status != QF_OK);
}

/* Each kernel has a process of its own, so that one crash does not hide the others. */
static void test(struct kernel kernel, int* passed, int* failed) {
  const size_t last = sizeof kCalls / sizeof *kCalls - 1;
  int status = 0;
  if (!takes(&kernel, &kCalls[last])) return;
  fflush(NULL);
  if (fork() == 0) {
    alarm(30);
    for (size_t i = 0; i <= last; ++i)
      for (int try = 0; try < (i == last ? kTries : 2); ++try) run(&kernel, &kCalls[i], try, i == last);
    exit(0);
  }
  wait(&status);
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  /* SIGILL, SIGTRAP and SIGABRT are ways to refuse a call. */
  const int is_right = status == 0 || (kCalls[last].status && signal >= 4 && signal <= 6);
  const int declined = !signal && WEXITSTATUS(status) == kDeclined;
  printf("%s %s%s%s\n", declined ? "declined" : is_right ? "ok" : "FAIL", kernel.is.name ? kernel.is.name : kOp, signal ? ": " : "", signal ? strsignal(signal) : "");
  if (!declined) ++*(is_right ? passed : failed);
}

int main(void) {
  int passed = 0, failed = 0;
  puts(kNote);
  for (size_t i = 0; quantfuzz_plugin && i < quantfuzz_plugin()->kernel_count; ++i) {
    const qf_kernel* old = &quantfuzz_plugin()->kernels[i];
    test((struct kernel){{old->op, 0, old->name, old->supports, old->recipe, 0, old->validation, old->overread_bytes, old->alignment}, old->run}, &passed, &failed);
  }
  for (size_t i = 0; quantfuzz_plugin2 && i < quantfuzz_plugin2()->kernel_count; ++i)
    test((struct kernel){quantfuzz_plugin2()->kernels[i], 0}, &passed, &failed);
  if (passed + failed == 0) puts("FAIL: no kernel takes this case");
  return failed > 0 ? 1 : passed > 0 ? 0 : 2;
}
)C";

}  // namespace quantfuzz::harness
