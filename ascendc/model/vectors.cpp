// Element-wise vector operations on local memory.
#include "ascendc/model/runs.h"

namespace quantfuzz::ascend::model {

void set_mask(std::uint64_t mask, Type widest, Site at) {
  Modes& set = modes();
  if (set.counter_mask) {
    set.mask[0] = mask;
    return;
  }
  require_range("the mask", static_cast<std::int64_t>(mask), 0,
                kVectorBytes * 8 / std::max(bits_of(widest), 16), at);
  const auto low_bits = [](std::uint64_t count) {
    return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
  };
  set.mask[0] = low_bits(mask);
  set.mask[1] = mask > 64 ? low_bits(mask - 64) : 0;
}

void compute(Op op, const Operand& to, const Operand& a, const Operand& b, Extent extent, Site at) {
  Source first(a), second(b);
  const bool saturate = core().saturates(to.type);
  for_each_run({&to, &a, &b}, extent, at, [&](const Run& run) {
    const Bytes x = first.read(run, at), y = second.read(run, at), result = write_run(to, run, at);
    require_operation(apply(op, to.type, result.data, x.data, y.data, run.count, saturate), to.type, at);
    spread_undefined(op, to.type, result.undefined, x.undefined, y.undefined, run.count);
  });
}

void move_repeats(const Operand& to, const Operand& from, Extent extent, Site at) {
  if (!modes().counter_mask) return compute(Op::move, to, from, from, extent, at);
  const auto one_repeat = [](Operand operand, std::int64_t repeat) {
    operand.tensor.address += repeat * operand.repeat_stride * kBlockBytes;
    operand.repeat_stride = operand.block_stride * (kVectorBytes / kBlockBytes);
    return operand;
  };
  for (std::int64_t repeat = 0; repeat < extent.count; ++repeat)
    compute(Op::move, one_repeat(to, repeat), one_repeat(from, repeat), one_repeat(from, repeat), extent, at);
}

void cast(const Operand& to, const Operand& from, Round round, Extent extent, Site at) {
  require_cast(to.type, from.type, round, at);
  const bool saturate = core().saturates(to.type, Saturation::on);
  const bool scales = from.type == Type::i32 && to.type == Type::f16;
  if (scales && !modes().has_deq_scale)
    report(Rule::undefined, at,
           "Cast from int32_t to half multiplies by SetDeqScale's value, which nothing has set");
  const float scale = modes().has_deq_scale ? modes().deq_scale : 1;
  Source source(from);
  for_each_run({&to, &from}, extent, at, [&](const Run& run) {
    const Bytes x = source.read(run, at), result = write_run(to, run, at);
    if (scales) {
      float values[kChunk];
      for (int i = 0; i < run.count; ++i)
        values[i] = static_cast<float>(element<std::int32_t>(x.data, i)) * scale;
      encode(to.type, values, result.data, run.count, Round::even, saturate);
    } else {
      convert(to.type, result.data, from.type, x.data, run.count, round, saturate);
    }
    spread_undefined(to.type, result.undefined, from.type, x.undefined, run.count);
  });
}

void round_to_whole(const Operand& to, const Operand& from, Round round, Extent extent, Site at) {
  require_operation(is_float(to.type), to.type, at);
  Source source(from);
  for_each_run({&to, &from}, extent, at, [&](const Run& run) {
    const Bytes x = source.read(run, at), result = write_run(to, run, at);
    convert(to.type, result.data, to.type, x.data, run.count, round, false);
    spread_undefined(to.type, result.undefined, x.undefined, x.undefined, run.count);
  });
}

void compare(Relation relation, Local bits, const Operand& a, const Operand& b, Extent extent, Site at) {
  require_aligned(bits.address, kBlockBytes, at);
  const std::int64_t size = bytes_of(a.type);
  Source first(a), second(b);
  for_each_run({&a, &b}, extent, at, [&](const Run& run) {
    const Bytes x = first.read(run, at), y = second.read(run, at);
    bool answers[kChunk];
    std::uint8_t undefined[kChunk * 8];
    relate(relation, a.type, answers, x.data, y.data, run.count);
    spread_undefined(a.type, undefined, x.undefined, y.undefined, run.count);
    const Bytes result =
        core().write(Pipe::vector, bits, run.flat / 8, (run.flat % 8 + run.count + 7) / 8, at);
    for (int i = 0; i < run.count; ++i) {
      const std::int64_t position = run.flat % 8 + i;
      const auto put = [&](std::uint8_t* bytes, bool bit) {
        bytes[position / 8] = (bytes[position / 8] & ~(1 << position % 8)) | bit << position % 8;
      };
      put(result.data, answers[i]);
      put(result.undefined, undefined[i * size] != 0);
    }
  });
}

void select(const Operand& to, Local bits, bool same_bits, const Operand& a, const Operand& b, Extent extent,
            Site at) {
  require_aligned(bits.address, kBlockBytes, at);
  const std::int64_t size = bytes_of(to.type), lanes = kVectorBytes / size;
  Source first(a), second(b);
  for_each_run({&to, &a, &b}, extent, at, [&](const Run& run) {
    const std::int64_t begin = same_bits ? 0 : run.flat / 8;
    const std::int64_t end = same_bits ? lanes / 8 : (run.flat + run.count + 7) / 8;
    const Bytes picks = core().read(Pipe::vector, bits, begin, end - begin, at);
    const Bytes x = first.read(run, at), y = second.read(run, at), result = write_run(to, run, at);
    for (int i = 0; i < run.count; ++i) {
      const std::int64_t position = same_bits ? (run.flat + i) % lanes : run.flat % 8 + i;
      const bool unknown = (picks.undefined[position / 8] >> position % 8 & 1) != 0;
      copy_bytes(result + i * size, ((picks.data[position / 8] >> position % 8 & 1) != 0 ? x : y) + i * size,
                 size);
      if (unknown) std::memset(result.undefined + i * size, 0xFF, size);
    }
  });
}

void progression(const Operand& to, double first, double step, std::int64_t count, Site at) {
  for_each_run({&to}, {count}, at, [&](const Run& run) {
    const Bytes result = write_run(to, run, at);
    encode_progression(to.type, result.data, first + step * static_cast<double>(run.first), step, run.count);
    std::memset(result.undefined, 0, bytes_of(to.type, run.count));
  });
}

}  // namespace quantfuzz::ascend::model
