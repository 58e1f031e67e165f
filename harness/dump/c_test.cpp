#include "harness/dump/c_test.h"

#include <algorithm>
#include <cmath>

#include "harness/case/edit.h"
#include "harness/case/halves.h"
#include "harness/case/named_formats.h"
#include "harness/case/spelling.h"
#include "harness/dump/c_test_runner.h"
#include "harness/dump/right_bits.h"
#include "harness/subject/runner.h"

namespace quantfuzz::harness {
namespace {

constexpr std::int64_t kMaxCTestElements = 1 << 22;

// A user's text as a string literal, in which nothing but letters, digits and plain punctuation is itself.
std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text)
    literal += c >= ' ' && c < 0x7F && c != '"' && c != '\\' && c != '?'
                   ? std::string(1, static_cast<char>(c))
                   : fmt::format("\\{:03o}", c);
  return literal + '"';
}

// An initializer of a `struct bytes`. Bytes that repeat are written once, and runs of zeros are left out.
std::string c_bytes(std::span<const std::byte> bytes) {
  std::size_t period = bytes.size();
  for (std::size_t each = 1; each <= std::min<std::size_t>(bytes.size() / 2, 512) && period == bytes.size();
       ++each) {
    if (std::equal(bytes.begin() + static_cast<std::ptrdiff_t>(each), bytes.end(), bytes.begin()))
      period = each;
  }
  std::string items;
  std::size_t next = 0;
  for (std::size_t i = 0, written = 0; i < period; ++i) {
    const bool in_zeros =
        std::ranges::all_of(bytes.subspan(i, std::min<std::size_t>(next == i ? 8 : 1, period - i)),
                            [](std::byte b) { return b == std::byte{}; });
    if (in_zeros && i + 1 < period) continue;
    items += fmt::format("{}{}{:#04x},", ++written % 16 == 0 ? "\n      " : " ",
                         next == i ? "" : fmt::format("[{}] = ", i), std::to_integer<int>(bytes[i]));
    next = i + 1;
  }
  return fmt::format("{{(const unsigned char[]){{{}}}, {}}}", items.empty() ? "0" : items,
                     std::max<std::size_t>(period, 1));
}

std::string c_integers(const std::int64_t* values, std::int64_t count) {
  const auto literal = [](std::int64_t value) {
    return value == INT64_MIN ? std::string("INT64_MIN") : std::to_string(value);
  };
  return fmt::format("(const int64_t[]){{{}}}",
                     count > 0 ? joined(std::span(values, count), ", ", literal) : "0");
}

std::string c_tensor(const qf2_tensor& tensor, int gap) {
  const bool has_halves =
      std::string_view(tensor.layout) == "ggml" && is_integer(static_cast<DType>(tensor.dtype));
  const bool has_words = tensor.bytes % 4 == 0 && std::string_view(tensor.layout) != "dense" &&
                         std::string_view(tensor.layout) != "ggml";
  const std::int64_t element = has_halves  ? 2
                               : has_words ? 4
                                           : byte_size(static_cast<DType>(tensor.dtype), 1);
  return fmt::format(R"({{sizeof(qf2_tensor), "{}", 0, {} /* {} */, {}, {}, {}, {}, {}, "{}"}}, {}, {})",
                     tensor.name, tensor.dtype, name(static_cast<DType>(tensor.dtype)), tensor.rank,
                     c_integers(tensor.shape, tensor.rank), c_integers(tensor.strides, tensor.rank),
                     tensor.count, tensor.bytes, tensor.layout, element, gap);
}

std::string c_right_bits(const RightBits& right) {
  std::string choices;
  for (const RightBits::Choice& each : right.choices)
    choices += fmt::format("{{{}, {}, {:#x}, {:#x}}}, ", each.first_bit, each.bits, each.low, each.high);
  return fmt::format(
      "\n     .data = {},\n     .judged = {},\n     .untouched = {},\n     .choices = (const struct "
      "choice[]){{{}{{0, 0, 0, 0}}}}",
      c_bytes(right.expected), c_bytes(right.judged), c_bytes(right.untouched), choices);
}

// The words that a kernel's `op` and `supports` may have for this case: " key=value key=value ".
std::string c_facts(const Case& input, const Storage& storage) {
  std::string facts = fmt::format(" op={}", input.op->name);
  for (const NamedFormat& format : named_formats()) {
    const Filter filter(format.filter);
    if (format.op == input.op->name && filter.storage() == storage && filter.admits(input))
      facts += fmt::format(" op={}", format.name);
  }
  for (const FilterKey& key : filter_keys()) {
    if (!key.applies_to(*input.op) || (key.name == "granularity" && is_invalid(input))) continue;
    facts += fmt::format(" {}={}", key.name, key.text(key.of(input)));
    const bool is_dtype = key.input || (key.attribute != nullptr && key.attribute->is_dtype());
    if (key.input) facts += fmt::format(" {}={}", key.name, key.of(input) != FilterKey::kNone);
    for (const std::string_view word : is_dtype&& key.of(input) >= 0
                                           ? split(info(static_cast<DType>(key.of(input))).spellings, " ")
                                           : std::vector<std::string_view>())
      facts += fmt::format(" {}={}", key.name, word);
  }
  for (const std::string_view term : {"granularity=tensor", "granularity=token", "granularity=channel",
                                      "granularity=group", "data=any", "data=finite", "data=ordinary"}) {
    if (Filter(term).admits(input)) facts += fmt::format(" {}", term);
  }
  facts += fmt::format(" block={} shape={} row_length={}", find_attribute("block")->text(input.attrs),
                       fmt::join(joined_shape(*input.op, input.x().shape()), "x"),
                       input.x().rank() > 0 ? input.x().shape().back() : 0);
  for (std::size_t i = 0; i < Storage::kKeys.size(); ++i)
    facts += fmt::format(" {}={}", Storage::kKeys[i], storage.layouts[i].value_or(Layout{}).text());
  return facts + ' ';
}

std::string c_call(const Case& input, const PlacedCall& call, const Storage& storage, const Recipe* recipe) {
  const Refusal refusal = validate(input);
  std::string text = "  {.inputs = (const struct tensor[]){\n";
  for (const qf2_tensor* const* each = call.inputs; *each != nullptr; ++each) {
    text += fmt::format(
        "    {{{},\n     .data = {}}},\n",
        c_tensor(**each, input.placement.gaps[input.op->find_input((*each)->name)->slot()]),
        c_bytes({static_cast<const std::byte*>((*each)->data), static_cast<std::size_t>((*each)->bytes)}));
  }
  text += "    {.gap = 0}},\n   .outputs = (const struct tensor[]){\n";
  for (const qf2_tensor* const* each = call.outputs; *each != nullptr; ++each) {
    const TensorSpec& spec = *find_by(input.op->outputs, std::string_view((*each)->name), &TensorSpec::name);
    const bool is_judged = recipe != nullptr && !refusal && (*each)->bytes > 0;
    text += fmt::format("    {{{},{}}},\n", c_tensor(**each, input.placement.gaps[spec.slot()]),
                        is_judged ? c_right_bits(right_bits(input, *recipe, storage, spec,
                                                            call.request.tensors[spec.slot()].view))
                                  : "");
  }
  text += "    {.gap = 0}},\n   .attributes = (const qf2_attr[]){\n";
  for (const qf2_attr* const* each = call.attributes; *each != nullptr; ++each) {
    const qf2_attr& attribute = **each;
    const std::string number = std::isnan(attribute.number)   ? "0.0F / 0.0F"
                               : std::isinf(attribute.number) ? "1.0F / 0.0F"
                                                              : fmt::format("{:a}F", attribute.number);
    text +=
        fmt::format("    {{sizeof(qf2_attr), \"{}\", {}, {}, {}, {}}},\n", attribute.name,
                    attribute.value == INT64_MIN ? "INT64_MIN" : std::to_string(attribute.value),
                    attribute.word != nullptr ? c_string(attribute.word) : "0",
                    attribute.list != nullptr ? c_integers(attribute.list, attribute.value) : "0", number);
  }
  return text + fmt::format(
                    "    {{.size = 0}}}},\n   .cores = {}, .tile_columns = {}, .at_start = {:d}, .status = "
                    "{}, .position = {}}},\n",
                    input.cores, input.tile_columns, input.placement.at_start,
                    static_cast<int>(refusal.reason), refusal.position);
}

}  // namespace

std::string c_test_text(const CaseFile& file) {
  Case input = file.input;
  const bool fits_abi1 = convert_to_version(input, operators()[input.op->number]);
  const Filter filter(file.supports);
  if (filter.version() > input.op->version) input = file.input;
  std::vector<Case> calls = input.earlier;
  calls.push_back(input);
  const Recipe recipe = file.recipe.value_or(Recipe{});
  if (!file.recipe && file.note.find("/differs in ") != std::string::npos)
    throw InputError("--emit-c needs a right answer, and this case is a difference between two kernels");

  // A stand-in for the kernel writes down each call just as the runner lays it out.
  std::string text;
  for (const Case& each : calls) {
    if (each.x().count() > kMaxCTestElements)
      throw InputError("--emit-c takes a case of at most {} elements", kMaxCTestElements);
    if (const std::string complaint = filter.storage().complaint(each); !complaint.empty())
      throw InputError(complaint);
    const auto write = [&](const qf2_call& call) {
      text += c_call(each, static_cast<const PlacedCall&>(call), filter.storage(),
                     &each == &calls.back() ? &recipe : nullptr);
      return QF_OK;
    };
    Runner({.op = each.op, .variants = {{"", write}}, .supports = filter}, {.isolated = false})
        .run(0, each, {});
  }
  return fmt::format(
      "{}\nstatic const char kNote[] = {};\nstatic const char kOp[] = \"{}\";\nstatic const char kFacts[] "
      "=\n  {};\n"
      "enum {{ kFitsAbi1 = {:d}, kHasLayout = {:d}, kHasStrides = {:d}, kTries = {} }};\nstatic const "
      "int64_t kColumns = {}, kElements = {};\n\n"
      "/* The last call is the test. Any before it set up the kernel's state. */\nstatic const struct call "
      "kCalls[] = {{\n{}}};\n{}",
      kCTestTypes, c_string(printable(file.note)), input.op->name, c_string(c_facts(input, filter.storage())),
      fits_abi1 && !filter.storage().is_named(), filter.storage().is_named(), has_views(input),
      file.note.find("/nondeterministic in ") != std::string::npos ? 1000 : 2,
      input.x().rank() > 0 ? input.x().shape().back() : 0, input.x().count(), text, kCTestRunner);
}

}  // namespace quantfuzz::harness
