// What the ports are timed against.
#ifndef QUANTFUZZ_BENCH_CONTESTANTS_H
#define QUANTFUZZ_BENCH_CONTESTANTS_H

#include "bench/workload.h"

namespace quantfuzz::bench {

// Reads all of x and writes all of y with the widest vectors. It tries ordinary and non-temporal stores, and
// keeps the faster.
Call prepare_copy(const Workload& workload, int threads);

// One thread each. They throw if the library refuses the work.
Call prepare_onnxruntime(const Workload& workload);
Call prepare_onednn(const Workload& workload);

}  // namespace quantfuzz::bench

#endif  // QUANTFUZZ_BENCH_CONTESTANTS_H
