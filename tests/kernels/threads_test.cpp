// Calls that are large enough for real threads. This file also runs under ThreadSanitizer.
#include <gtest/gtest.h>

#include <thread>

#include "tests/kernels/call.h"

namespace quantfuzz::test {
namespace {

TEST(Threads, GiveTheResultOfOneCore) {
  for (const Op op : kOps) {
    // Split by rows, by columns, with several cores on each row, and in bands that threads take from each
    // other.
    for (const auto& [rows, columns] : {std::pair{301, 1002}, {1, 300002}, {3, 100002}, {1103, 1002}}) {
      for (const bool nibbles : {false, true}) {
        Call call = make_call(op, rows, columns);
        if (nibbles) (op == Op::antiquant ? call.x : call.y).dtype = DType::int4;
        const Bytes expected = call.result();
        for (const int cores : {2, 6, 1000}) {
          call.execution.cores = cores;
          call.execution.tile_columns = cores == 6 ? 333 : 0;
          EXPECT_TRUE(call.result() == expected)
              << "operator " << static_cast<int>(op) << ", " << cores << " cores";
        }
      }
    }
  }
}

TEST(Threads, ServeConcurrentCallersOnDifferentTargets) {
  std::vector<std::thread> callers;
  callers.reserve(kOps.size());
  for (const Op op : kOps) {
    callers.emplace_back([op] {
      Call call = make_call(op, 150, 1000);
      const Bytes expected = call.result();
      for (int cores = 2; cores < 6; ++cores) {
        for (const Target& target : targets()) {
          if (!target.runnable) continue;
          call.execution = {target.name, cores};
          EXPECT_TRUE(call.result() == expected) << target.name;
        }
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
}

}  // namespace
}  // namespace quantfuzz::test
