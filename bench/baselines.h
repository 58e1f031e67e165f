// What the ports are timed against.
#ifndef QUANTFUZZ_BENCH_CONTESTANTS_H
#define QUANTFUZZ_BENCH_CONTESTANTS_H

#include "bench/workload.h"

namespace quantfuzz::bench {

// Returns a call that reads all of x and writes all of y with the widest vectors. Both ordinary and
// non-temporal stores are timed first, and the call uses the faster.
Call prepare_copy(const Workload& workload, int threads);

// The same workload in another library, on one thread. These functions throw if the library refuses it.
Call prepare_onnxruntime(const Workload& workload);
Call prepare_onednn(const Workload& workload);
Call prepare_xnnpack(const Workload& workload);
Call prepare_ggml(const Workload& workload);

// Whether a release of XNNPACK that we can call is installed, and whether the user has named a ggml library.
bool has_xnnpack();
bool has_ggml();

}  // namespace quantfuzz::bench

#endif  // QUANTFUZZ_BENCH_CONTESTANTS_H
