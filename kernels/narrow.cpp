#include "kernels/narrow.h"

#include <algorithm>

#include "kernels/arguments.h"
#include "kernels/float_environment.h"
#include "kernels/pipeline.h"

namespace quantfuzz::internal {

std::span<const NarrowCast> narrow_casts() {
  using enum DType;
  using enum RoundMode;
  static constexpr NarrowCast kCasts[] = {
      {int8, round, true},          {int8, floor, true},
      {int8, ceil, true},           {int8, trunc, true},
      {int8, round, false},         {int4, round, true},
      {int4, floor, true},          {int4, ceil, true},
      {int4, trunc, true},          {int4, round, false},
      {uint8, round, true},         {int32, round, true},
      {float8_e4m3fn, round, true}, {float8_e4m3fn, round, false},
      {float8_e5m2, round, true},   {float8_e5m2, round, false},
      {hifloat8, round, true},      {hifloat8, round, false},
      {hifloat8, hybrid, true},     {float16, round, true},
      {float16, round, false},      {bfloat16, round, true},
  };
  return kCasts;
}

Status narrow(std::span<const float> in, void* out, DType to, RoundMode mode, bool saturate,
              std::string_view target) {
  const std::span casts = narrow_casts();
  if (std::none_of(casts.begin(), casts.end(), [&](const NarrowCast& cast) {
        return cast.to == to && cast.mode == mode && cast.saturate == saturate;
      })) {
    return invalid("no operator has this cast");
  }
  const SimdTable* const simd = find_table(target);
  if (simd == nullptr) return invalid("the target is unknown, or this CPU cannot run it");
  if (in.empty()) return {};
  if (out == nullptr) return invalid("the output is null");

  const DefaultFloatEnvironment environment;
  Pipeline pipeline(*simd, {in.data(), DType::float32}, {out, to}, {Arithmetic::none, mode, saturate},
                    Offsets::none);
  const float unused = 0;
  pipeline.run({0, in.size()}, {&unused, &unused, true});
  return {};
}

std::span<const DType> block_casts() {
  using enum DType;
  static constexpr DType kCasts[] = {uint4, float4_e2m1fn, float8_e4m3fn, float8_e5m2, bfloat16};
  return kCasts;
}

Status narrow_as_blocks_do(std::span<const float> in, void* out, DType to, std::string_view target) {
  const SimdTable* const simd = find_table(target);
  if (simd == nullptr) return invalid("the target is unknown, or this CPU cannot run it");
  const SimdTable::Encoder encode = simd->block_encoder(to);
  if (encode == nullptr || in.size() % 1024 != 0) return invalid("no block function has this cast");
  const DefaultFloatEnvironment environment;
  encode(in.data(), in.size(), static_cast<std::byte*>(out));
  return {};
}

}  // namespace quantfuzz::internal
