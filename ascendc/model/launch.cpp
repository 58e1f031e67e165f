// One launch: from a plug-in's call to its status.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "ascendc/model/global_memory.h"
#include "ascendc/model/scheduler.h"

namespace quantfuzz::ascend {
namespace model {
namespace {

constexpr int kMaxCores = 65535;

// The model's state is global, as the API's is, so launches take turns.
std::recursive_mutex launch_mutex;
GlobalMemory* active_memory = nullptr;
std::int64_t active_key = -1;

template <class AbiTensor>
Region region_for(const char* name, const AbiTensor& tensor, Region::Role role) {
  constexpr int kBits[] = {32, 16, 16, 8, 8, 4, 32, 64};
  int bits = tensor.dtype <= QF_INT64                                ? kBits[tensor.dtype]
             : tensor.dtype == QF_INT16 || tensor.dtype == QF_UINT16 ? 16
                                                                     : 8;
  std::int64_t bytes = (tensor.count * bits + 7) / 8;
  if constexpr (std::is_same_v<AbiTensor, qf2_tensor>) {
    if (tensor.bytes < bytes) bits = 4;  // A packed layout.
    bytes = tensor.bytes;
  }
  return {name,  static_cast<std::uint8_t*>(tensor.data),
          bytes, role,
          bits,  tensor.rank > 0 ? tensor.shape[tensor.rank - 1] : 0};
}

std::vector<std::uint8_t> output_bytes(const std::vector<Region>& regions) {
  std::vector<std::uint8_t> bytes;
  for (const Region& region : regions) {
    if (region.role == Region::Role::output)
      bytes.insert(bytes.end(), region.data, region.data + region.bytes);
  }
  return bytes;
}

void run_once(GlobalMemory& memory, int arch, int cores, bool reversed, detail::Body body) {
  active_memory = &memory;
  run_cores(arch, cores, reversed, body);
  memory.check_cores_apart();
  memory.check_outputs_defined();
}

void describe(const Stop& stop, qf2_details& details) {
  if (stop.rule == nullptr) {
    std::snprintf(details.message, sizeof details.message, "%s (%s:%d)", stop.message, stop.at.file,
                  stop.at.line);
    return;
  }
  // The line is part of the kind, so that each place is a finding of its own and shrinking stays at it.
  std::snprintf(details.fault_kind, sizeof details.fault_kind, stop.at.line > 0 ? "%s_%d" : "%s", stop.rule,
                stop.at.line);
  std::snprintf(details.message, sizeof details.message, "%s", stop.message);
  const std::size_t length = std::strlen(stop.at.file), room = sizeof details.fault_file - 1;
  std::snprintf(details.fault_file, room + 1, "%s", stop.at.file + (length > room ? length - room : 0));
  details.fault_line = stop.at.line;
}

int run(std::vector<Region> regions, qf2_details& details, int arch, const Options& options,
        detail::Body body) {
  const std::scoped_lock lock(launch_mutex);
  regions.insert(regions.end(), launcher_regions().begin(), launcher_regions().end());
  GlobalMemory memory(regions);
  active_key = options.tiling_key;
  int status = QF_OK;
  try {
    set_waived(options.waive, std::getenv("QUANTFUZZ_ASCEND_WAIVE"));
    if (options.cores < 1 || options.cores > kMaxCores)
      stop(Rule::range, {"", 0}, "the launch has %d cores, outside 1 to %d", options.cores, kMaxCores);
    run_once(memory, arch, options.cores, false, body);
    if (memory.cores_overlapped()) {
      // The overlap was waived, which is safe only if the order of the cores does not matter.
      const std::vector<std::uint8_t> forward = output_bytes(regions);
      GlobalMemory again(regions);
      run_once(again, arch, options.cores, true, body);
      if (output_bytes(regions) != forward)
        report(Rule::core_order, memory.overlap_site(),
               "the outputs change when the cores run in reverse order");
    }
  } catch (const Stop& stop) {
    describe(stop, details);
    status = stop.rule != nullptr ? QF_FAILED : QF_INVALID_ARGUMENT;
  }
  active_memory = nullptr;
  if (details.size >= sizeof details) {
    details.has_tiling_key = options.tiling_key >= 0;
    details.tiling_key = options.tiling_key;
    details.work_tile_rows = memory.work_tile().rows;
    details.work_tile_columns = memory.work_tile().columns;
    details.outputs_unjudged = options.rules_only;
  }
  return status;
}

}  // namespace

GlobalMemory& global_memory() { return core(), *active_memory; }

std::uint64_t tiling_key() { return std::max<std::int64_t>(active_key, 0); }

}  // namespace model

using model::Region;

int detail::launch(const qf2_call* call, int arch, const Options& options, Body body) {
  std::vector<Region> regions;
  for (const auto* each = call->inputs; *each != nullptr; ++each)
    regions.push_back(model::region_for((*each)->name, **each, Region::Role::input));
  for (const auto* each = call->outputs; *each != nullptr; ++each)
    regions.push_back(model::region_for((*each)->name, **each, Region::Role::output));
  return model::run(std::move(regions), *call->details, arch, options, body);
}

int detail::launch(const qf_call* call, int arch, const Options& options, Body body) {
  std::vector<Region> regions;
  const auto add = [&](const char* name, const qf_tensor* tensor, Region::Role role) {
    if (tensor != nullptr) regions.push_back(model::region_for(name, *tensor, role));
  };
  add("x", call->x, Region::Role::input);
  add("scale", call->scale, Region::Role::input);
  add("offset", call->offset, Region::Role::input);
  add("group_index", call->group_index, Region::Role::input);
  add("y", call->y, Region::Role::output);
  add("scale", call->y_scale, Region::Role::output);
  if (qf2_details* details = qf2_private_details(call))
    return model::run(std::move(regions), *details, arch, options, body);

  // Another caller made this call, and has room only for a message.
  qf2_details own{};
  const int status = model::run(std::move(regions), own, arch, options, body);
  if (status != QF_OK && call->message != nullptr)
    std::snprintf(call->message, QF_MESSAGE_SIZE, status == QF_FAILED ? "%.500s [%s] (%s:%d)" : "%.500s",
                  own.message, own.fault_kind, own.fault_file, own.fault_line);
  return status;
}

}  // namespace quantfuzz::ascend
