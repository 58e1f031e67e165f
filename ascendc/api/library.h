// Element-wise functions of the high-level API. The model computes each in double precision and rounds the
// result, where the device has approximations of its own. It does not need their scratch memory.
#pragma once

#include "vector.h"

namespace AscendC {

// Declares a function with and without scratch memory, and with and without a count. The arguments after
// `call` are its sources, of which `a` is a tensor.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration.
#define QF_LIBRARY_FORM(Name, statements, ...)              \
  template <class T, bool kReuseSource = false>             \
  void Name(const LocalTensor<T>& to, __VA_ARGS__, QF_AT) { \
    statements;                                             \
  }
#define QF_LIBRARY(Name, call, ...)                                                     \
  QF_LIBRARY_FORM(Name, call, __VA_ARGS__, uint32_t count)                              \
  QF_LIBRARY_FORM(Name, call, __VA_ARGS__, const LocalTensor<uint8_t>&, uint32_t count) \
  QF_LIBRARY_FORM(Name, const uint32_t count = a.GetSize(); call, __VA_ARGS__)          \
  QF_LIBRARY_FORM(Name, const uint32_t count = a.GetSize(); call, __VA_ARGS__, const LocalTensor<uint8_t>&)
#define QF_COMPUTE(op, first, second) qf::compute(qf::Op::op, qf::operand(to), first, second, {count}, at)
#define QF_FUNCTION(Name, op) \
  QF_LIBRARY(Name, QF_COMPUTE(op, qf::operand(a), qf::operand(a)), const LocalTensor<T>& a)
#define QF_ROUNDING(Name, mode)                                                                       \
  QF_LIBRARY(Name, qf::round_to_whole(qf::operand(to), qf::operand(a), qf::Round::mode, {count}, at), \
             const LocalTensor<T>& a)
#define QF_CLAMP(Name, op)                                                                                   \
  QF_LIBRARY_FORM(Name, QF_COMPUTE(op, qf::operand(a), qf::scalar<T>(limit)), const LocalTensor<T>& a,       \
                  qf::Same<T> limit, uint32_t count)                                                         \
  QF_LIBRARY_FORM(Name, Name(to, a, limit, count, at), const LocalTensor<T>& a, const LocalTensor<uint8_t>&, \
                  qf::Same<T> limit, uint32_t count)
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
QF_FUNCTION(Tanh, tanh)
QF_FUNCTION(Sigmoid, sigmoid)
QF_FUNCTION(Erf, erf)
QF_FUNCTION(Sign, sign)
QF_FUNCTION(Log, ln)
QF_ROUNDING(Floor, floor)
QF_ROUNDING(Ceil, ceil)
QF_ROUNDING(Round, even)
QF_ROUNDING(Rint, even)
QF_ROUNDING(Trunc, trunc)
QF_CLAMP(ClampMax, min)
QF_CLAMP(ClampMin, max)
QF_LIBRARY(Power, QF_COMPUTE(power, qf::operand(a), qf::operand(b)),
           const LocalTensor<T>& a, const LocalTensor<T>& b)
QF_LIBRARY(Power, QF_COMPUTE(power, qf::operand(a), qf::scalar<T>(b)), const LocalTensor<T>& a, qf::Same<T> b)
QF_LIBRARY(Power, QF_COMPUTE(power, qf::scalar<T>(b), qf::operand(a)), qf::Same<T> b, const LocalTensor<T>& a)
QF_LIBRARY_FORM(Swish, QF_COMPUTE(swish, qf::operand(a), qf::scalar<T>(beta)),
                const LocalTensor<T>& a, uint32_t count, qf::Same<T> beta)
QF_LIBRARY_FORM(Silu, (Swish<T>(to, a, count, 1, at)), const LocalTensor<T>& a, uint32_t count)
QF_LIBRARY(SwiGLU, (Swish<T>(to, b, count, beta, at), Mul(to, to, a, count, at)),
           const LocalTensor<T>& a, const LocalTensor<T>& b, float beta)
// clang-format on
#undef QF_LIBRARY_FORM
#undef QF_LIBRARY
#undef QF_COMPUTE
#undef QF_FUNCTION
#undef QF_ROUNDING
#undef QF_CLAMP

}  // namespace AscendC
