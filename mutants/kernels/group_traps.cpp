// The Trap paths of group_quant.
#include "mutants/kernels/memory.h"
#include "mutants/kernels/validate.h"

namespace quantfuzz::mutants {
namespace {

constexpr int kRules[] = {QF_GROUP_INDEX_NEGATIVE, QF_GROUP_INDEX_EXCEEDS_ROWS, QF_GROUP_INDEX_DECREASING};

int trap(const qf_call& call, int reason, Index position) {
  if (call.trap_position != nullptr) *call.trap_position = position;
  return reason;
}

bool breaks(const qf_call& call, int rule, Index entry, Range batch) {
  const Index end = group_end(call, entry);
  if (rule == QF_GROUP_INDEX_NEGATIVE) return end < 0 && !has(Fault::no_trap_negative);
  if (rule == QF_GROUP_INDEX_EXCEEDS_ROWS) return end > call.x->shape[0] && !has(Fault::no_trap_exceeds_rows);
  const bool forgets_previous =
      has(call.group_index->dtype == QF_INT32 ? Fault::int32_seam_unchecked : Fault::int64_seam_unchecked);
  const bool first = entry == (forgets_previous ? batch.begin : 0);
  return end < (first ? 0 : group_end(call, entry - 1)) && !has(Fault::no_trap_decreasing);
}

int check_rule_by_rule(const qf_call& call, Range batch) {
  for (const int rule : kRules) {
    for (Index entry = batch.begin; entry < batch.end; ++entry) {
      if (!breaks(call, rule, entry, batch)) continue;
      if (has(Fault::last_of_equal_faults) && rule == QF_GROUP_INDEX_DECREASING) {
        entry = batch.end - 1;
        while (!breaks(call, rule, entry, batch)) --entry;
      }
      return trap(call, rule, has(Fault::position_within_batch) ? entry - batch.begin : entry);
    }
  }
  return QF_OK;
}

int check_entry_by_entry(const qf_call& call, Range batch) {
  for (Index entry = batch.begin; entry < batch.end; ++entry) {
    for (const int rule : kRules) {
      if (breaks(call, rule, entry, batch)) return trap(call, rule, entry);
    }
  }
  return QF_OK;
}

int check_ranges(const qf_call& call) {
  const qf_tensor& ends = *call.group_index;
  const bool narrow = ends.dtype == QF_INT32;
  const Index batch_size = !narrow ? 128 : has(Fault::int32_checked_whole) ? ends.count : 256;
  const bool by_rule = narrow ? !has(Fault::int32_checked_by_entry) : has(Fault::int64_checked_by_rule);
  for (Index begin = 0; begin < ends.count; begin += batch_size) {
    const Range batch{begin, std::min(begin + batch_size, ends.count)};
    if (has(Fault::group_ends_loaded_in_vectors) && ends.count > 32) {
      load_and_discard(address_of(ends, begin), bytes_of(ends, round_up(batch.size(), 8)));
    }
    const int status = by_rule ? check_rule_by_rule(call, batch) : check_entry_by_entry(call, batch);
    if (status != QF_OK) return status;
  }
  return QF_OK;
}

}  // namespace

Index group_end(const qf_call& call, Index group) {
  if (call.group_index->dtype == QF_INT32) return read_element<std::int32_t>(*call.group_index, group);
  const auto end = read_element<std::int64_t>(*call.group_index, group);
  return has(Fault::int64_entries_narrowed) ? static_cast<std::int32_t>(end) : end;
}

int check_last_entry(const qf_call& call) {
  const Index last = call.group_index->count - 1;
  if (group_end(call, last) == call.x->shape[0] || has(Fault::no_trap_last_mismatch)) return QF_OK;
  if (has(Fault::one_group_may_exceed) && call.group_index->dtype == QF_INT64 &&
      group_end(call, last) > call.x->shape[0])
    return QF_OK;
  return trap(call, QF_GROUP_INDEX_LAST_MISMATCH, last);
}

int check_group_index(const qf_call& call) {
  const Index groups = call.group_index->count;
  if (groups == 0) return has(Fault::no_trap_no_groups) ? QF_OK : trap(call, QF_NO_GROUPS, -1);
  if (groups > 1 || has(Fault::one_group_range_checked)) {
    if (const int status = check_ranges(call); status != QF_OK) return status;
  }
  return has(Fault::writes_before_trap) ? QF_OK : check_last_entry(call);
}

}  // namespace quantfuzz::mutants
