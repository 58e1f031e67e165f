// Runs a plain loop with the widest vectors that the CPU has. The program is built for any x86-64 CPU, whose
// SSE2 has two doubles to a vector and no comparison of 64-bit integers. No width changes a result, since the
// build forbids fusing and reordering.
#pragma once

namespace quantfuzz::oracle {

#if defined(__x86_64__)
template <class Loop>
[[gnu::target("avx512vl,avx512bw,avx512dq"), gnu::flatten]] auto with_avx512(Loop loop) {
  return loop();
}

template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] auto with_avx2(Loop loop) {
  return loop();
}
#endif

// The loop should capture by value: the compiler cannot tell that its stores leave a reference alone.
template <class Loop>
auto vectorized(Loop loop) {
#if defined(__x86_64__)
  // Every CPU with AVX512BW has the other two extensions.
  if (__builtin_cpu_supports("avx512bw")) return with_avx512(loop);
  if (__builtin_cpu_supports("avx2")) return with_avx2(loop);
#endif
  return loop();
}

// Sets out[i] to function(i).
template <class Value, class Function>
void fill_each(Value* out, int count, Function function) {
  // Most calls for a scale are of one element.
  if (count == 1) {
    *out = function(0);
    return;
  }
  vectorized([=] {
    for (int i = 0; i < count; ++i) out[i] = function(i);
  });
}

// How many i below `count` pass the test.
template <class Test>
int count_each(int count, Test test) {
  return vectorized([=] {
    int passed = 0;
    for (int i = 0; i < count; ++i) passed += test(i) ? 1 : 0;
    return passed;
  });
}

}  // namespace quantfuzz::oracle
