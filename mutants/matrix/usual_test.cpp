#include "mutants/matrix/usual_test.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "harness/generate/space.h"
#include "oracle/evaluator.h"

namespace quantfuzz::mutants {
namespace {

using namespace harness;

double normal(Random& random) {
  return std::sqrt(-2 * std::log(1 - random.unit())) * std::cos(2 * std::numbers::pi * random.unit());
}

template <class Draw>
void fill(std::optional<Tensor>& tensor, const Draw& draw) {
  if (!tensor) return;
  Bits bits(tensor->count());
  for (std::uint64_t& each : bits) each = bits_of(draw(), tensor->dtype());
  tensor = tensor->with_repeated_bits(bits);
}

Case usual_case(const Space& space, Random& random) {
  Signature signature = random.pick(space.signatures());
  const Granularity granularity = random.pick(space.granularities());
  const Shape shape = {random.pick({1, 4, 16, 32}), random.pick({32, 64, 128, 256, 1024})};
  if (space.op().has_attribute("axis")) signature.attrs.axis = random.pick({-1, 0});
  if (granularity == Granularity::block) signature.attrs.group_size = random.pick({32, 128});
  const std::int64_t groups = std::min<std::int64_t>(shape[0], random.pick({1, 2, 4}));
  Case input = blank_case(signature, shape, granularity, groups);
  input.cores = random.pick({1, 4});

  // Choose scales as calibration would: three or four standard deviations fill the range of the codes.
  const Inverse inverse = inverse_of(input);
  const double range = std::min(highest_value(inverse.quantized), 32768.0);
  const double gain = inverse.offset_first ? 4 / range : range / 4;
  fill(input.inputs.x(), [&] {
    return inverse.offset_first ? std::clamp(normal(random) * range / 4, -range, range) : normal(random);
  });
  fill(input.given(TensorKind::scale),
       [&] { return std::pow(gain * (1 + random.unit() / 3), 1.0 / inverse.scale_power); });
  fill(input.given(TensorKind::offset), [&] { return static_cast<double>(random.between(-4, 4)); });
  std::int64_t end = 0;
  const std::int64_t rows_each = shape[0] / groups;
  fill(input.given(TensorKind::index), [&] { return static_cast<double>(end += rows_each); });
  return input;
}

// Tensor memory like that of a framework's allocator: aligned, padded on both sides, and reused across calls.
class Buffer {
 public:
  const qf_tensor* hold(DType dtype, Shape shape) {
    shape_ = std::move(shape);
    const std::int64_t count = element_count(shape_);
    lines_.resize(
        std::max<std::size_t>(lines_.size(), byte_size(dtype, count) / sizeof(Line) + 2 * kSlackLines));
    tensor_ = {&lines_[kSlackLines], shape_.data(), count, static_cast<std::int32_t>(shape_.size()),
               static_cast<std::int32_t>(dtype)};
    return &tensor_;
  }

  [[nodiscard]] Tensor view() const {
    return Tensor::borrow(static_cast<DType>(tensor_.dtype), shape_, tensor_.data);
  }

 private:
  static constexpr std::size_t kSlackLines = 8;
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };
  std::vector<Line> lines_;
  Shape shape_;
  qf_tensor tensor_{};
};

bool close_enough(DType dtype, std::uint64_t expected, std::uint64_t got, Tolerance tolerance) {
  if (same_value(dtype, expected, got)) return true;
  if (tolerance == Tolerance::none) return false;
  if (std::abs(ordinal(dtype, expected) - ordinal(dtype, got)) <= 1) return true;
  const double value = value_of(dtype, expected);
  return !is_integer(dtype) && std::fabs(value_of(dtype, got) - value) <= 1e-3 * std::fabs(value);
}

bool passes(const qf_kernel& kernel, const Case& input, Tolerance tolerance,
            std::array<Buffer, kSlotCount>& buffers) {
  std::array<const qf_tensor*, kSlotCount> tensors{};
  for (const TensorSpec& spec : input.op->inputs) {
    const auto& tensor = input.inputs[spec];
    if (!tensor) continue;
    tensors[spec.slot()] = buffers[spec.slot()].hold(tensor->dtype(), tensor->shape());
    tensor->copy_to(static_cast<std::byte*>(tensors[spec.slot()]->data));
  }
  for (const TensorSpec& spec : input.op->outputs) {
    if (const auto type = result_type(input, spec))
      tensors[spec.slot()] = buffers[spec.slot()].hold(type->dtype, type->shape);
  }
  const Attrs& attrs = input.attrs;
  const qf_call call = {kernel.op,
                        tensors[0],
                        tensors[1],
                        tensors[2],
                        tensors[3],
                        tensors[kMaxInputs],
                        tensors[kMaxInputs + 1],
                        attrs.axis,
                        attrs.group_size,
                        static_cast<std::int32_t>(attrs.scale_op),
                        static_cast<std::int32_t>(attrs.round_mode),
                        attrs.sqrt_mode,
                        attrs.saturate,
                        attrs.device_asserts,
                        input.cores};
  if (kernel.run(&call) != QF_OK) return false;

  const Outputs expected = expected_outputs(input, Recipe{}, Tier::fast);
  for (const TensorSpec& spec : input.op->outputs) {
    if (!expected[spec]) continue;
    const Tensor got = buffers[spec.slot()].view();
    for (std::int64_t i = 0; i < got.count(); ++i) {
      if (!close_enough(got.dtype(), expected[spec]->bits(i), got.bits(i), tolerance)) return false;
    }
  }
  return true;
}

}  // namespace

bool usual_test_fails(const qf_kernel& kernel, Tolerance tolerance, std::uint64_t seed,
                      std::int64_t most_cases) {
  const Space space(subject_from_kernel(kernel));
  Random random(seed);
  std::array<Buffer, kSlotCount> buffers;
  for (std::int64_t i = 0; i < most_cases; ++i) {
    if (!passes(kernel, usual_case(space, random), tolerance, buffers)) return true;
  }
  return false;
}

}  // namespace quantfuzz::mutants
