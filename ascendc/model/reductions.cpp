// Vector operations on local memory that move data between elements: reductions, broadcasts and gathers.
#include <vector>

#include "ascendc/model/runs.h"

namespace quantfuzz::ascend::model {
namespace {

// The elements that reduce to one result.
class Gathered {
 public:
  explicit Gathered(Type type) : type_(type), size_(bytes_of(type)) {}

  void add(Bytes from, std::int64_t count, std::int64_t first_index) {
    values_.insert(values_.end(), from.data, from.data + count * size_);
    undefined_ |= any_set(from.undefined, count * size_);
    starts_.push_back({first_index, count});
  }

  // Writes the result, if there were elements, and starts anew.
  void finish(Op op, Results results, Local to, std::int64_t offset, Site at) {
    if (values_.empty()) return;
    const std::int64_t count = std::ssize(values_) / size_;
    const std::vector<std::uint8_t> original =
        results == Results::value ? std::vector<std::uint8_t>() : values_;
    require_operation(fold(op, type_, values_.data(), count, core().saturates(type_)), type_, at);
    std::int64_t index = original.empty() ? 0 : index_of(type_, values_.data(), original.data(), count);
    for (const auto& [first, length] : starts_) {
      if (index < length) {
        index += first;
        break;
      }
      index -= length;
    }
    const std::int64_t bytes = results < Results::value ? 2 * size_ : size_;
    const Bytes target = core().write(Pipe::vector, to, offset, bytes, at);
    if (results != Results::index)
      std::memcpy(target.data + (results == Results::index_value ? size_ : 0), values_.data(), size_);
    if (results != Results::value)
      std::memcpy(target.data + (results == Results::value_index ? size_ : 0), &index, size_);
    std::memset(target.undefined, undefined_ ? 0xFF : 0, bytes);
    result_ = {0, undefined_};
    std::memcpy(&result_.bits, values_.data(), size_);
    values_.clear();
    starts_.clear();
    undefined_ = false;
  }

  [[nodiscard]] Core::Sum last_result() const { return result_; }

 private:
  Core::Sum result_;
  Type type_;
  std::int64_t size_;
  std::vector<std::uint8_t> values_;
  std::vector<std::pair<std::int64_t, std::int64_t>> starts_;  // The first index and the length of each run.
  bool undefined_ = false;
};

void move_element(const Operand& to, std::int64_t to_byte, const Operand& from, std::int64_t from_byte,
                  Site at) {
  const std::int64_t size = bytes_of(to.type);
  const Bytes source = core().read(Pipe::vector, from.tensor, from_byte, size, at);
  copy_bytes(core().write(Pipe::vector, to.tensor, to_byte, size, at), source, size);
}

void require_both_aligned(const Operand& to, const Operand& from, Site at) {
  require_aligned(to.tensor.address, kBlockBytes, at);
  require_aligned(from.tensor.address, kBlockBytes, at);
}

}  // namespace

void reduce(Op op, Group group, Results results, const Operand& to, const Operand& from, Extent extent,
            Site at) {
  const std::int64_t size = bytes_of(from.type), lanes = kVectorBytes / size;
  const std::int64_t length = group == Group::pair     ? 2
                              : group == Group::block  ? lanes / 8
                              : group == Group::repeat ? lanes
                                                       : INT64_MAX;
  const std::int64_t result_bytes = results < Results::value ? 2 * size : size;
  const std::int64_t per_repeat = std::max<std::int64_t>(lanes / length, 1);
  require_aligned(to.tensor.address,
                  group == Group::pair    ? kBlockBytes
                  : group == Group::block ? 8 * size
                                          : size,
                  at);
  Gathered gathered(from.type);
  std::int64_t current = 0;
  // The destination's repeat stride counts the results of one repeat.
  const auto finish = [&] {
    gathered.finish(
        op, results, to.tensor,
        (current / per_repeat * to.repeat_stride * per_repeat + current % per_repeat) * result_bytes, at);
  };
  Source source(from);
  for_each_run({&from}, extent, at, [&](const Run& run) {
    const Bytes values = source.read(run, at);
    for (std::int64_t done = 0; done < run.count;) {
      const std::int64_t flat = run.flat + done, part = std::min(run.count - done, length - flat % length);
      if (flat / length != current) finish();
      current = flat / length;
      gathered.add(values + done * size, part, flat % length);
      done += part;
    }
  });
  finish();
  if (op != Op::add || group != Group::all) return;
  core().last_sum = gathered.last_result();
  // On this chip the count form's result passes through the scalar unit, which waits for it.
  if (core().arch == 2201 && !extent.repeated) core().await(Pipe::scalar, core().signal(Pipe::vector));
}

std::uint64_t last_sum(Site at) {
  if (core().last_sum.undefined)
    report(Rule::undefined, at, "reads the sum of no ReduceSum, or of memory that nothing has set");
  return core().last_sum.bits;
}

void reduce_rows(Op op, const Operand& to, const Operand& from, Matrix matrix, bool across, Site at) {
  require_both_aligned(to, from, at);
  const std::int64_t size = bytes_of(from.type);
  const std::int64_t run = across ? 1 : matrix.columns;
  Gathered gathered(from.type);
  for (std::int64_t result = 0; result < (across ? matrix.columns : matrix.rows); ++result) {
    for (std::int64_t i = 0; i < (across ? matrix.rows : 1); ++i) {
      const std::int64_t index = across ? i * matrix.pitch + result : result * matrix.pitch;
      gathered.add(core().read(Pipe::vector, from.tensor, index * size, run * size, at), run, 0);
    }
    gathered.finish(op, Results::value, to.tensor, result * size, at);
  }
}

void broadcast_axis(const Operand& to, const Operand& from, Axes axes, Site at) {
  require_both_aligned(to, from, at);
  const std::int64_t bytes = bytes_of(to.type, axes.inner);
  for (std::int64_t outer = 0; outer < axes.outer; ++outer) {
    const Bytes source = core().read(Pipe::vector, from.tensor, outer * bytes, bytes, at);
    const Bytes target =
        core().write(Pipe::vector, to.tensor, outer * axes.middle * bytes, axes.middle * bytes, at);
    for (std::int64_t i = 0; i < axes.middle; ++i) copy_bytes(target + i * bytes, source, bytes);
  }
}

void broadcast_blocks(const Operand& to, const Operand& from, int repeats, Site at) {
  require_both_aligned(to, from, at);
  const std::int64_t size = bytes_of(to.type);
  for (std::int64_t repeat = 0; repeat < repeats; ++repeat) {
    Register eight;  // Copied first, because the destination may cover the source.
    const Bytes values = {eight.data, eight.undefined};
    copy_bytes(values, core().read(Pipe::vector, from.tensor, repeat * 8 * size, 8 * size, at), 8 * size);
    for (std::int64_t block = 0; block < 8; ++block) {
      const Bytes target =
          core().write(Pipe::vector, to.tensor,
                       (repeat * to.repeat_stride + block * to.block_stride) * kBlockBytes, kBlockBytes, at);
      with_unsigned(size, [&]<class U>(U) {
        repeat_element(target.data, element<U>(values.data, block), sizeof(U), kBlockBytes / sizeof(U));
        repeat_element(target.undefined, element<U>(values.undefined, block), sizeof(U),
                       kBlockBytes / sizeof(U));
      });
    }
  }
}

void transpose(std::initializer_list<Local> to, std::initializer_list<Local> from, std::int64_t rows,
               std::int64_t columns, int element_bytes, Site at) {
  const std::int64_t bytes = rows * columns * element_bytes;
  require_range("the count", rows * columns, 0, core().capacity, at);
  if (bytes <= 0) return;
  std::vector<std::uint8_t> room(2 * bytes);  // Copied first, because the destination may cover the source.
  const Bytes matrix = {room.data(), room.data() + bytes};
  std::int64_t done = 0;
  for (const Local tensor : from) {
    const std::int64_t part = bytes / std::ssize(from);
    require_aligned(tensor.address, kBlockBytes, at);
    copy_bytes(matrix + done, core().read(Pipe::vector, tensor, 0, part, at), part);
    done += part;
  }
  done = 0;
  for (const Local tensor : to) {
    const std::int64_t part = bytes / std::ssize(to);
    require_aligned(tensor.address, kBlockBytes, at);
    const Bytes target = core().write(Pipe::vector, tensor, 0, part, at);
    for (std::int64_t byte = 0; byte + element_bytes <= part; byte += element_bytes, ++done)
      copy_bytes(target + byte, matrix + (done % rows * columns + done / rows) * element_bytes,
                 element_bytes);
  }
}

void move_indexed(bool scatter, const Operand& to, const Operand& from, Local offsets, std::int64_t base,
                  std::int64_t count, Site at) {
  require_both_aligned(to, from, at);
  const std::int64_t size = bytes_of(to.type);
  const Bytes all = core().read(Pipe::vector, offsets, 0, count * 4, at);
  if (any_set(all.undefined, count * 4))
    report(Rule::undefined, at, "an offset comes from memory that nothing has set");
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t byte = base + element<std::uint32_t>(all.data, i);
    require_aligned(byte, size, at);
    move_element(to, scatter ? byte : i * size, from, scatter ? i * size : byte, at);
  }
}

std::int64_t gather_mask(const Operand& to, const Operand& from, const Operand& pattern, int repeats,
                         std::int64_t count, Site at) {
  require_both_aligned(to, from, at);
  if (pattern.is_scalar) require_range("the pattern", static_cast<std::int64_t>(pattern.scalar), 1, 7, at);
  const std::int64_t size = bytes_of(to.type);
  std::int64_t kept = 0;
  for (std::int64_t repeat = 0; repeat < repeats; ++repeat) {
    for (std::int64_t i = 0; i < count; ++i) {
      const auto number = static_cast<std::int64_t>(pattern.scalar);
      const bool picked = pattern.is_scalar
                              ? number == 7 || (number <= 2 ? i % 2 == number - 1 : i % 4 == number - 3)
                              : (*core().read(Pipe::vector, pattern.tensor,
                                              repeat * pattern.repeat_stride * kBlockBytes + i / 8, 1, at)
                                         .data >>
                                     i % 8 &
                                 1) != 0;
      if (picked) move_element(to, kept++ * size, from, offset_of(from, {repeat, i, 1, 0}), at);
    }
  }
  return kept;
}

}  // namespace quantfuzz::ascend::model
