// Element-wise operations, comparisons and reductions.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ascendc/model/numbers.h"

namespace quantfuzz::ascend::model {
namespace {

float flushed(float value, float least_normal) {
  return std::fabs(value) < least_normal ? std::copysign(0.0F, value) : value;
}

// Both pass NaN on, and put -0 below +0.
float greater(float a, float b) { return a > b || std::isnan(a) || (a == b && std::signbit(b)) ? a : b; }
float lesser(float a, float b) { return a < b || std::isnan(a) || (a == b && std::signbit(a)) ? a : b; }

// A 16-bit type is computed in float32 and rounded again, which for + - * / and sqrt equals rounding once.
// `to` holds the destination's old values where the operation reads them.
bool apply_floats(Op op, Type type, float* __restrict to, const std::uint8_t* a, const std::uint8_t* b,
                  int count) {
  const auto each = [=](const auto& result) {
    for (int i = 0; i < count; ++i) to[i] = result(element<float>(a, i), element<float>(b, i), to[i]);
    return true;
  };
  const auto one = [=](const auto& f) { return each([=](float x, float, float) { return f(x); }); };
  const auto two = [=](const auto& f) { return each([=](float x, float y, float) { return f(x, y); }); };
  const float least = type == Type::f16 ? 0x1p-14F : std::numeric_limits<float>::min();
  const auto flush = [=](double x) { return flushed(static_cast<float>(x), least); };
  switch (op) {
    case Op::abs: return one([](float x) { return std::fabs(x); });
    case Op::neg: return one([](float x) { return -x; });
    case Op::relu: return one([](float x) { return greater(x, 0); });
    case Op::exp: return one([=](double x) { return flush(std::exp(x)); });
    case Op::ln: return one([=](float x) { return std::log(double{flush(x)}); });
    case Op::sqrt: return one([=](float x) { return std::sqrt(flush(x)); });
    case Op::sqrt_subnormal: return one([](float x) { return std::sqrt(x); });
    case Op::exp_subnormal: return one([](double x) { return std::exp(x); });
    case Op::ln_subnormal: return one([](double x) { return std::log(x); });
    case Op::rsqrt: return one([=](float x) { return 1 / std::sqrt(double{flush(x)}); });
    case Op::reciprocal: return one([=](float x) { return flush(1 / flush(x)); });
    case Op::tanh: return one([](double x) { return std::tanh(x); });
    case Op::sigmoid: return one([](double x) { return 1 / (1 + std::exp(-x)); });
    case Op::erf: return one([](double x) { return std::erf(x); });
    case Op::sign: return one([](float x) { return static_cast<float>((x > 0) - (x < 0)); });
    case Op::power: return two([](double x, double y) { return std::pow(x, y); });
    case Op::swish: return two([](double x, double beta) { return x / (1 + std::exp(-beta * x)); });
    case Op::add: return two([](float x, float y) { return x + y; });
    case Op::sub: return two([](float x, float y) { return x - y; });
    case Op::mul: return two([](float x, float y) { return x * y; });
    case Op::div: return two([=](float x, float y) { return flush(flush(x) / flush(y)); });
    case Op::div_subnormal: return two([](float x, float y) { return x / y; });
    case Op::max: return two([](float x, float y) { return greater(x, y); });
    case Op::min: return two([](float x, float y) { return lesser(x, y); });
    case Op::leaky_relu: return two([](float x, float y) { return x < 0 ? x * y : x; });
    case Op::abs_sub: return two([](float x, float y) { return std::fabs(x - y); });
    case Op::exp_sub: return two([=](float x, float y) { return flush(std::exp(double{x - y})); });
    case Op::add_relu: return two([](float x, float y) { return greater(x + y, 0); });
    case Op::sub_relu: return two([](float x, float y) { return greater(x - y, 0); });
    case Op::mul_add_dst: return each([](float x, float y, float old) { return std::fma(x, y, old); });
    case Op::mul_dst_add: return each([](float x, float y, float old) { return std::fma(old, x, y); });
    default: return false;
  }
}

// Results wrap, so sums and products are taken without a sign.
bool apply_integers(Op op, Type type, std::int64_t* to, const std::int64_t* a, const std::int64_t* b,
                    int count) {
  using Signed = std::int64_t;
  using Unsigned = std::uint64_t;
  const auto two = [=](const auto& f) {
    for (int i = 0; i < count; ++i) to[i] = static_cast<Signed>(f(a[i], b[i]));
    return true;
  };
  switch (op) {
    case Op::abs: return two([](Signed x, Signed) { return x < 0 ? -static_cast<Unsigned>(x) : x; });
    case Op::neg: return two([](Unsigned x, Signed) { return -x; });
    case Op::relu: return two([](Signed x, Signed) { return std::max<Signed>(x, 0); });
    case Op::add: return two([](Unsigned x, Unsigned y) { return x + y; });
    case Op::sub: return two([](Unsigned x, Unsigned y) { return x - y; });
    case Op::mul: return two([](Unsigned x, Unsigned y) { return x * y; });
    case Op::shift_left: return two([](Unsigned x, Unsigned y) { return y < 64 ? x << y : 0; });
    default: break;
  }
  if (type == Type::u64) return false;  // Its upper half would be taken as negative below.
  switch (op) {
    case Op::div:
      return two([](Signed x, Signed y) -> Unsigned {
        return y == 0 ? -1 : y == -1 ? -static_cast<Unsigned>(x) : x / y;
      });
    case Op::max: return two([](Signed x, Signed y) { return std::max(x, y); });
    case Op::min: return two([](Signed x, Signed y) { return std::min(x, y); });
    case Op::shift_right: return two([](Signed x, Unsigned y) { return x >> std::min<Unsigned>(y, 63); });
    default: return false;
  }
}

template <class T>
void relate_as(Relation relation, Type type, bool* to, const std::uint8_t* a, const std::uint8_t* b,
               int count) {
  T x[kChunk], y[kChunk];
  decode(type, a, x, count);
  decode(type, b, y, count);
  for (int i = 0; i < count; ++i) {
    const bool answers[] = {(x[i] < y[i]), (x[i] > y[i]), x[i] == y[i],
                            x[i] <= y[i],  x[i] >= y[i],  x[i] != y[i]};
    to[i] = answers[static_cast<int>(relation)];
  }
}

}  // namespace

bool apply(Op op, Type type, std::uint8_t* to, const std::uint8_t* a, const std::uint8_t* b, int count,
           bool saturate) {
  if (op == Op::move) {
    std::memmove(to, a, bytes_of(type, count));
    return true;
  }
  const bool bitwise = op == Op::bit_not || op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor;
  if (bitwise) {
    const std::int64_t bytes = bytes_of(type, count);
    for (std::int64_t i = 0; i < bytes; ++i)
      to[i] = op == Op::bit_not   ? ~a[i]
              : op == Op::bit_and ? a[i] & b[i]
              : op == Op::bit_or  ? a[i] | b[i]
                                  : a[i] ^ b[i];
    return true;
  }
  if (!is_float(type)) {
    std::int64_t x[kChunk], y[kChunk];
    decode(type, a, x, count);
    decode(type, b, y, count);
    if (!apply_integers(op, type, x, x, y, count)) return false;
    encode(type, x, to, count, false);
    return true;
  }
  if (bits_of(type) < 16) return false;
  float x[kChunk], y[kChunk], result[kChunk];
  const auto widened = [=](const std::uint8_t* stored, float* room) {
    if (type == Type::f32) return stored;
    decode(type, stored, room, count);
    return reinterpret_cast<const std::uint8_t*>(room);
  };
  if (reads_destination(op)) decode(type, to, result, count);
  if (!apply_floats(op, type, result, widened(a, x), widened(b, y), count)) return false;
  // An operation that only picks a value or sets its sign cannot overflow, so it has nothing to saturate.
  const bool exact = op == Op::abs || op == Op::neg || op == Op::max || op == Op::min || op == Op::relu;
  encode(type, result, to, count, Round::even, saturate && !exact && type == Type::f16);
  return true;
}

void relate(Relation relation, Type type, bool* to, const std::uint8_t* a, const std::uint8_t* b, int count) {
  (is_float(type) ? relate_as<float> : relate_as<std::int64_t>)(relation, type, to, a, b, count);
}

bool fold(Op op, Type type, std::uint8_t* values, std::int64_t count, bool saturate) {
  const std::int64_t size = bytes_of(type);
  std::uint8_t even[kChunk * 8], odd[kChunk * 8];
  while (count > 1) {
    const std::int64_t pairs = count / 2;
    for (std::int64_t first = 0; first < pairs; first += kChunk) {
      const int length = std::min<std::int64_t>(kChunk, pairs - first);
      with_unsigned(size, [&]<class U>(U) {
        for (int i = 0; i < length; ++i) {
          set_element(even, i, element<U>(values, 2 * (first + i)));
          set_element(odd, i, element<U>(values, 2 * (first + i) + 1));
        }
      });
      if (!apply(op, type, values + first * size, even, odd, length, saturate)) return false;
    }
    if (count % 2 == 1) std::memmove(values + pairs * size, values + (count - 1) * size, size);
    count -= pairs;
  }
  return true;
}

std::int64_t index_of(Type type, const std::uint8_t* value, const std::uint8_t* values, std::int64_t count) {
  const std::int64_t size = bytes_of(type);
  for (std::int64_t i = 0; i < count; ++i) {
    bool is_number = false;
    relate(Relation::EQ, type, &is_number, values + i * size, values + i * size, 1);
    if (!is_number || std::memcmp(value, values + i * size, size) == 0) return i;
  }
  return 0;
}

}  // namespace quantfuzz::ascend::model
