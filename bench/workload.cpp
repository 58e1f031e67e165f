#include "bench/workload.h"

#include <algorithm>
#include <cstring>
#include <random>
#include <stdexcept>

#include "kernels/arguments.h"
#include "kernels/dtypes.h"
#include "kernels/ggml_layout.h"
#include "kernels/narrow.h"

namespace quantfuzz::bench {
namespace {

// Tensor values repeat with this period, twice a prime, which is too long for a branch predictor to learn.
constexpr std::size_t kPeriod = 2 * 262147;

void require(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message);
}

template <class Draw>
void fill(const Tensor& tensor, Draw draw) {
  std::vector<float> values(std::min(tensor.count(), kPeriod));
  std::generate(values.begin(), values.end(), draw);
  const std::size_t period = internal::byte_size(internal::bit_width(tensor.dtype), values.size());
  std::uint8_t* const bytes = tensor.bytes.get();
  if (tensor.dtype == DType::float32) {
    std::memcpy(bytes, values.data(), period);
  } else {
    require(internal::narrow(values, bytes, tensor.dtype, RoundMode::round, true, {}));
  }
  for (std::size_t done = period; done < tensor.size_in_bytes(); done += period) {
    std::memcpy(bytes + done, bytes, std::min(period, tensor.size_in_bytes() - done));
  }
}

std::vector<std::int64_t> scale_shape(const Work& work, Size size) {
  switch (work.granularity) {
    case Granularity::tensor: break;
    case Granularity::row: return {size.rows};
    case Granularity::column: return {size.columns};
    case Granularity::row_group: return {kRowGroups, size.columns};
    case Granularity::column_group: return {size.rows, (size.columns - 1) / kColumnGroupSize + 1};
    case Granularity::tile:
      return {(size.rows - 1) / work.block[0] + 1, (size.columns - 1) / work.block[1] + 1};
  }
  return {1};
}

// The tensor x or y of a workload.
Tensor make_data(const Work& work, DType dtype, Size size) {
  const bool ggml = work.op == Operator::ggml_quant || work.op == Operator::ggml_antiquant;
  if (!ggml || internal::is_float(dtype)) return {dtype, {size.rows, size.columns}};
  const std::size_t bytes =
      internal::ggml_block_bytes(dtype == DType::int8 ? GgmlType::q8_0 : GgmlType::q4_0);
  return {DType::uint8,
          {size.rows, static_cast<std::int64_t>(size.columns / internal::kGgmlElements * bytes)}};
}

float largest_code(DType dtype) {
  if (dtype == DType::int4) return 7;
  return internal::is_float8(dtype) ? 400 : 127;
}

}  // namespace

Tensor::Tensor(DType element, std::vector<std::int64_t> dimensions)
    : dtype(element),
      shape(std::move(dimensions)),
      bytes(hwy::AllocateAligned<std::uint8_t>(size_in_bytes())) {
  if (!bytes) throw std::bad_alloc();
  std::memset(bytes.get(), 0, size_in_bytes());
}

std::size_t Tensor::count() const { return internal::element_count(shape); }

std::size_t Tensor::size_in_bytes() const { return internal::byte_size(internal::bit_width(dtype), count()); }

Workload::Workload(const Work& what, Size dimensions)
    : work(what),
      size(dimensions),
      x(make_data(work, work.x, size)),
      scale(work.scale, scale_shape(work, size)),
      group_index(DType::int32, {kRowGroups}),
      y(make_data(work, work.y, size)) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run times the same data.
  std::normal_distribution<float> normal;
  std::uniform_real_distribution<float> uniform(-1, 1);
  const bool widens = work.op == Operator::antiquant;
  const float largest = largest_code(widens ? work.x : work.y);
  const bool restores = work.op == Operator::block_antiquant || work.op == Operator::ggml_antiquant;
  fill(restores ? y : x,
       [&] { return widens ? uniform(random) * largest : std::clamp(normal(random), -4.4F, 4.4F); });
  if (work.granularity == Granularity::tile) {
    if (work.offset != 0) offset.emplace(DType::float32, scale.shape);
    if (work.op == Operator::ggml_antiquant) require(ggml_quant(y.view(), x.mutable_view(), ggml_type()));
    if (work.op == Operator::block_antiquant)
      require(dynamic_quant(y.view(), x.mutable_view(), scale.mutable_view(), std::nullopt, {work.block}));
    return;
  }

  const bool multiplies = work.op == Operator::ascend_quant || work.op == Operator::group_quant ||
                          work.scale_op == ScaleOp::multiply;
  fill(scale, [&] {
    const float step = (4.5F + uniform(random) / 2) / largest;
    return multiplies ? 1 / step : step;
  });
  if (work.offset != 0) {
    offset.emplace(work.scale, work.op == Operator::group_quant ? std::vector<std::int64_t>{1} : scale.shape);
    fill(*offset, [&] { return static_cast<float>(work.offset); });
  }

  const std::span ends(reinterpret_cast<std::int32_t*>(group_index.bytes.get()), kRowGroups);
  for (std::int32_t& end : ends) end = static_cast<std::int32_t>(random() % (size.rows + 1));
  std::sort(ends.begin(), ends.end());
  ends.back() = static_cast<std::int32_t>(size.rows);
}

void Workload::run(const Execution& execution) const {
  const std::optional<TensorView> offsets = offset ? std::optional(offset->view()) : std::nullopt;
  const MutableTensorView out = y.mutable_view();
  switch (work.op) {
    case Operator::quantize:
      return require(quantize(x.view(), scale.view(), offsets, out, quantize_options(), execution));
    case Operator::ascend_quant:
      return require(ascend_quant(x.view(), scale.view(), offsets, out,
                                  {.axis = axis(), .round_mode = work.round_mode}, execution));
    case Operator::group_quant:
      return require(group_quant(x.view(), scale.view(), group_index.view(), offsets, out, execution));
    case Operator::per_token_quant:
      return require(per_token_quant(x.view(), out, scale.mutable_view(), {}, execution));
    case Operator::dynamic_quant:
      return require(dynamic_quant(x.view(), out, scale.mutable_view(),
                                   offset ? std::optional(offset->mutable_view()) : std::nullopt,
                                   {work.block}, execution));
    case Operator::block_antiquant:
      return require(block_antiquant(x.view(), scale.view(), offsets, out, {work.block}, execution));
    case Operator::ggml_quant: return require(ggml_quant(x.view(), out, ggml_type(), execution));
    case Operator::ggml_antiquant: return require(ggml_antiquant(x.view(), out, ggml_type(), execution));
    case Operator::antiquant:
      return require(antiquant(x.view(), scale.view(), offsets, out, antiquant_options(), execution));
  }
}

Plan Workload::plan() const {
  const std::optional<TensorView> offsets = offset ? std::optional(offset->view()) : std::nullopt;
  Plan plan;
  require(work.op == Operator::quantize
              ? plan.quantize(x.view(), scale.view(), offsets, y.mutable_view(), quantize_options())
              : plan.antiquant(x.view(), scale.view(), offsets, y.mutable_view(), antiquant_options()));
  return plan;
}

}  // namespace quantfuzz::bench
