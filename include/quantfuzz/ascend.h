// Runs an Ascend C kernel on the CPU model, from a plug-in's `run`. See docs/ascend-c.md.
#ifndef QUANTFUZZ_ASCEND_H
#define QUANTFUZZ_ASCEND_H

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include "plugin2.h"

namespace quantfuzz::ascend {

// The local memory (UB) of one core, by __NPU_ARCH__.
constexpr std::int64_t local_memory_bytes(int arch) {
  return std::int64_t{arch == 2002 ? 256 : arch == 2201 ? 192 : arch == 3510 ? 248 : 118} << 10;
}

// A tensor of either ABI. It converts to the GM_ADDR that an entry takes, which is null if the call lacks it.
struct Tensor {
  Tensor(std::nullptr_t = nullptr) {}
  Tensor(const qf_tensor* tensor) { assign(tensor); }
  Tensor(const qf2_tensor* tensor) { assign(tensor); }
  Tensor(void* bytes, int element_dtype, std::vector<std::int64_t> dimensions)
      : data(static_cast<std::uint8_t*>(bytes)),
        dtype(element_dtype),
        shape(static_cast<decltype(dimensions)&&>(dimensions)) {}
  operator std::uint8_t*() const { return data; }

  std::uint8_t* data = nullptr;
  int dtype = -1;  // enum qf_dtype or qf2_dtype
  std::vector<std::int64_t> shape;

 private:
  template <class Abi>
  void assign(const Abi* tensor) {
    if (tensor != nullptr)
      *this = {tensor->data, tensor->dtype, {tensor->shape, tensor->shape + tensor->rank}};
  }
};

// Global memory beyond the call's tensors, which the rules cover too.
class Memory : public Tensor {
 public:
  // A workspace, in which undefined data may be left. It starts with a pattern, not with zeros.
  explicit Memory(std::size_t bytes);
  static Memory output(int dtype, const std::vector<std::int64_t>& shape);
  // Its elements are first, first + step, and so on. For float8_e8m0fnu these are the codes.
  static Memory input(int dtype, const std::vector<std::int64_t>& shape, double first, double step = 0);
  ~Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

 private:
  struct Contents;
  explicit Memory(const Contents& contents);
  std::size_t bytes_;
};

struct Options {
  int cores = 1;
  std::int64_t tiling_key = -1;  // For TILING_KEY_IS and the report. Negative if the kernel has none.
  const char* waive = nullptr;   // Rules not to report, such as "scalar_wait alignment_120".
  bool rules_only = false;       // The kernel is not the call's operator, so its outputs are not judged.
};

// What an operator's host code decided.
struct Tiling : Options {
  bool accepted = false;  // If not, `launch` refuses the call, or with `rules_only` skips it.
  char refusal[QF_MESSAGE_SIZE] = "";
  std::size_t workspace_bytes = 0;
  std::vector<std::uint64_t> template_arguments;  // As given to GET_TPL_TILING_KEY.
  mutable std::vector<std::uint8_t> data;
  operator std::uint8_t*() const { return data.data(); }
};

// One attribute of an operator, for its host code.
struct Attribute {
  template <class T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
  Attribute(T value) : integer(value) {}
  Attribute(double value) : real(static_cast<float>(value)), is_real(true) {}
  Attribute(const char* value) : text(value) {}
  // A list, of the element type that the host code reads.
  template <class T>
  Attribute(const std::vector<T>& values) : integer(values.size()), list(values.size() * sizeof(T)) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const T value = values[i];
      __builtin_memcpy(&list[i * sizeof value], &value, sizeof value);
    }
  }

  std::int64_t integer = 0;  // Also the length of a list.
  float real = 0;
  bool is_real = false;
  const char* text = nullptr;
  std::vector<std::uint8_t> list;
};

// The number that host code has for a qf_dtype, as in the attribute `dst_type`.
int host_dtype(int dtype);

namespace detail {
struct Body {
  void (*call)(const void* function);
  const void* function;
};
int launch(const qf_call* call, int arch, const Options& options, Body body);
int launch(const qf2_call* call, int arch, const Options& options, Body body);
Tiling run_tiling(int arch, const char* op, int cores, std::initializer_list<Tensor> inputs,
                  std::initializer_list<Tensor> outputs, std::initializer_list<Attribute> attributes);
inline char* message_of(const qf_call* call) { return call->message; }
inline char* message_of(const qf2_call* call) { return call->details->message; }
}  // namespace detail

#ifdef __NPU_ARCH__
// Calls `body` once for each core, and returns the status that `run` should return. A broken rule is a
// finding, and a trap refuses the call.
template <class Call, class Function>
int launch(const Call* call, const Options& options, const Function& body) {
#ifdef QF_BUILT_TILING_KEY
  // This variant holds the code of one key, so the call is left to the others.
  if (options.tiling_key != QF_BUILT_TILING_KEY) return QF_UNSUPPORTED;
#endif
  const auto run = [&] { body(); };
  return detail::launch(call, __NPU_ARCH__, options,
                        {[](const void* f) { (*static_cast<decltype(&run)>(f))(); }, &run});
}

template <class Call, class Function>
int launch(const Call* call, std::int64_t cores, const Function& body) {
  return launch(call, Options{static_cast<int>(cores)}, body);
}

template <class Call, class Function>
int launch(const Call* call, const Tiling& tiling, const Function& body) {
  if (tiling.accepted) return launch(call, static_cast<const Options&>(tiling), body);
  if (char* message = detail::message_of(call)) qf2_private_copy(message, QF_MESSAGE_SIZE, tiling.refusal);
  return tiling.rules_only ? QF_UNSUPPORTED : QF_INVALID_ARGUMENT;
}

// Runs the host code that IMPL_OP_OPTILING registered as `op`, for a chip with that many vector cores. The
// lists are in the order of the operator's definition, with nullptr for an absent input.
static inline Tiling run_tiling(const char* op, std::int64_t cores, std::initializer_list<Tensor> inputs,
                                std::initializer_list<Tensor> outputs,
                                std::initializer_list<Attribute> attributes = {}) {
  return detail::run_tiling(__NPU_ARCH__, op, static_cast<int>(cores), inputs, outputs, attributes);
}
#endif

}  // namespace quantfuzz::ascend

#endif  // QUANTFUZZ_ASCEND_H
