// The lists of template arguments that a templated entry is built for, and the choice among them at run time.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>

#include "model.h"

namespace quantfuzz::ascend::model {

// The values of one template parameter. It has none if it is a build option, such as the kernel's type.
struct Choices {
  constexpr Choices() = default;
  // The first `ranges` pairs of `given` are inclusive ranges, and the rest are single values.
  constexpr Choices(int ranges, std::initializer_list<std::uint64_t> given) {
    const std::uint64_t* next = given.begin();
    if (ranges != 0) ranges = static_cast<int>(*next++);
    for (; ranges > 0; --ranges, next += 2) {
      for (std::uint64_t value = next[0]; value <= next[1]; ++value) values[count++] = value;
    }
    for (; next != given.end(); ++next) values[count++] = *next;
  }
  std::size_t count = 0;
  std::uint64_t values[64] = {};
};

// One ASCENDC_TPL_ARGS_SEL, which stands for every combination of its choices.
struct Selection {
  constexpr Selection(std::initializer_list<Choices> given) {
    for (const Choices& each : given) {
      if (each.count > 0) parameters[count++] = each;
    }
  }
  std::size_t count = 0;
  Choices parameters[24];
};

template <const auto& kSelections, std::size_t kIndex, std::uint64_t... kChosen, class Wanted, class Entry>
bool call_if_selected(const Wanted& wanted, const Entry& entry) {
  constexpr std::size_t kNext = sizeof...(kChosen);
  if constexpr (kNext == kSelections[kIndex].count) {
    return entry.template operator()<kChosen...>(), true;
  } else {
    return kNext < wanted.size() && [&]<std::size_t... kValue>(std::index_sequence<kValue...>) {
      return ((wanted[kNext] == kSelections[kIndex].parameters[kNext].values[kValue] &&
               call_if_selected<kSelections, kIndex, kChosen...,
                                kSelections[kIndex].parameters[kNext].values[kValue]>(wanted, entry)) ||
              ...);
    }(std::make_index_sequence<kSelections[kIndex].parameters[kNext].count>());
  }
}

template <const auto& kSelections, class Wanted, class Entry>
void call_selected(const Wanted& wanted, const Entry& entry, Site at = Site::here()) {
  if (wanted.empty())
    out_of_range("the tiling did not call GET_TPL_TILING_KEY, so the launcher must set template_arguments",
                 at);
  const bool called = [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return (call_if_selected<kSelections, kIndex>(wanted, entry) || ...);
  }(std::make_index_sequence<sizeof kSelections / sizeof(Selection)>());
  if (!called) out_of_range("the tiling chose template arguments that ASCENDC_TPL_SEL does not list", at);
}

template <class... Forms>
struct AnyOf : Forms... {
  using Forms::operator()...;
};
template <class... Forms>
AnyOf(Forms...) -> AnyOf<Forms...>;

}  // namespace quantfuzz::ascend::model

// Calls entry<...>(arguments) with the template arguments that `tiling` chose. Up to three types may come
// before the numbers. The namespace that holds the kernel's ASCENDC_TPL_SEL must be open.
// clang-format off
#define QF_CALL_TEMPLATE(entry, tiling, ...)                                                      \
  ::quantfuzz::ascend::model::call_selected<kAscendcTplSel>((tiling).template_arguments,          \
    ::quantfuzz::ascend::model::AnyOf{                                                            \
      [&]<auto... kRest>() QF_RETURNS(entry<kRest...>(__VA_ARGS__)),                              \
      [&]<auto kA, auto... kRest>() QF_RETURNS(entry<QF_TYPE(kA), kRest...>(__VA_ARGS__)),        \
      [&]<auto kA, auto kB, auto... kRest>()                                                      \
          QF_RETURNS(entry<QF_TYPE(kA), QF_TYPE(kB), kRest...>(__VA_ARGS__)),                     \
      [&]<auto kA, auto kB, auto kC, auto... kRest>()                                             \
          QF_RETURNS(entry<QF_TYPE(kA), QF_TYPE(kB), QF_TYPE(kC), kRest...>(__VA_ARGS__))})
#define QF_RETURNS(...) -> decltype(__VA_ARGS__) { return __VA_ARGS__; }
// clang-format on
#define QF_TYPE(number) typename ::quantfuzz::ascend::model::TypeNumbered<number>::type

// clang-format off
enum : std::uint8_t {
  C_DT_FLOAT = 0, C_DT_FLOAT16 = 1, C_DT_INT8 = 2, C_DT_INT32 = 3, C_DT_UINT8 = 4, C_DT_INT16 = 6,
  C_DT_UINT16 = 7, C_DT_UINT32 = 8, C_DT_INT64 = 9, C_DT_UINT64 = 10, C_DT_BOOL = 12, C_DT_BF16 = 27,
  C_DT_INT4 = 29, C_DT_HIFLOAT8 = 34, C_DT_FLOAT8_E5M2 = 35, C_DT_FLOAT8_E4M3FN = 36, C_DT_FLOAT8_E8M0 = 37,
  C_DT_FLOAT4_E2M1 = 40, C_DT_FLOAT4_E1M2 = 41
};
// clang-format on

#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...) \
  [[maybe_unused]] static constexpr ::quantfuzz::ascend::model::Selection kAscendcTplSel[] = {__VA_ARGS__};
#define ASCENDC_TPL_ARGS_SEL(...) \
  ::quantfuzz::ascend::model::Selection { __VA_ARGS__ }
#define ASCENDC_TPL_UI_LIST 0
#define ASCENDC_TPL_UI_RANGE 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_UINT_SEL(name, form, ...) ::quantfuzz::ascend::model::Choices(form, {__VA_ARGS__})
#define ASCENDC_TPL_BOOL_SEL(name, ...) ASCENDC_TPL_UINT_SEL(name, 0, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_SEL(name, ...) ASCENDC_TPL_UINT_SEL(name, 0, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) ASCENDC_TPL_UINT_SEL(name, 0, __VA_ARGS__)
// A launcher itself instantiates an entry with one of the next two. The last three are build options.
#define ASCENDC_TPL_FORMAT_SEL(...) ::quantfuzz::ascend::model::Choices()
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(...) ::quantfuzz::ascend::model::Choices()
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) ::quantfuzz::ascend::model::Choices()
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) ::quantfuzz::ascend::model::Choices()
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) ::quantfuzz::ascend::model::Choices()
