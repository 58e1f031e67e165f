// XNNPACK's convert operators, which multiply by one scale for the whole tensor.
// XNNPACK is optional, and clang-tidy also parses this file where it is not installed.
#if __has_include(<xnnpack.h>)
#include <xnnpack.h>

#include <memory>
#include <stdexcept>

#include "bench/baselines.h"

namespace quantfuzz::bench {
namespace {

void require_success(xnn_status status) {
  if (status != xnn_status_success) throw std::runtime_error("XNNPACK refused the workload");
}

}  // namespace

Call prepare_xnnpack(const Workload& workload) {
  require_success(xnn_initialize(nullptr));
  const float scale = *reinterpret_cast<const float*>(workload.scale.bytes.get());
  const auto [rows, columns] = workload.size;
  std::uint8_t* const x = workload.x.bytes.get();
  std::uint8_t* const y = workload.y.bytes.get();
  xnn_operator_t convert = nullptr;
  if (workload.work.op == Operator::antiquant) {
    require_success(xnn_create_convert_nc_qs8_f32(columns, columns, columns, scale, 0, 0, &convert));
    require_success(xnn_setup_convert_nc_qs8_f32(convert, rows, reinterpret_cast<const std::int8_t*>(x),
                                                 reinterpret_cast<float*>(y), nullptr));
  } else {
    // XNNPACK is given a divisor, and multiplies by its reciprocal.
    require_success(
        xnn_create_convert_nc_f32_qs8(columns, columns, columns, 1 / scale, 0, -128, 127, 0, &convert));
    require_success(xnn_setup_convert_nc_f32_qs8(convert, rows, reinterpret_cast<const float*>(x),
                                                 reinterpret_cast<std::int8_t*>(y), nullptr));
  }
  return [owned = std::shared_ptr<xnn_operator>(convert, xnn_delete_operator)] {
    require_success(xnn_run_operator(owned.get(), nullptr));
  };
}

}  // namespace quantfuzz::bench
#endif
