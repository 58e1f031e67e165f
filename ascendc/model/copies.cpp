// Copies between global and local memory, and the scalar unit's accesses to both.
#include <algorithm>
#include <bit>

#include "ascendc/model/global_memory.h"

namespace quantfuzz::ascend::model {
namespace {

constexpr std::int64_t kMaxRows = 4095;
constexpr std::int64_t kMaxRowBytes = (1 << 21) - 1;

bool has_work(const Rows& rows, Local local, Site at) {
  if (rows.count == 0 || rows.bytes == 0) return false;
  require_range("blockCount", rows.count, 0, kMaxRows, at);
  require_range("the row's length in bytes", rows.bytes, 0, kMaxRowBytes, at);
  require_aligned(local.address, kBlockBytes, at);
  return true;
}

// Calls `body` with the source and destination offsets of each pass of SetLoopModePara's two loops.
template <class Body>
void for_each_pass(const CopyLoops& loops, const Body& body) {
  for (std::int64_t outer = 0; outer < loops.size[1]; ++outer) {
    for (std::int64_t inner = 0; inner < loops.size[0]; ++inner)
      body(outer * loops.source_stride[1] + inner * loops.source_stride[0],
           outer * loops.destination_stride[1] + inner * loops.destination_stride[0]);
  }
}

void pad(Bytes to, std::int64_t bytes, const Padding& padding) {
  std::memset(to.undefined, padding.has_value ? 0 : 0xFF, bytes);
  for (std::int64_t i = 0; i < bytes; ++i)
    to.data[i] = padding.has_value ? padding.value >> (i % padding.element_bytes * 8) : kUnsetByte;
}

// With no amounts of padding given, the manual has a row's first element fill its last block. Kernels use
// that to broadcast a row of one element. After a longer row it is junk to them, so there it counts as
// undefined.
void pad_with_first(Bytes row, std::int64_t bytes, std::int64_t padded_bytes, int element_bytes) {
  for (std::int64_t i = bytes; i < padded_bytes; ++i) {
    row.data[i] = row.data[i % element_bytes];
    row.undefined[i] = bytes == element_bytes ? row.undefined[i % element_bytes] : 0xFF;
  }
}

void take_scalar(Bytes from, void* value, int bytes, Site at) {
  if (any_set(from.undefined, bytes))
    report(Rule::undefined, at, "GetValue reads memory that nothing has set");
  std::memcpy(value, from.data, bytes);
}

}  // namespace

void copy(Local to, Global from, Rows rows, Padding padding, Site at) {
  if (!has_work(rows, to, at)) return;
  Core& state = core();
  const std::int64_t left = padding.left * padding.element_bytes,
                     right = padding.right * padding.element_bytes;
  require_range("leftPadding in bytes", left, 0, kBlockBytes, at);
  require_range("rightPadding in bytes", right, 0, kBlockBytes, at);
  if (!padding.has_value && state.modes.has_pad_value)
    padding.has_value = true, padding.value = state.modes.pad_value;
  padding.has_value &= left + right > 0;
  global_memory().note_copy_in(from, rows);
  for_each_pass(state.modes.loops_in, [&](std::int64_t source, std::int64_t destination) {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      std::int64_t length = rows.compact ? rows.bytes : whole_blocks(left + rows.bytes + right);
      if (rows.compact && row + 1 == rows.count)
        length += whole_blocks(rows.count * rows.bytes) - rows.count * rows.bytes;
      const std::int64_t lead = rows.compact ? 0 : left;
      const Bytes target = state.write(Pipe::copy_in, to, destination, length, at);
      pad(target, lead, padding);
      global_memory().read({from.base, from.offset + source}, target + lead, rows.bytes, at);
      if (left + right == 0 && !rows.compact) {
        pad_with_first(target, rows.bytes, length, padding.element_bytes);
      } else {
        pad(target + lead + rows.bytes, length - lead - rows.bytes, padding);
      }
      source += rows.bytes + rows.source_gap;
      destination += length + (rows.compact ? 0 : rows.destination_gap);
    }
  });
}

void copy(Global to, Local from, Rows rows, Site at) {
  if (!has_work(rows, from, at)) return;
  Core& state = core();
  for_each_pass(state.modes.loops_out, [&](std::int64_t source, std::int64_t destination) {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      global_memory().write({to.base, to.offset + destination},
                            state.read(Pipe::copy_out, from, source, rows.bytes, at), rows.bytes,
                            state.modes.atomic != Op::move, at);
      source += rows.compact ? rows.bytes : whole_blocks(rows.bytes) + rows.source_gap;
      destination += rows.bytes + rows.destination_gap;
    }
  });
}

void copy(Local to, Local from, Rows rows, Site at) {
  if (!has_work(rows, to, at)) return;
  require_aligned(from.address, kBlockBytes, at);
  for (std::int64_t row = 0; row < rows.count; ++row) {
    const Bytes source =
        core().read(Pipe::vector, from, row * (rows.bytes + rows.source_gap), rows.bytes, at);
    copy_bytes(core().write(Pipe::vector, to, row * (rows.bytes + rows.destination_gap), rows.bytes, at),
               source, rows.bytes);
  }
}

void copy(Local to, Global from, const Dimension* dimensions, int rank, Padding padding, Site at) {
  require_aligned(to.address, kBlockBytes, at);
  const auto padded = [](const Dimension& each) { return each.left + each.size + each.right; };
  const Dimension& inner = dimensions[0];
  const std::int64_t size = padding.element_bytes;
  std::int64_t rows = inner.size > 0;
  for (int axis = 1; axis < rank; ++axis) rows *= dimensions[axis].size > 0 ? padded(dimensions[axis]) : 0;
  const bool dense = inner.source_stride == 1 && inner.destination_stride == 1;
  for (std::int64_t row = 0; row < rows; ++row) {
    std::int64_t source = 0, destination = 0, rest = row;
    bool row_is_padding = false;
    for (int axis = 1; axis < rank; rest /= padded(dimensions[axis++])) {
      const Dimension& each = dimensions[axis];
      const std::int64_t index = rest % padded(each),
                         nearest = std::clamp<std::int64_t>(index - each.left, 0, each.size - 1);
      row_is_padding |= nearest != index - each.left;
      source += nearest * each.source_stride;
      destination += index * each.destination_stride;
    }
    for (std::int64_t index = 0, run = 1; index < padded(inner); index += run) {
      const std::int64_t nearest = std::clamp<std::int64_t>(index - inner.left, 0, inner.size - 1);
      run = dense && index == inner.left ? inner.size : 1;
      const Bytes target = core().write(
          Pipe::copy_in, to, (destination + index * inner.destination_stride) * size, run * size, at);
      if (padding.has_value && (row_is_padding || nearest != index - inner.left)) {
        pad(target, run * size, padding);
      } else {
        global_memory().read({from.base, from.offset + (source + nearest * inner.source_stride) * size},
                             target, run * size, at);
      }
    }
  }
}

void fill(Global to, std::int64_t count, std::uint64_t value, int element_bytes, Site at) {
  std::uint8_t data[kChunk * 8], undefined[kChunk * 8] = {};
  repeat_element(data, value, element_bytes, kChunk);
  for (std::int64_t done = 0; done < count; done += kChunk)
    global_memory().write({to.base, to.offset + done * element_bytes}, {data, undefined},
                          std::min<std::int64_t>(kChunk, count - done) * element_bytes, false, at);
}

void get_value(Local tensor, std::int64_t offset, void* value, int bytes, Site at) {
  take_scalar(core().read(Pipe::scalar, tensor, offset, bytes, at), value, bytes, at);
}

void set_value(Local tensor, std::int64_t offset, const void* value, int bytes, Site at) {
  const Bytes target = core().write(Pipe::scalar, tensor, offset, bytes, at);
  std::memcpy(target.data, value, bytes);
  std::memset(target.undefined, 0, bytes);
}

void get_value(Global tensor, void* value, int bytes, Site at) {
  std::uint8_t data[8] = {}, undefined[8];
  global_memory().read(tensor, {data, undefined}, bytes, at);
  take_scalar({data, undefined}, value, bytes, at);
}

void set_value(Global tensor, const void* value, int bytes, Site at) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, value, bytes);
  fill(tensor, 1, bits, bytes, at);
}

std::uint64_t cast_scalar(Type to, Type from, std::uint64_t bits, Round round, Site at) {
  require_cast(to, from, round, at);
  std::uint64_t result = 0;
  convert(to, reinterpret_cast<std::uint8_t*>(&result), from, reinterpret_cast<const std::uint8_t*>(&bits), 1,
          round, !is_float(to));
  return result;
}

std::uint8_t* pointer_to(Local tensor) { return core().expose(tensor); }

Local tensor_at(std::uintptr_t pointer, Site at) {
  return core().tensor_at(std::bit_cast<const void*>(pointer), at);
}

}  // namespace quantfuzz::ascend::model
