#include "ascendc/model/global_memory.h"

#include <algorithm>
#include <cinttypes>

namespace quantfuzz::ascend::model {
namespace {

std::int64_t distance(const Region& region, const std::uint8_t* pointer) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(pointer) -
                                   reinterpret_cast<std::uintptr_t>(region.data));
}

}  // namespace

Region* GlobalMemory::region_of(const std::uint8_t* base) {
  // A base just past a tensor is still that tensor's, unless it is inside another. The harness keeps more
  // than this clear around each.
  for (const std::int64_t margin : {0, 256}) {
    for (Region& region : regions_) {
      const std::int64_t offset = distance(region, base);
      if (offset >= 0 &&
          offset < region.bytes + (region.role == Region::Role::workspace && margin > 0 ? 1 : margin))
        return &region;
    }
  }
  return nullptr;
}

GlobalMemory::Part GlobalMemory::check(Global tensor, std::int64_t bytes, Use use, Site at) {
  const Rule rule = use == Use::read ? Rule::global_read : Rule::global_write;
  const char* const verb = use == Use::read ? "reads" : "writes";
  if (tensor.base == nullptr) stop(rule, at, "%s a global tensor whose address is null", verb);
  Region* const region = region_of(tensor.base);
  if (region == nullptr) return {nullptr, 0, 0, bytes};  // The launcher's own memory, of unknown size.
  const std::int64_t begin = distance(*region, tensor.base) + tensor.offset;
  if (use != Use::read && region->role == Region::Role::input)
    stop(rule, at, "writes the input %s", region->name);
  if (begin < 0 || begin + bytes > region->bytes)
    report(rule, at, "%s %" PRId64 " bytes at byte %" PRId64 " of %s, which has %" PRId64, verb, bytes, begin,
           region->name, region->bytes);
  const std::int64_t first = std::clamp<std::int64_t>(begin, 0, region->bytes);
  const std::int64_t end = std::clamp<std::int64_t>(begin + bytes, 0, region->bytes);
  if (region->role != Region::Role::input && end > first && core_count() > 1) {
    Access* const last = accesses_.empty() ? nullptr : &accesses_.back();
    if (last != nullptr && last->region == region && last->end == first && last->core == core().index &&
        last->use == use && last->at.line == at.line) {
      last->end = end;
    } else {
      accesses_.push_back({region, first, end, core().index, use, at});
    }
  }
  return {region, first, end > first ? first - begin : 0, end - first};
}

void GlobalMemory::read(Global from, Bytes to, std::int64_t bytes, Site at) {
  const Part part = check(from, bytes, Use::read, at);
  if (part.bytes < bytes) std::memset(to.undefined, 0xFF, bytes);
  if (part.bytes == 0) return;
  to = to + part.skipped;
  std::memcpy(to.data, from.base + from.offset + part.skipped, part.bytes);
  std::memset(to.undefined, 0, part.bytes);
  if (part.region == nullptr || part.region->undefined.empty()) return;
  for (std::int64_t i = 0; i < part.bytes; ++i)
    to.undefined[i] = part.region->undefined[part.begin + i] != 0 ? 0xFF : 0;
}

void GlobalMemory::write(Global to, Bytes from, std::int64_t bytes, bool atomic, Site at) {
  const Part part = check(to, bytes, atomic ? Use::atomic : Use::write, at);
  if (part.bytes == 0) return;
  from = from + part.skipped;
  std::uint8_t* const target = to.base + to.offset + part.skipped;
  if (atomic) {
    const Modes& set = core().modes;
    const std::int64_t size = bytes_of(set.atomic_type);
    for (std::int64_t done = 0; done + size <= part.bytes; done += kChunk * size) {
      require_operation(apply(set.atomic, set.atomic_type, target + done, target + done, from.data + done,
                              std::min<std::int64_t>(kChunk, (part.bytes - done) / size),
                              core().saturates(set.atomic_type)),
                        set.atomic_type, at);
    }
  } else {
    std::memcpy(target, from.data, part.bytes);
  }
  if (part.region == nullptr) return;
  std::vector<std::uint8_t>& undefined = part.region->undefined;
  std::uint8_t number = 0;
  if (any_set(from.undefined, part.bytes)) {
    // Only what is still undefined at the end is a fault: kernels store whole blocks and then mend the tail.
    undefined.resize(part.region->bytes);
    auto site = std::ranges::find_if(undefined_sites_,
                                     [&](Site each) { return each.line == at.line && each.file == at.file; });
    if (site == undefined_sites_.end()) site = undefined_sites_.insert(site, at);
    number = std::min<std::int64_t>(site - undefined_sites_.begin() + 1, 255);
  }
  if (undefined.empty()) return;
  for (std::int64_t i = 0; i < part.bytes; ++i) {
    if (from.undefined[i] != 0 || !atomic) undefined[part.begin + i] = from.undefined[i] != 0 ? number : 0;
  }
}

void GlobalMemory::note_copy_in(Global from, const Rows& rows) {
  if (regions_.empty() || region_of(from.base) != regions_.data() || regions_[0].row_elements == 0) return;
  if (last_copy_core_ == core().index) {
    tile_.rows = std::max(tile_.rows, last_copy_.rows);
    tile_.columns = std::max(tile_.columns, last_copy_.columns);
  }
  const std::int64_t width = regions_[0].row_elements, length = rows.bytes * 8 / regions_[0].element_bits;
  last_copy_core_ = core().index;
  last_copy_ = length % width == 0 ? WorkTile{rows.count * (length / width), 0} : WorkTile{0, length};
}

void GlobalMemory::check_cores_apart() {
  std::ranges::sort(accesses_, {},
                    [](const Access& each) { return std::tuple(each.region, each.begin, each.core); });
  std::vector<Access> open;  // Those that reach the current byte: at most one for each core and use.
  for (const Access& access : accesses_) {
    std::erase_if(
        open, [&](const Access& each) { return each.region != access.region || each.end <= access.begin; });
    Access* same = nullptr;
    for (Access& other : open) {
      if (other.core == access.core && other.use == access.use) same = &other;
      if (other.core == access.core || (other.use == access.use && access.use != Use::write)) continue;
      const Access& writer = other.use != Use::read ? other : access;
      const Access& second = other.use != Use::read ? access : other;
      report(Rule::core_overlap, writer.at,
             "core %d writes byte %" PRId64
             " of %s, which core %d %s at line %d with no SyncAll between them",
             writer.core, access.begin, access.region->name, second.core,
             second.use == Use::read ? "reads" : "writes", second.at.line);
      overlapped_ = true;
      overlap_site_ = writer.at;
    }
    if (same == nullptr) {
      open.push_back(access);
    } else if (access.end > same->end) {
      *same = access;
    }
  }
  accesses_.clear();
}

void GlobalMemory::check_outputs_defined() const {
  for (const Region& region : regions_) {
    if (region.role != Region::Role::output) continue;
    std::uint8_t last = 0;
    for (std::size_t i = 0; i < region.undefined.size(); ++i) {
      if (region.undefined[i] == 0 || region.undefined[i] == last) continue;
      last = region.undefined[i];
      report(Rule::undefined, undefined_sites_[last - 1],
             "byte %zu of %s comes from memory or a register that nothing had set", i, region.name);
    }
  }
}

}  // namespace quantfuzz::ascend::model
