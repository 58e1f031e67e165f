// How the library affects its caller's process: memory, threads, fork and floating-point state.
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "tests/kernels/block_call.h"
#include "tests/kernels/call.h"

namespace {
std::atomic<std::size_t> allocations = 0;
}

void* operator new(std::size_t size) {
  ++allocations;
  if (void* const memory = std::malloc(size + 1)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace quantfuzz::test {
namespace {

TEST(Process, ACallAllocatesNothingOnceWarm) {
  for (const Op op : kOps) {
    for (const int cores : {1, 2}) {
      Call warm_up = make_call(op, 20000, 7);
      Call call = make_call(op, 200000, 7);
      warm_up.execution.cores = call.execution.cores = cores;
      ASSERT_TRUE(warm_up.run().ok());
      const std::size_t before = allocations;
      ASSERT_TRUE(call.run().ok());
      EXPECT_EQ(allocations, before);
    }
  }
}

TEST(Process, ABlockFunctionAllocatesNothingOnceWarm) {
  ASSERT_TRUE(make_call(Op::quantize, 4, 6).run().ok());
  for (const BlockOp op : kBlockOps) {
    const BlockCall call = make_block_call(op, 200, 1024);
    const std::size_t before = allocations;
    ASSERT_TRUE(call.run().ok());
    EXPECT_EQ(allocations, before);
  }
}

// Whether `check` returns true in a child, which starts with one thread. A hang ends in SIGALRM.
template <class Check>
bool holds_in_child(const Check& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

std::ptrdiff_t thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"),
                       std::filesystem::directory_iterator());
}

TEST(Process, OnlyALargeCallStartsThreads) {
  cpu_set_t cpus;
  ASSERT_EQ(sched_getaffinity(0, sizeof cpus, &cpus), 0);
  const auto threads_started = [](std::int64_t rows) {
    Call call = make_call(Op::quantize, rows, 1024);
    call.execution.cores = 2;
    const std::ptrdiff_t before = thread_count();
    return call.run().ok() ? thread_count() - before : -1;
  };
  EXPECT_TRUE(holds_in_child([&] { return threads_started(64) == 0; }));
  EXPECT_TRUE(holds_in_child([&] { return threads_started(128) == (CPU_COUNT(&cpus) > 1 ? 1 : 0); }));
}

TEST(Process, AChildCanUseThreadsWhateverItsParentWasDoing) {
  Call call = make_call(Op::group_quant, 300, 1000);
  call.execution.cores = 4;
  const Bytes expected = call.result();
  const auto child_agrees = [&] { return holds_in_child([&] { return call.result() == expected; }); };
  EXPECT_TRUE(child_agrees());
  EXPECT_TRUE(holds_in_child([&] { return call.result() == expected && child_agrees(); }));

  std::atomic<bool> done = false;
  std::thread busy([&] {
    Call other = make_call(Op::quantize, 300, 1000);
    other.execution.cores = 2;
    while (!done) EXPECT_TRUE(other.run().ok());
  });
  for (int attempt = 0; attempt < 20; ++attempt) EXPECT_TRUE(child_agrees());
  done = true;
  busy.join();
}

// The control bits of MXCSR or FPCR, and a setting that flushes subnormals and rounds upwards.
#ifdef __x86_64__
constexpr std::uint64_t kNonDefaultControl = 0x8040 | 0x4000;  // Also unmasks every exception.
std::uint64_t float_control() { return __builtin_ia32_stmxcsr() & ~0x3FU; }
void set_float_control(std::uint64_t value) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(value)); }
#else
constexpr std::uint64_t kNonDefaultControl = 1 << 24 | 1 << 22;
std::uint64_t float_control() {
  std::uint64_t value = 0;
  asm volatile("mrs %0, fpcr" : "=r"(value));
  return value;
}
void set_float_control(std::uint64_t value) { asm volatile("msr fpcr, %0" : : "r"(value) : "memory"); }
#endif

TEST(Process, TheCallersFloatingPointStateNeitherMattersNorChanges) {
  for (const Op op : kOps) {
    Call call = make_call(op, 200, 1000);
    if (op == Op::ascend_quant) {  // The huge scale makes flushing x's subnormals change the codes.
      call.x.fill(uniform_values(1000, -0x1p-126F, 0x1p-126F));
      call.scale.fill({0x1p127F});
    }
    const Bytes expected = call.result();
    for (const Target& target : targets()) {
      if (!target.runnable) continue;
      // Run in a child process, so that the pool's threads also start under kNonDefaultControl.
      EXPECT_TRUE(holds_in_child([&] {
        call.execution = {target.name, 2};
        set_float_control(kNonDefaultControl);
        return call.result() == expected && float_control() == kNonDefaultControl;
      })) << target.name
          << ", operator " << static_cast<int>(op);
    }
  }
}

TEST(Process, TheBlockFunctionsIgnoreAndKeepTheFloatingPointStateToo) {
  for (const BlockOp op : kBlockOps) {
    BlockCall call = make_block_call(op, 200, 1024);
    const Bytes expected = call.result();
    EXPECT_TRUE(holds_in_child([&] {
      call.execution.cores = 2;
      set_float_control(kNonDefaultControl);
      return call.result() == expected && float_control() == kNonDefaultControl;
    })) << "function "
        << static_cast<int>(op);
  }
}

}  // namespace
}  // namespace quantfuzz::test
