#include "ascendc/api/variants.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace quantfuzz::ascend::model {
namespace {

// `run` takes no context, so each kernel of the joined plug-in needs a function of its own.
constexpr std::size_t kMaxKernels = 32;

std::span<const Variant> joined;

template <class Tensor>
int dtype_of(const Tensor* tensor) {
  return tensor != nullptr ? tensor->dtype : -1;
}

int dtype_named(const qf2_call* call, const char* name) {
  return dtype_of(qf2_input(call, name) != nullptr ? qf2_input(call, name) : qf2_output(call, name));
}

int dtype_named(const qf_call* call, std::string_view name) {
  const std::pair<std::string_view, const qf_tensor*> tensors[] = {
      {"x", call->x},
      {"scale", call->scale != nullptr ? call->scale : call->y_scale},
      {"offset", call->offset},
      {"group_index", call->group_index},
      {"y", call->y}};
  for (const auto& [own, tensor] : tensors) {
    if (own == name) return dtype_of(tensor);
  }
  return -1;
}

template <auto kEntry, class Call>
int dispatch(std::size_t kernel, const Call* call) {
  for (const Variant& variant : joined) {
    const bool fits = std::ranges::all_of(variant.needs, [&](const Variant::Need& need) {
      const int dtype = need.tensor != nullptr ? dtype_named(call, need.tensor) : -1;
      return dtype < 0 || dtype == need.dtype;
    });
    if (!fits || kernel >= (variant.*kEntry)()->kernel_count) continue;
    if (const int status = (variant.*kEntry)()->kernels[kernel].run(call); status != QF_UNSUPPORTED)
      return status;
  }
  return QF_UNSUPPORTED;
}

template <auto kEntry, class Call, class Kernel, std::size_t... kIndex>
std::vector<Kernel> joined_kernels(std::index_sequence<kIndex...>) {
  if (joined.front().*kEntry == nullptr) return {};
  const auto* first = (joined.front().*kEntry)();
  std::vector<Kernel> kernels(first->kernels, first->kernels + first->kernel_count);
  constexpr std::array<int (*)(const Call*), kMaxKernels> kRuns = {
      +[](const Call* call) { return dispatch<kEntry>(kIndex, call); }...};
  // Past the limit `run` is null, which the harness refuses to load.
  for (std::size_t i = 0; i < kernels.size(); ++i) kernels[i].run = i < kMaxKernels ? kRuns[i] : nullptr;
  return kernels;
}

}  // namespace

const qf_plugin* join_abi1(const Variant* variants, std::size_t count) {
  joined = {variants, count};
  static const auto kernels =
      joined_kernels<&Variant::abi1, qf_call, qf_kernel>(std::make_index_sequence<kMaxKernels>());
  static const qf_plugin plugin = {QF_ABI_VERSION, static_cast<std::uint32_t>(kernels.size()),
                                   kernels.data()};
  return &plugin;
}

const qf2_plugin* join_abi2(const Variant* variants, std::size_t count) {
  joined = {variants, count};
  static const auto kernels =
      joined_kernels<&Variant::abi2, qf2_call, qf2_kernel>(std::make_index_sequence<kMaxKernels>());
  static const qf2_plugin plugin = {sizeof plugin, sizeof(qf2_kernel), kernels.size(), kernels.data()};
  return &plugin;
}

}  // namespace quantfuzz::ascend::model
