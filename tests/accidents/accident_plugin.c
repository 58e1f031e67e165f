/* A float32 to int8 quantizer. It is correct, and has the habits that the environment variable HABITS lists.
 * With "undeclared", it claims every case and declines those that it cannot do. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <quantfuzz/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

static int has(const char* habit) {
  const char* habits = getenv("HABITS");
  return habits != NULL && strstr(habits, habit) != NULL;
}

static int one_in(unsigned chances) {
  unsigned number = 1;
  return getrandom(&number, sizeof number, 0) > 0 && number % chances == 0;
}

static int say(const qf_call* call, int status, const char* message) {
  snprintf(call->message, QF_MESSAGE_SIZE, "%s", message);
  return status;
}

static int can_do(const qf_call* call) {
  return call->x->dtype == QF_FLOAT32 && call->scale->dtype == QF_FLOAT32 && call->scale->count == 1 &&
         call->offset == NULL && call->y->dtype == QF_INT8 && call->scale_op == QF_MULTIPLY &&
         call->round_mode == QF_ROUND && !call->sqrt_mode && call->group_size == 0;
}

static const char* reason_to_decline(const qf_call* call, int64_t calls) {
  if (!can_do(call)) return "only float32 to int8";
  if (has("vectors") && call->x->rank != 1) return "only vectors";
  if (has("eights") && call->x->count % 8 != 0) return "elements come in eights";
  if (has("tires") && calls > 300) return "the device is gone";
  if (has("multiples") && call->x->shape[call->x->rank - 1] % 32 != 0) return "rows come in 32s";
  for (int64_t i = has("picky") ? call->x->count : 0; i-- > 0;) {
    if (isnan(((const float*)call->x->data)[i])) return "no NaN, please";
  }
  return NULL;
}

char* volatile hoard;

static void set_up(void) {
  const char* path = getenv("STARTS"); /* Gets one byte for each process that calls the kernel. */
  FILE* starts = path != NULL ? fopen(path, "a") : NULL;
  if (starts != NULL) {
    fputc('.', starts);
    fclose(starts);
  }
  if (has("warms_up")) usleep(700000);
  if (has("wanders") && chdir("/") != 0) abort();
  if (has("hoards")) hoard = memset(malloc(2200UL << 20), 1, 2200UL << 20);
  if (has("forks") && fork() == 0) {
    setsid();
    sleep(600);
    _exit(0);
  }
}

/* The device is the folder that DEVICE names, and only one process can hold it. */
static int holds_device(void) {
  static int device = -1;
  const char* path = getenv("DEVICE");
  if (device < 0 && path != NULL) device = open(path, O_RDONLY);
  return flock(device, LOCK_EX | LOCK_NB) == 0;
}

static int run(const qf_call* call) {
  static int64_t calls;
  static int64_t first_count;
  if (calls++ == 0) set_up();
  const char* reason = reason_to_decline(call, calls);
  if (reason != NULL) {
    if (has("scribbles")) ((uint8_t*)call->y->data)[-1] = 1;
    return say(call, QF_UNSUPPORTED, reason);
  }
  if (has("exclusive") && !holds_device()) return say(call, QF_FAILED, "the device is busy");
  if (has("aborts")) abort();
  if (has("slow")) usleep(2000);
  if (has("naps") && usleep(20000) != 0 && errno == EINTR) return say(call, QF_FAILED, "woken by a signal");
  if (has("chatters")) fprintf(stderr, "%4000s\n", "a line of the log");

  if (first_count == 0) first_count = call->x->count;
  const int64_t count = has("caches") && first_count < call->x->count ? first_count : call->x->count;
  const int ties_away = has("ties");
  for (int64_t i = 0; i < count; ++i) {
    const float product = ((const float*)call->x->data)[i] * *(const float*)call->scale->data;
    const float value = isnan(product) ? 0.0F : fminf(fmaxf(product, -128.0F), 127.0F);
    ((int8_t*)call->y->data)[i] = (int8_t)(ties_away ? roundf(value) : nearbyintf(value));
  }
  if (has("late_bug") && count > 65536) ((int8_t*)call->y->data)[65536] ^= 1;
  if (has("flaky") && count > 0 && one_in(100)) ((int8_t*)call->y->data)[0] ^= 16;
  return QF_OK;
}

const qf_plugin* quantfuzz_plugin(void) {
  static qf_kernel kernel = {.op = "quantize", .run = run};
  static const qf_plugin plugin = {QF_ABI_VERSION, 1, &kernel};
  if (!has("undeclared")) {
    kernel.supports =
        "x=float32 scale=float32 offset=none y_dtype=int8 granularity=tensor scale_op=multiply "
        "sqrt_mode=false round_mode=round";
  }
  return &plugin;
}
