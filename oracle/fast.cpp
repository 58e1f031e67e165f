#include "oracle/fast.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "oracle/vectorized.h"

namespace quantfuzz::oracle::fast {
namespace {

// The exponent of `magnitude`, clamped to [min_exponent, max_exponent + 1].
int binade(double magnitude, Format format) {
  return std::clamp(static_cast<int>(std::bit_cast<std::uint64_t>(magnitude) >> 52) - 1023,
                    format.min_exponent, format.max_exponent + 1);
}

// A number whose ULP is the format's spacing in this binade: adding it makes the hardware round to that
// spacing.
double rounder(int exponent, Format format) { return power_of_two(exponent + 53 - format.precision); }

void round_in_place(double* values, int count, Format format) {
  if (format == kFloat64) return;
  if (format == kFloat32)
    return fill_each(values, count, [=](int i) { return double{static_cast<float>(values[i])}; });
  const double limit = power_of_two(format.max_exponent + 1);
  fill_each(values, count, [=](int i) {
    const double magnitude = std::fabs(values[i]);
    const double shift = rounder(binade(magnitude, format), format);
    const double rounded = (magnitude + shift) - shift;
    return std::copysign(rounded >= limit ? kInfinity : rounded, values[i]);
  });
}

void round_to_integers(const double* in, double* out, int count, Rounding rounding) {
  const auto each = [&](auto correct) {
    fill_each(out, count, [=](int i) {
      const double magnitude = std::fabs(in[i]);
      const double nearest =
          std::copysign(magnitude < 0x1p52 ? (magnitude + 0x1p52) - 0x1p52 : magnitude, in[i]);
      return std::copysign(correct(in[i], nearest), in[i]);
    });
  };
  switch (rounding) {
    case Rounding::ties_even: return each([](double, double nearest) { return nearest; });
    case Rounding::floor:
      return each([](double v, double nearest) { return nearest - (nearest > v ? 1.0 : 0.0); });
    case Rounding::ceil:
      return each([](double v, double nearest) { return nearest + (nearest < v ? 1.0 : 0.0); });
    case Rounding::trunc:
      return each([](double v, double nearest) {
        return std::fabs(nearest) - (std::fabs(nearest) > std::fabs(v) ? 1.0 : 0.0);
      });
    default:
      each([](double, double nearest) { return nearest; });
      for (int i = 0; i < count; ++i) {
        if (std::fabs(in[i] - out[i]) == 0.5)
          out[i] = std::copysign(exact::round_to_integer(in[i], rounding), in[i]);
      }
  }
}

// The code nearest to a finite value, or `beyond` if it overflows.
std::uint32_t float_code(const MiniFloat& type, double value, std::uint64_t beyond) {
  const double magnitude = std::fabs(value);
  const int exponent = binade(magnitude, type.format);
  const double shift = rounder(exponent, type.format);
  const std::uint64_t code =
      (static_cast<std::uint64_t>(exponent - type.format.min_exponent) << (type.format.precision - 1)) +
      (std::bit_cast<std::uint64_t>(magnitude + shift) - std::bit_cast<std::uint64_t>(shift));
  const bool has_sign = code != 0 || type.specials != MiniFloat::Specials::nan_for_negative_zero;
  return std::min(code, beyond) | type.sign * (std::signbit(value) & has_sign);
}

// The three functions below take at most a strip, and leave Inf and NaN to encode_non_finite().
void encode_finite(const Integer& type, std::span<const double> values, const Cast& cast,
                   std::uint32_t* codes) {
  const auto highest = static_cast<double>(type.highest_ordinal);
  const double lowest = std::max(static_cast<double>(type.lowest_ordinal),
                                 cast.overflow == Overflow::symmetric ? -highest : -kInfinity);
  const auto mask = static_cast<std::uint32_t>(bit_mask(cast.dtype));
  const int count = static_cast<int>(values.size());
  std::array<double, kStripSize> whole;
  round_to_integers(values.data(), whole.data(), count, cast.rounding);
  fill_each(codes, count, [=, in = whole.data()](int i) {
    const double above = in[i] > lowest ? in[i] : lowest;  // NaN becomes `lowest` too.
    return static_cast<std::uint32_t>(static_cast<std::int32_t>(above < highest ? above : highest)) & mask;
  });
}

void encode_finite(const MiniFloat& type, std::span<const double> values, const Cast& cast,
                   std::uint32_t* codes) {
  const std::uint64_t beyond = cast.overflow == Overflow::plain ? type.overflow_code : type.largest;
  fill_each(codes, static_cast<int>(values.size()),
            [=](int i) { return float_code(type, values[i], beyond); });
  if (cast.rounding == Rounding::ties_even && cast.negative_zero) return;
  // Hardware rounds ties to even. Other rules change only ties, which have few significant bits, and -0.
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (significant_bits(values[i]) <= type.format.precision + 1 || codes[i] == type.sign)
      codes[i] = oracle::encode(values[i], cast);
  }
}

// A codebook only compares, so its exact cast is also its fast one.
void encode_finite(const Codebook& type, std::span<const double> values, const Cast& cast,
                   std::uint32_t* codes) {
  for (const double value : values) *codes++ = type.encode(value, cast.rounding, cast.overflow);
}

// Overwrites the codes of Inf and NaN. Branchless, since test data mixes them in unpredictably.
void encode_non_finite(std::span<const double> values, const Cast& cast, std::uint32_t* codes) {
  const std::uint32_t above = oracle::encode(kInfinity, cast);
  const std::uint32_t below = oracle::encode(-kInfinity, cast);
  const std::uint32_t nan = oracle::encode(kNan, cast);
  const std::uint32_t negative_nan = oracle::encode(-kNan, cast);
  fill_each(codes, static_cast<int>(values.size()), [=](int i) {
    const std::uint32_t code = codes[i];
    const std::uint32_t for_nan = std::signbit(values[i]) ? negative_nan : nan;
    const std::uint32_t for_infinity = values[i] < 0 ? below : above;
    return std::isnan(values[i]) ? for_nan : (std::isinf(values[i]) ? for_infinity : code);
  });
}

// Shifting the fields into a float32 leaves the exponent bias wrong, and the multiplication corrects it.
double ieee_value(const MiniFloat& type, std::uint32_t code) {
  const std::uint32_t magnitude = code & (type.sign - 1);
  const std::uint32_t moved = (code & type.sign) << (32 - type.bits) |
                              magnitude << (kFloat32.precision - type.format.precision) |
                              (magnitude > type.largest ? 0x7F800000 : 0);
  return std::bit_cast<float>(moved) * power_of_two(type.format.min_exponent - kFloat32.min_exponent);
}

// Null unless the format has IEEE 754's Inf and NaN.
const MiniFloat* as_ieee(const NumberFormat& type) {
  const auto* found = std::get_if<MiniFloat>(&type.encoding);
  return found != nullptr && found->specials == MiniFloat::Specials::ieee ? found : nullptr;
}

bool environment_is_default() {
  // fegetenv is slow, so detect flushing and the rounding mode from the results of some arithmetic.
  const volatile float subnormal = 0x1p-140F;
  const volatile float one = 1;
  return subnormal * one != 0 && one + 0x1.8p-24F > one && one + 0x1p-25F == one;
}

}  // namespace

Operands Strip::operands(int index) const {
  Operands values{};
  for (int i = 0; i < operand_count; ++i) values[i] = registers[i][index];
  return values;
}

DefaultFloatEnvironment::DefaultFloatEnvironment() : changed_(!environment_is_default()) {
  if (!changed_) return;
  std::fegetenv(&saved_);
  std::fesetenv(FE_DFL_ENV);
}

DefaultFloatEnvironment::~DefaultFloatEnvironment() {
  if (changed_) std::fesetenv(&saved_);
}

void decode(DType dtype, std::span<const std::uint32_t> codes, double* values) {
  const NumberFormat& type = info(dtype);
  const int count = static_cast<int>(codes.size());
  if (type.bits <= 8)
    return fill_each(values, count, [=, table = type.byte_values.data()](int i) { return table[codes[i]]; });
  if (type.format == kFloat32)
    return fill_each(values, count, [=](int i) { return double{std::bit_cast<float>(codes[i])}; });
  if (const MiniFloat* ieee = as_ieee(type))
    return fill_each(values, count, [=, copy = *ieee](int i) { return ieee_value(copy, codes[i]); });
  for (const std::uint32_t code : codes) *values++ = oracle::decode(dtype, code);
}

void encode(std::span<const double> values, const Cast& cast, std::uint32_t* codes) {
  for (std::size_t first = 0; first < values.size(); first += kStripSize) {
    const auto part = values.subspan(first, std::min<std::size_t>(kStripSize, values.size() - first));
    std::visit([&](const auto& type) { encode_finite(type, part, cast, codes + first); },
               info(cast.dtype).encoding);
  }
  if (count_each(static_cast<int>(values.size()), [=](int i) { return !std::isfinite(values[i]); }) > 0)
    encode_non_finite(values, cast, codes);
}

double decode(DType dtype, std::uint32_t code) {
  const NumberFormat& type = info(dtype);
  if (type.format == kFloat32) return std::bit_cast<float>(code);
  if (type.bits <= 8) return type.byte_values[code];
  return as_ieee(type) != nullptr ? ieee_value(*as_ieee(type), code) : oracle::decode(dtype, code);
}

std::uint32_t encode_nearest(double value, DType dtype) {
  const auto* type = std::get_if<MiniFloat>(&info(dtype).encoding);
  if (type == nullptr || !std::isfinite(value)) return oracle::encode_nearest(value, dtype);
  if (type->format == kFloat32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return float_code(*type, value, type->overflow_code);
}

void run_step(const Step& step, const double* a, const double* b, const double* c, double* out, int count) {
  const double smallest = step.flush ? power_of_two(step.format.min_exponent) : 0;
  const auto flushed = [=](double v) { return std::fabs(v) < smallest ? std::copysign(0.0, v) : v; };
  const auto rounded = [&](auto operation) {
    if (step.flush) {
      fill_each(out, count, [=](int i) { return operation(flushed(a[i]), flushed(b[i])); });
    } else {
      fill_each(out, count, [=](int i) { return operation(a[i], b[i]); });
    }
    round_in_place(out, count, step.format);
    if (step.flush) fill_each(out, count, [=](int i) { return flushed(out[i]); });
  };
  switch (step.op) {
    case Step::Op::constant: return fill_each(out, count, [value = step.constant](int) { return value; });
    case Step::Op::convert: return rounded([](double p, double) { return p; });
    case Step::Op::negate: return fill_each(out, count, [=](int i) { return -a[i]; });
    case Step::Op::add: return rounded([](double p, double q) { return p + q; });
    case Step::Op::multiply: return rounded([](double p, double q) { return p * q; });
    case Step::Op::divide: return rounded([](double p, double q) { return p / q; });
    case Step::Op::round_to_integer: return round_to_integers(a, out, count, step.rounding);
    case Step::Op::absolute: return fill_each(out, count, [=](int i) { return std::fabs(a[i]); });
    case Step::Op::maximum: return fill_each(out, count, [=](int i) { return a[i] < b[i] ? b[i] : a[i]; });
    case Step::Op::minimum: return fill_each(out, count, [=](int i) { return a[i] > b[i] ? b[i] : a[i]; });
    case Step::Op::at_least:
      return fill_each(out, count,
                       [=](int i) { return std::fabs(a[i]) < b[i] ? std::copysign(b[i], a[i]) : a[i]; });
    case Step::Op::if_zero: return fill_each(out, count, [=](int i) { return a[i] == 0 ? b[i] : c[i]; });
    case Step::Op::if_nan:
      return fill_each(out, count, [=](int i) { return std::isnan(a[i]) ? b[i] : a[i]; });
    case Step::Op::rsqrt:
    case Step::Op::exp: return rounded([&](double p, double) { return function_value(step.op, p); });
    case Step::Op::either: return fill_each(out, count, [=](int i) { return a[i]; });
    case Step::Op::fused_multiply_add:  // It would round twice in doubles.
    case Step::Op::power_of_two:
      for (int i = 0; i < count; ++i) out[i] = evaluate_exactly(step, a[i], b[i], c[i]);
  }
}

void evaluate(const Formula& formula, Strip& strip, int count, std::uint32_t* codes, bool* unspecified) {
  auto& registers = strip.registers;
  int next = kOperandCount;
  for (const Step& step : formula.steps) {
    run_step(step, registers[step.a].data(), registers[step.b].data(), registers[step.c].data(),
             registers[next++].data(), count);
  }
  encode({registers[formula.result].data(), static_cast<std::size_t>(count)}, formula.cast, codes);
  for (const Guard& guard : formula.guards) {
    fill_each(unspecified, count, [=, values = registers[guard.operand].data()](int i) {
      const bool trips = guard.trips(values[i]);
      return unspecified[i] || trips;
    });
  }
}

}  // namespace quantfuzz::oracle::fast
