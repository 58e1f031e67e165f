#include "fuzz/parsers/parser_target.h"
#include "harness/case/filter.h"

void quantfuzz::harness::try_parser(std::string_view bytes) {
  const auto filter = unless_refused([&] { return Filter(bytes); });
  if (!filter) return;
  Call call{&operators().front()};
  call.inputs.x() = Tensor::from_bits(DType::float32, {2, 4}, Bits{0x3F800000});
  call.given(TensorKind::scale) = Tensor::from_bits(DType::float32, {4}, Bits{0x3F800000});
  require(filter->narrowed(*filter).admits(call) == filter->admits(call),
          "narrowing by itself changes nothing");
  for (const FilterKey& key : filter_keys()) {
    for (const std::int64_t value : filter->allowed(key.name).value_or(std::vector<std::int64_t>{}))
      require(Filter(std::string(key.name) + '=' + key.text(value)).allows(key.name, value),
              "a value's text names it");
  }
}
