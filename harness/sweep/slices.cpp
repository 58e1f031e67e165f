#include "harness/sweep/slices.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "harness/case/edit.h"
#include "harness/judge/behaviour.h"

namespace quantfuzz::harness {
namespace {

// A slice and its results stay in the L2 cache.
constexpr std::int64_t kSliceElements = 1 << 17;
constexpr std::int64_t kRowElements = 1024;

// Finds the runs of equal codes by bisection, and compares the kernel's codes with them.
class StepCounter {
 public:
  StepCounter(const Case& input, const Recipe& recipe, const Tensor& got)
      : x_(input.x()), recipe_(recipe), got_(got), evaluator_(input, recipe, input.op->y(), {}, Tier::fast) {}

  void count(std::int64_t begin, std::int64_t end) {
    if (end - begin <= Evaluator::kStripSize) return count_strip(begin, static_cast<int>(end - begin));
    const Point first = point_at(begin);
    if (first.is_level_with(point_at(end - 1)) && (first.unspecified || has_only(first.code, begin, end))) {
      (first.unspecified ? tally_.unspecified : tally_.checked) += end - begin;
      return;
    }
    const std::int64_t middle =
        begin + std::max<std::int64_t>((end - begin) / 2 / Evaluator::kStripSize, 1) * Evaluator::kStripSize;
    count(begin, middle);
    if (tally_.wrong == 0) count(middle, end);
  }

  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  struct Point {
    int stretch;  // Within the finite values, the Inf or the NaNs of one sign, every step is monotonic.
    std::uint32_t code;
    bool unspecified;
    bool open;

    [[nodiscard]] bool is_level_with(const Point& other) const {
      return stretch == other.stretch && unspecified == other.unspecified && !open && !other.open &&
             (unspecified || code == other.code);
    }
  };

  Point point_at(std::int64_t index) {
    evaluator_.evaluate(index, 1, answers_);
    const auto x = std::bit_cast<float>(static_cast<std::uint32_t>(x_.bits(index)));
    return {4 * std::signbit(x) + 2 * std::isnan(x) + std::isinf(x), answers_.codes[0],
            answers_.unspecified[0], answers_.open[0]};
  }

  [[nodiscard]] bool has_only(std::uint32_t code, std::int64_t begin, std::int64_t end) const {
    std::array<std::uint32_t, 4096> codes;
    const std::uint32_t first = code_at(recipe_, got_, begin);
    std::uint32_t differences = same_value(got_.dtype(), first, code) ? 0 : 1;
    for (; begin < end && differences == 0; begin += std::ssize(codes)) {
      const std::span part = std::span(codes).first(std::min(end - begin, std::ssize(codes)));
      read_codes(recipe_, got_, begin, part);
      for (const std::uint32_t each : part) differences |= each ^ first;
    }
    return differences == 0;
  }

  void count_strip(std::int64_t begin, int count) {
    std::array<std::uint32_t, Evaluator::kStripSize> codes;
    read_codes(recipe_, got_, begin, std::span(codes).first(count));
    evaluator_.evaluate(begin, count, answers_);
    for (int i = 0; i < count; ++i) {
      ++(answers_.unspecified[i] ? tally_.unspecified : tally_.checked);
      tally_.open += answers_.open[i] && !answers_.unspecified[i];
      if (answers_.unspecified[i] || codes[i] == answers_.codes[i] ||
          same_value(got_.dtype(), codes[i], answers_.codes[i]) || evaluator_.is_alternative(i, codes[i]))
        continue;
      ++(evaluator_.reference().tolerates(evaluator_.strip().operands(i), codes[i]) ? tally_.tolerated
                                                                                    : tally_.wrong);
    }
  }

  const Tensor& x_;
  const Recipe& recipe_;
  const Tensor& got_;
  Evaluator evaluator_;
  Evaluator::Answers answers_;
  Tally tally_;
};

// Rows of the most elements that a slice may have. Ordinary data leaves out a whole slice for one value.
Shape slice_shape(const Space& space, DType dtype) {
  const Filter& filter = space.filter();
  const bool is_narrow = info(dtype).bits < 32;
  std::int64_t count = is_narrow ? std::max<std::int64_t>(bit_mask(dtype) + 1, 256) : kSliceElements;
  if (is_narrow && filter.data() == DataRange::ordinary) count = 128;
  count = std::max(std::min<std::int64_t>(count, std::bit_floor<std::uint64_t>(filter.max_elements())),
                   filter.min_elements());
  const std::int64_t width =
      filter.row_length() > 0
          ? filter.row_length()
          : std::clamp<std::int64_t>(count, 1, space.op().computes_scale() ? 128 : kRowElements);
  return {std::max<std::int64_t>((count + width - 1) / width, 1), width};
}

}  // namespace

std::optional<SlicedCall> SlicedCall::make(const Space& space, const NarrowInputsCase& setting) {
  Random random(0);
  CaseSpec spec{setting.signature, slice_shape(space, setting.signature.x_dtype()), setting.granularity};
  spec.style = {Aim::ordinary, ScaleStyle::one, OffsetStyle::zero};
  SlicedCall call;
  Case& input = call.pattern_ = space.build(spec, random);
  input.placement = {.at_start = true};
  if (input.x().count() == 0 || !space.admits(input)) return std::nullopt;
  setting.set_parameters(input);
  call.data_ = space.filter().data();
  if (!input.op->computes_scale()) return call;

  // The first element of each tile sets its scale, unless the tile has larger values.
  input.inputs.x() = filled(input.x(), setting.scale * highest_value(input.attrs.y_dtype));
  const TileIndexer tiles(input, tiling_of(input));
  for (std::int32_t i = 0; i < input.x().count(); ++i) {
    if (tiles.first_element(tiles.tile_of(i)) != i) call.places_.push_back(i);
  }
  return call;
}

std::int64_t SlicedCall::slices() const {
  const std::int64_t each = places_.empty() ? pattern_.x().count() : std::ssize(places_);
  return (static_cast<std::int64_t>(bit_mask(pattern_.x().dtype())) + each) / each;
}

std::uint64_t SlicedCall::binade_of(std::int64_t slice) const { return slice * 512 / slices(); }

Case SlicedCall::slice(std::int64_t number) const {
  Case input = pattern_;
  const Tensor& x = pattern_.x();
  const DType dtype = x.dtype();
  const std::int64_t each = places_.empty() ? x.count() : std::ssize(places_);
  // The last slice ends with the last bit pattern, and may repeat some of the slice before.
  const std::int64_t first = std::max<std::int64_t>(
      std::min<std::int64_t>(number * each, static_cast<std::int64_t>(bit_mask(dtype)) + 1 - each), 0);
  if (dtype == DType::float32 && places_.empty()) {
    const auto codes = std::make_shared_for_overwrite<std::uint32_t[]>(each);
    std::iota(codes.get(), codes.get() + each, static_cast<std::uint32_t>(first));
    input.inputs.x() =
        Tensor::from_bytes(dtype, x.shape(), {codes, reinterpret_cast<const std::byte*>(codes.get())});
    return input;
  }
  Bits codes(x.count(), x.bits(0));
  for (std::int64_t i = 0; i < each; ++i) {
    const std::uint64_t code = (first + i) & bit_mask(dtype);
    codes[places_.empty() ? i : places_[i]] =
        data_ == DataRange::any || std::isfinite(value_of(dtype, code)) ? code : 0;
  }
  input.inputs.x() = x.with_repeated_bits(codes);
  return input;
}

std::vector<SlicedCall> sliced_calls(const Subject& subject, std::span<const double> scales) {
  const Space space(subject);
  std::vector<NarrowInputsCase> settings = narrow_inputs_cases(subject);
  std::vector<Signature> swept;
  for (const Signature& signature : space.signatures()) {
    // The simplest signatures come first, so each is swept with as few inputs as it can have.
    const auto has_its_arithmetic = [&](const Signature& each) {
      return each.x_dtype() == signature.x_dtype() && each.attrs == signature.attrs;
    };
    if (std::ranges::any_of(swept, has_its_arithmetic)) continue;
    swept.push_back(signature);
    const auto offset = static_cast<double>(subject.supports.zero_point().value_or(0));
    if (signature.x_dtype() == DType::float32)
      settings.push_back({signature, space.granularities().front(), 1, offset});
    for (const double scale : scales)
      settings.push_back({signature, space.granularities().front(), scale, offset});
  }
  std::vector<SlicedCall> calls;
  for (const NarrowInputsCase& setting : settings) {
    if (auto call = SlicedCall::make(space, setting)) calls.push_back(std::move(*call));
  }
  return calls;
}

std::optional<Tally> tally_of_steps(Runner& runner, const Case& slice) {
  const Subject& subject = runner.subject();
  if (slice.x().dtype() != DType::float32 || slice.op->computes_scale() ||
      info(slice.attrs.y_dtype).bits > 16 || slice.attrs.round_mode == RoundMode::hybrid)
    return std::nullopt;
  // A filter's limits on data are ranges, so the ends of a slice stand for all of it.
  Case ends = slice;
  ends.inputs.x() =
      slice.x().with_repeated_bits(Bits{slice.x().bits(0), slice.x().bits(slice.x().count() - 1)});
  if (!subject.takes(ends)) return Tally{};
  const Observation observation = runner.run(0, slice, {});
  if (observation.reply.declined() || !observation.dirty_padding.empty()) return std::nullopt;
  if (!check_behaviour({}, subject.validation, observation).empty()) return Tally{.wrong = 1};
  StepCounter counter(slice, subject.recipe, observation.outputs.y());
  counter.count(0, slice.x().count());
  return counter.tally();
}

}  // namespace quantfuzz::harness
