#include "harness/files/fuzzer_input.h"

#include <gtest/gtest.h>

#include "harness/files/case_file.h"
#include "harness/generate/generated.h"
#include "oracle/registry.h"

namespace quantfuzz::harness {
namespace {

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (std::size_t at = hex.find_first_not_of(' '); at < hex.size(); at = hex.find_first_not_of(' ', at + 2))
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(at, 2)), nullptr, 16));
  return bytes;
}

void expect_layout(std::string_view hex, std::string_view json) {
  const Case input = parse_case_file(json, {}).input;
  EXPECT_EQ(encode_input(input), from_hex(hex));
  EXPECT_TRUE(decode_input(from_hex(hex)) == input);
}

// Saved corpora depend on this encoding. If one of these tests fails, fix the code or add a format 2; do not
// change the expected bytes.
TEST(InputLayout, GroupsPlacementAndAPattern) {
  expect_layout(
      "01 00  01 00 0a  03 40 01  02 00 01 01 21  04"
      " 00 01 02 03 8240 02  02 003c 00c0 00"
      " 01 02 02 02 8240 01  01 003f 00"
      " 02 02 00 01  01 803f 00"
      " 03 07 01 02 02  01 08",
      R"({"format": 1, "op": "group_quant", "attrs": {"y_dtype": "int4"}, "cores": 3, "tile_columns": 64,
          "placement": {"against": "start", "gaps": {"x": 1, "y": 33}},
          "inputs": {"x": {"dtype": "float16", "shape": [3, 8194], "repeat": [1, -2]},
                     "scale": {"dtype": "bfloat16", "shape": [2, 8194], "repeat": [0.5]},
                     "offset": {"dtype": "bfloat16", "shape": [], "values": [1]},
                     "group_index": {"dtype": "int64", "shape": [2], "values": [-1, 3]}}})");
}

TEST(InputLayout, Modes) {
  expect_layout(
      "01 01  05 00 14 01 00 02 02 03 02 04 08  01 00 00 00  02  00 00 01 01 01 01 0000803f 00  01 00 00 01 "
      "01 00000040 00",
      R"({"format": 1, "op": "quantize",
          "attrs": {"y_dtype": "hifloat8", "axis": 0, "scale_op": "multiply", "sqrt_mode": true, "round_mode": "hybrid"},
          "inputs": {"x": {"dtype": "float32", "shape": [1], "values": [1]},
                     "scale": {"dtype": "float32", "shape": [], "values": [2]}}})");
}

TEST(InputLayout, Nibbles) {
  expect_layout(
      "01 04  03 00 02 05 40 07 02  01 00 00 00  02  00 05 02 01 02 02 02 01 0e 00  01 01 02 01 01 01 01 "
      "003c 00",
      R"({"format": 1, "op": "antiquant", "attrs": {"y_dtype": "float16", "group_size": 32, "device_asserts": true},
          "inputs": {"x": {"dtype": "int4", "shape": [1, 2], "values": [1, -2]},
                     "scale": {"dtype": "float16", "shape": [1, 1], "values": [1]}}})");
}

TEST(InputLayout, AnEchoRepeatsWhatCameSixtyOneElementsBefore) {
  std::string bytes = from_hex("01 03  00  01 00 00 00  01  00 04 02 01 e807 e807  3d");
  Bits pattern(1000);
  for (std::size_t i = 0; i < pattern.size(); ++i) pattern[i] = i % 61;
  pattern.back() = 0xFF;
  bytes.append(pattern.begin(), pattern.begin() + 61);
  bytes += from_hex("aa07  01 ff 00");
  const Case input = decode_input(bytes).value();
  EXPECT_EQ(input.x().pattern(), pattern);
  EXPECT_EQ(encode_input(input), bytes);
}

template <class Range, class Name>
void expect_starts_with(const Range& range, const Name& name_of,
                        std::initializer_list<std::string_view> names) {
  auto item = std::begin(range);
  for (const std::string_view wanted : names) EXPECT_EQ(name_of(*item++), wanted);
}

TEST(InputLayout, TheListsThatItNumbersOnlyGrowAtTheEnd) {
  const auto field = [](const auto& item) { return item.name; };

  expect_starts_with(operators(), field,
                     {"group_quant", "quantize", "ascend_quant", "per_token_quant", "antiquant"});
  expect_starts_with(number_formats(), field,
                     {"float32", "float16", "bfloat16", "int8", "uint8", "int4", "int32", "int64",
                      "float8_e4m3fn", "float8_e5m2", "hifloat8"});
  expect_starts_with(
      attributes(), field,
      {"y_dtype", "axis", "scale_op", "sqrt_mode", "round_mode", "group_size", "saturate", "device_asserts"});
  expect_starts_with(find_attribute("round_mode")->words, std::identity(),
                     {"round", "floor", "ceil", "trunc", "hybrid"});
  expect_starts_with(all_slots(), field, {"x", "scale", "offset", "group_index"});
  EXPECT_EQ(slot_name(kMaxInputs), "y");
  EXPECT_EQ(slot_name(kMaxInputs + 1), "y_scale");
}

TEST(Input, ANumberWithNoMeaningYetIsRejectedAndNotWrapped) {
  const std::string good = from_hex("01 03  00  01 00 00 00  01  00 01 02 01 01 01 01 003c 00");
  ASSERT_TRUE(decode_input(good));
  for (const auto& [at, value] : {std::pair<int, std::size_t>{0, latest_version() + 1},
                                  {1, operators().size()},
                                  {3, 0},
                                  {8, 4},
                                  {9, number_formats().size()}}) {
    std::string bytes = good;
    bytes[at] = static_cast<char>(value);
    EXPECT_FALSE(decode_input(bytes)) << "byte " << at;
  }
  EXPECT_FALSE(decode_input(good + '\0'));
  // [2^22, 2] is over the limit, and so is [2^22, 2, 0].
  EXPECT_TRUE(decode_input(from_hex("01 03 00 01 00 00 00 01  00 01 02 80808002 01 01 01 003c 00")));
  EXPECT_FALSE(decode_input(from_hex("01 03 00 01 00 00 00 01  00 01 02 80808002 02 01 01 003c 00")));
  EXPECT_FALSE(decode_input(from_hex("01 03 00 01 00 00 00 01  00 01 03 80808002 02 00 00")));
}

TEST(Input, CasesSurviveTheRoundTripAndDamagedBytesAreRejectedOrJudged) {
  Random random(1);
  int still_inputs = 0;
  for (const Operator& op : operators()) {
    const Space space(Subject{.op = &op, .validation = Validation::reasons});
    for (int i = 0; i < 400; ++i) {
      const Case input = generated_case(space, 64, random);
      const std::string bytes = encode_input(input).value();
      ASSERT_TRUE(decode_input(bytes) == input);
      // No prefix of an input may decode, so that a partly written file is detected.
      ASSERT_FALSE(decode_input(bytes.substr(0, random.below(std::ssize(bytes)))));
      for (int attempt = 0; attempt < 20; ++attempt) {
        std::string damaged = bytes;
        damaged[random.below(std::min<std::int64_t>(std::ssize(bytes), 40))] =
            static_cast<char>(random.next() >> random.pick({56, 61}));
        const std::optional<Case> other = decode_input(damaged);
        if (!other) continue;
        ++still_inputs;
        ASSERT_LE(other->x().count(), kMaxInputElements);
        ASSERT_TRUE(decode_input(encode_input(*other).value()) == other);
        ASSERT_NO_THROW(with_expectation(*other, {}, ""));
      }
    }
  }
  EXPECT_GT(still_inputs, 1000);
}

}  // namespace
}  // namespace quantfuzz::harness
