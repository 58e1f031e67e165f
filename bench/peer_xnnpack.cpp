// XNNPACK's convert operators, which multiply by one scale for the whole tensor. The signatures are those of
// Debian 12's release. The library is loaded at run time, because linking to the system's folder would also
// bring in its older copies of our other libraries.
#include <memory>

#include "bench/baselines.h"
#include "bench/loaded_function.h"

namespace quantfuzz::bench {
namespace {

constexpr const char* kLibrary = "libXNNPACK.so";

void require_success(int status) {
  if (status != 0) throw std::runtime_error("XNNPACK refused the workload");
}

// The types of the arguments must be exactly those of the function.
template <class... Arguments>
void call_xnnpack(const std::string& name, Arguments... arguments) {
  require_success(loaded_function<int(Arguments...)>(kLibrary, name)(arguments...));
}

}  // namespace

bool has_xnnpack() {
  // The releases that added a step to reshape an operator also changed the other signatures.
  static const bool found = find_function(kLibrary, "xnn_setup_convert_nc_f32_qs8") != nullptr &&
                            find_function(kLibrary, "xnn_reshape_convert_nc_f32_qs8") == nullptr;
  return found;
}

Call prepare_xnnpack(const Workload& workload) {
  void* const none = nullptr;  // For the allocator and the thread pool.
  call_xnnpack("xnn_initialize", none);
  const float scale = *reinterpret_cast<const float*>(workload.scale.bytes.get());
  const auto rows = static_cast<std::size_t>(workload.size.rows);
  const auto columns = static_cast<std::size_t>(workload.size.columns);
  const std::int8_t zero_point = 0;
  const std::uint32_t flags = 0;
  const bool widens = workload.work.op == Operator::antiquant;
  void* convert = nullptr;
  if (widens) {
    call_xnnpack("xnn_create_convert_nc_qs8_f32", columns, columns, columns, scale, zero_point, flags,
                 &convert);
  } else {
    // XNNPACK is given a divisor, and multiplies by its reciprocal.
    call_xnnpack("xnn_create_convert_nc_f32_qs8", columns, columns, columns, 1 / scale, zero_point,
                 std::int8_t{-128}, std::int8_t{127}, flags, &convert);
  }
  const std::shared_ptr<void> owned(convert, loaded_function<int(void*)>(kLibrary, "xnn_delete_operator"));
  call_xnnpack(widens ? "xnn_setup_convert_nc_qs8_f32" : "xnn_setup_convert_nc_f32_qs8", convert, rows,
               workload.x.bytes.get(), workload.y.bytes.get(), none);
  return [owned, run = loaded_function<int(void*, void*)>(kLibrary, "xnn_run_operator")] {
    require_success(run(owned.get(), nullptr));
  };
}

}  // namespace quantfuzz::bench
