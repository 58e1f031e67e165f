// Correct kernels, each with some unusual behaviour that the harness could mistake for a bug.
#include <cfenv>
#include <cstdlib>
#include <thread>
#include <vector>

#include "mutants/catalog.h"
#include "mutants/kernels/kernels.h"
#include "mutants/kernels/memory.h"
#include "mutants/kernels/validate.h"

namespace quantfuzz::mutants {
namespace {

// The scale that each element takes, for quantize and ascend_quant.
class Channels {
 public:
  explicit Channels(const qf_call& call) : count_(call.scale->count) {
    for (Index axis = axis_of(call) + 1; axis < call.x->rank; ++axis) stride_ *= call.x->shape[axis];
  }
  Index operator()(Index element) const { return element / stride_ % count_; }

 private:
  Index count_;
  Index stride_ = 1;
};

// The cast to float8_e4m3fn or float8_e5m2, as a search among the format's values.
std::uint32_t nearest_float8(float v, int dtype) {
  if (std::isnan(v)) return 0;
  std::uint32_t low = 0;
  std::uint32_t high = dtype == QF_FLOAT8_E4M3FN ? 0x7E : 0x7B;
  while (low < high) {
    const std::uint32_t code = (low + high) / 2;
    const float midpoint = (decode(code, dtype) + decode(code + 1, dtype)) / 2;
    if (std::fabs(v) > midpoint || (std::fabs(v) == midpoint && code % 2 == 1)) {
      low = code + 1;
    } else {
      high = code;
    }
  }
  return low | (std::signbit(v) ? 0x80 : 0);
}

// Computes each step in double and rounds it to float32. Double has enough bits that this double rounding
// gives the same result as float32 arithmetic.
int quantize_in_double(const qf_call& call) {
  if (const int status = validate_quantize(call); status != QF_OK) return status;
  const auto narrow = [](double v) -> double { return static_cast<float>(v); };
  const auto flushed = [](double v) { return std::fabs(v) < FLT_MIN ? v * 0 : v; };
  const Channels channel(call);
  const int dtype = call.y->dtype;
  for (Index i = 0; i < call.x->count; ++i) {
    const double x = load(*call.x, i);
    double scale = load(*call.scale, channel(i));
    if (call.sqrt_mode != 0) scale = narrow(scale * scale);
    double v =
        call.scale_op == QF_MULTIPLY ? narrow(x * scale) : flushed(narrow(flushed(x) / flushed(scale)));
    if (call.offset != nullptr) v = narrow(v + load(*call.offset, channel(i)));
    const bool searched = dtype == QF_FLOAT8_E4M3FN || dtype == QF_FLOAT8_E5M2;
    store_code(*call.y, i, searched ? nearest_float8(v, dtype) : encode(v, dtype, call.round_mode));
  }
  return QF_OK;
}

float ascend_value(const qf_call& call, Index i, Index channel) {
  const float scale = load(*call.scale, channel);
  const float product = load(*call.x, i) * scale * (call.sqrt_mode != 0 ? scale : 1);
  return product + (call.offset != nullptr ? load(*call.offset, channel) : 0);
}

int ascend_quant_backwards(const qf_call& call) {
  if (const int status = validate_ascend_quant(call); status != QF_OK) return status;
  const Channels channel(call);
  for (Index i = call.x->count - 1; i >= 0; --i) {
    store_code(*call.y, i, encode(ascend_value(call, i, channel(i)), call.y->dtype, call.round_mode));
  }
  return QF_OK;
}

int ascend_quant_in_environment(const qf_call& call) {
  if (const int status = validate_ascend_quant(call); status != QF_OK) return status;
  const Channels channel(call);
  const float largest = call.y->dtype == QF_INT8 ? 127 : 7;
  std::vector<float> values(call.x->count);
  for (Index i = 0; i < call.x->count; ++i) {
    const float v = ascend_value(call, i, channel(i));
    values[i] = std::isnan(v) ? 0 : std::clamp(v, -largest - 1, largest);
  }
  constexpr int kModes[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
  const int saved = std::fegetround();
  std::fesetround(kModes[call.round_mode]);
  const volatile float* value = values.data();  // Keeps the rounding between the two changes of mode.
  for (Index i = 0; i < call.x->count; ++i) store_code(*call.y, i, std::lrint(value[i]));
  std::fesetround(saved);
  std::feraiseexcept(FE_INVALID | FE_INEXACT);  // A kernel may leave status flags raised.
  return QF_OK;
}

int group_quant_by_column(const qf_call& call) {
  if (const int status = validate_group_quant(call); status != QF_OK || call.x->count == 0) return status;
  std::vector<Index> ends(call.group_index->count);
  for (Index group = 0; group < std::ssize(ends); ++group) ends[group] = group_end(call, group);
  const Index width = call.x->shape[1];
  const float offset = call.offset != nullptr ? load(*call.offset, 0) : 0;
  for (Index column = 0; column < width; ++column) {
    for (Index row = 0; row < call.x->shape[0]; ++row) {
      const Index group = std::upper_bound(ends.begin(), ends.end(), row) - ends.begin();
      const float v =
          load(*call.x, row * width + column) * load(*call.scale, group * width + column) + offset;
      store_code(*call.y, row * width + column, encode(v, call.y->dtype));
    }
  }
  return QF_OK;
}

void quantize_token(const qf_call& call, Index row) {
  const Index width = last_dimension(*call.x);
  const int dtype = call.y->dtype;
  // Magnitudes compare as their bits do, with NaN the largest. This keeps a NaN's payload, which the contract
  // allows.
  std::uint32_t amax = 0;
  for (Index i = row * width; i < (row + 1) * width; ++i) {
    amax = std::max(amax, encode(load(*call.x, i), QF_FLOAT32) & 0x7FFFFFFF);
  }
  const float scale = -(decode(amax, QF_FLOAT32) * (-1 / decode(encode(INFINITY, dtype), dtype)));
  store_code(*call.y_scale, row, encode(scale, QF_FLOAT32) | (std::isnan(scale) ? 0x80000123 : 0));
  for (Index i = row * width; i < (row + 1) * width; ++i) {
    std::uint32_t code = encode(divide(load(*call.x, i), scale), dtype, QF_ROUND, call.saturate != 0);
    if (dtype == QF_FLOAT8_E5M2 && std::isnan(decode(code, dtype))) code = 0xFD;
    store_code(*call.y, i, code);
  }
}

int per_token_quant_on_threads(const qf_call& call) {
  if (const int status = validate_per_token_quant(call); status != QF_OK) return status;
  const Index rows = call.y_scale->count;
  const Index threads = std::min<Index>({call.cores, rows, 3});
  const auto work = [&](Index thread) {
    for (Index row = thread; row < rows; row += threads) quantize_token(call, row);
  };
  std::vector<std::thread> others;
  for (Index thread = 1; thread < threads; ++thread) others.emplace_back(work, thread);
  work(0);
  for (std::thread& other : others) other.join();
  return QF_OK;
}

// Loops over the scales rather than the elements, and caches each code's result for the current scale.
int antiquant_by_table(const qf_call& call) {
  if (const int status = validate_antiquant(call); status != QF_OK || call.x->count == 0) return status;
  const Index m = call.x->shape[0];
  const Index n = call.x->shape[1];
  Index block_rows = m;
  Index block_columns = n;
  if (call.group_size > 0) {
    block_rows = axis_of(call) == 0 ? std::min(call.group_size, m) : 1;
    block_columns = axis_of(call) == 1 ? std::min(call.group_size, n) : 1;
  } else if (call.scale->count > 1) {
    (axis_of(call) == 0 ? block_rows : block_columns) = 1;
  }
  const int dtype = call.x->dtype;
  const bool half = call.scale->dtype == QF_FLOAT16 && (dtype == QF_HIFLOAT8 || !is_float8(dtype));
  std::array<std::uint32_t, 256> table{};
  std::vector<Index> filled_for(table.size(), -1);
  for (Index block = 0; block < call.scale->count; ++block) {
    const Index top = block / ceil_div(n, block_columns) * block_rows;
    const Index left = block % ceil_div(n, block_columns) * block_columns;
    for (Index row = top; row < std::min(top + block_rows, m); ++row) {
      for (Index i = row * n + left; i < row * n + std::min(left + block_columns, n); ++i) {
        const std::uint32_t code = load_code(*call.x, i);
        if (filled_for[code] != block) {
          const float sum =
              decode(code, dtype) + (call.offset != nullptr ? load(*call.offset, block) : -0.0F);
          const float product = (half ? round_to_float16(sum) : sum) * load(*call.scale, block);
          table[code] = encode(product, call.y->dtype, QF_ROUND, !half);
          filled_for[code] = block;
        }
        store_code(*call.y, i, table[code]);
      }
    }
  }
  return QF_OK;
}

int antiquant_with_scratch(const qf_call& call) {
  if (const int status = validate_antiquant(call); status != QF_OK || call.x->count == 0) return status;
  static std::vector<std::uint8_t> workspace;  // Grows, and keeps what earlier calls left.
  const Index bytes = bytes_of(*call.y, call.y->count);
  workspace.resize(std::max<Index>(std::ssize(workspace), bytes));
  std::memcpy(call.y->data, call.x->data, bytes_of(*call.x, call.x->count));
  qf_tensor x = *call.x;
  qf_tensor y = *call.y;
  x.data = call.y->data;
  y.data = workspace.data();
  qf_call staged = call;
  staged.x = &x;
  staged.y = &y;
  const int status = antiquant(staged);
  std::memcpy(call.y->data, workspace.data(), bytes);
  return status;
}

constexpr std::uint32_t kOverread = 48;
constexpr std::uint32_t kAlignment = 64;

int quantize_overreading(const qf_call& call) {
  const int status = quantize_in_double(call);
  if (status != QF_OK || call.x->count == 0) return status;
  for (const qf_tensor* input : {call.x, call.scale, call.offset}) {
    if (input != nullptr) load_and_discard(address_of(*input, input->count), kOverread);
  }
  return status;
}

int antiquant_aligned(const qf_call& call) {
  for (const qf_tensor* tensor : {call.x, call.scale, call.offset, call.y}) {
    if (tensor != nullptr && tensor->count != 0) require_aligned(tensor->data, kAlignment);
  }
  return antiquant_by_table(call);
}

// This control declares no validation, so the harness must not send it invalid input. It crashes on such
// input to expose that mistake.
int group_quant_trusting(const qf_call& call) {
  if (group_quant_by_column(call) != QF_OK) std::raise(SIGSEGV);
  return QF_OK;
}

int per_token_quant_aborting(const qf_call& call) {
  if (per_token_quant(call) != QF_OK) std::abort();
  return QF_OK;
}

int group_quant_one_error_code(const qf_call& call) {
  qf_call quiet = call;
  quiet.trap_position = nullptr;
  quiet.message = nullptr;
  return group_quant_by_column(quiet) == QF_OK ? QF_OK : QF_INVALID_ARGUMENT;
}

int quantize_narrow(const qf_call& call) {
  if (call.x->dtype != QF_FLOAT32 || call.y->dtype != QF_INT8) std::raise(SIGSEGV);
  return call.sqrt_mode != 0 ? QF_UNSUPPORTED : quantize_in_double(call);
}

template <int (*kKernel)(const qf_call&)>
constexpr qf_kernel control(const char* op, const char* name,
                            qf_kernel declared = {.validation = QF_VALIDATES_REASONS}) {
  declared.op = op;
  declared.run = with_fault<kKernel>;
  declared.name = name;
  return declared;
}

constexpr Control kControls[] = {
    {control<quantize>("quantize", "plain_quantize"), "the mutants' kernel with no fault", true},
    {control<ascend_quant>("ascend_quant", "plain_ascend_quant"), "the mutants' kernel with no fault", true},
    {control<group_quant>("group_quant", "plain_group_quant"), "the mutants' kernel with no fault", true},
    {control<per_token_quant>("per_token_quant", "plain_per_token_quant"),
     "the mutants' kernel with no fault", true},
    {control<antiquant>("antiquant", "plain_antiquant"), "the mutants' kernel with no fault", true},
    {control<quantize_in_double>("quantize", "in_double"),
     "double arithmetic; 8-bit floats by binary search"},
    {control<ascend_quant_backwards>("ascend_quant", "backwards"), "last element first, a nibble at a time"},
    {control<ascend_quant_in_environment>("ascend_quant", "in_environment"),
     "sets the rounding mode, restores it, and leaves status flags raised"},
    {control<group_quant_by_column>("group_quant", "by_column"), "column-major; groups by binary search"},
    {control<per_token_quant_on_threads>("per_token_quant", "on_threads"),
     "real threads on interleaved rows; other bits for NaN"},
    {control<antiquant_by_table>("antiquant", "by_table"), "a table of results for each scale"},
    {control<antiquant_with_scratch>("antiquant", "with_scratch"),
     "uses y as scratch, and keeps a workspace between calls"},
    {control<quantize_overreading>("quantize", "overreading",
                                   {.validation = QF_VALIDATES_REASONS, .overread_bytes = kOverread}),
     "reads the 48 bytes past each input that it declares"},
    {control<antiquant_aligned>("antiquant", "aligned",
                                {.validation = QF_VALIDATES_REASONS, .alignment = kAlignment}),
     "crashes without the 64-byte alignment that it declares"},
    {control<group_quant_trusting>("group_quant", "trusting", {.validation = QF_VALIDATES_NONE}),
     "declares no validation, and crashes on invalid input"},
    {control<per_token_quant_aborting>("per_token_quant", "aborting", {.validation = QF_VALIDATES_REFUSES}),
     "refuses by abort()"},
    {control<group_quant_one_error_code>("group_quant", "one_error_code",
                                         {.validation = QF_VALIDATES_REFUSES}),
     "refuses with one status for every cause"},
    {control<quantize_narrow>("quantize", "narrow", {.supports = "x=float32 y_dtype=int8"}),
     "crashes outside the dtypes that it declares, and skips sqrt mode"},
};

}  // namespace

std::span<const Control> first_controls() { return kControls; }

}  // namespace quantfuzz::mutants
