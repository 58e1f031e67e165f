// quantfuzz-props: every property on every port, as GoogleTest tests. To run other cases, set for example
// RC_PARAMS="seed=7 max_success=5000".
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/detail/Configuration.h>

#include <iostream>

#include "harness/report/text.h"
#include "harness/subject/ports.h"
#include "props/property.h"

namespace quantfuzz::props {
namespace {

PropertyOptions options_from_environment() {
  // RapidCheck's own default seed is random. Later settings override earlier ones.
  const char* given = std::getenv("RC_PARAMS");
  const PropertyOptions defaults;
  const std::string text =
      fmt::format("seed={} max_success={} {}", defaults.seed, defaults.cases, given != nullptr ? given : "");
  ::setenv("RC_PARAMS", text.c_str(), 1);
  const auto& params = rc::detail::configuration().testParams;
  return {params.seed, params.maxSuccess, !params.disableShrinking, "findings"};
}

class PortProperty : public testing::Test {
 public:
  PortProperty(const Operator& op, const Property& property) : op_(op), property_(property) {}

  void TestBody() override {
    static const PropertyOptions options = options_from_environment();
    Judge judge(port_subject(op_));
    PropertyResult result = check_property(property_, judge, options);
    std::cout << "seed " << options.seed << ": " << result.text << '\n';
    if (result.finding) std::cout << finding_text(*result.finding, options.seed);
    EXPECT_TRUE(result.held);
  }

 private:
  const Operator& op_;
  const Property& property_;
};

void register_tests(std::span<const Property> properties) {
  for (const Subject& port : port_subjects()) {
    const Operator& op = *port.op;
    for (const Property& property : properties) {
      if (!property.applies_to(op)) continue;
      testing::RegisterTest(std::string(op.name).c_str(), std::string(property.name).c_str(), nullptr,
                            nullptr, __FILE__, __LINE__,
                            [&]() -> testing::Test* { return new PortProperty(op, property); });
    }
  }
}

}  // namespace
}  // namespace quantfuzz::props

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  quantfuzz::props::register_tests(quantfuzz::props::judged_properties());
  quantfuzz::props::register_tests(quantfuzz::props::relation_properties());
  return RUN_ALL_TESTS();
}
