// Element-wise operations, comparisons and reductions.
#include <algorithm>
#include <cmath>
#include <functional>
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
template <class T>
bool apply_integers(Op op, std::uint8_t* to, const std::uint8_t* a, const std::uint8_t* b, int count) {
  using Signed = std::int64_t;
  using Unsigned = std::uint64_t;
  const auto two = [=](const auto& f) {
    T result[kChunk];
    for (int i = 0; i < count; ++i) result[i] = static_cast<T>(f(element<T>(a, i), element<T>(b, i)));
    std::memcpy(to, result, count * sizeof(T));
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
  if (std::is_same_v<T, Unsigned>) return false;  // Its upper half would be taken as negative below.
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
void relate_as(Relation relation, bool* __restrict to, const std::uint8_t* a, const std::uint8_t* b,
               int count) {
  const auto each = [=](const auto& holds) {
    for (int i = 0; i < count; ++i) to[i] = holds(element<T>(a, i), element<T>(b, i));
  };
  switch (relation) {
    case Relation::LT: return each(std::less());
    case Relation::GT: return each(std::greater());
    case Relation::EQ: return each(std::equal_to());
    case Relation::LE: return each(std::less_equal());
    case Relation::GE: return each(std::greater_equal());
    case Relation::NE: return each(std::not_equal_to());
  }
}

// Calls `body` with a value of the C++ type of an integer type of 8 bits or more.
template <class Body>
void with_integer(Type type, const Body& body) {
  const bool is_signed = type == Type::i8 || type == Type::i16 || type == Type::i32 || type == Type::i64;
  with_unsigned(bytes_of(type), [&]<class U>(U) { is_signed ? body(std::make_signed_t<U>{}) : body(U{}); });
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
    const auto each = [=, bytes = bytes_of(type, count)](const auto& f) {
      std::uint8_t result[kChunk * 8];
      for (std::int64_t i = 0; i < bytes; ++i) result[i] = f(a[i], b[i]);
      std::memcpy(to, result, bytes);
      return true;
    };
    return op == Op::bit_not   ? each([](int x, int) { return ~x; })
           : op == Op::bit_and ? each(std::bit_and())
           : op == Op::bit_or  ? each(std::bit_or())
                               : each(std::bit_xor());
  }
  if (type > Type::i4) {
    bool modelled = false;
    with_integer(type, [&]<class T>(T) { modelled = apply_integers<T>(op, to, a, b, count); });
    return modelled;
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
  if (type > Type::i4)
    return with_integer(type, [&]<class T>(T) { relate_as<T>(relation, to, a, b, count); });
  const auto widened = [&]<class T>(T) {
    T x[kChunk], y[kChunk];
    decode(type, a, x, count);
    decode(type, b, y, count);
    relate_as<T>(relation, to, reinterpret_cast<const std::uint8_t*>(x),
                 reinterpret_cast<const std::uint8_t*>(y), count);
  };
  is_float(type) ? widened(float{}) : widened(std::int64_t{});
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
