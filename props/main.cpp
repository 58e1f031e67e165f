// quantfuzz-props: every property on every port, as GoogleTest tests. To run other cases, set for example
// RC_PARAMS="seed=7 max_success=5000".
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/detail/Configuration.h>

#include <iostream>
#include <map>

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
  PortProperty(const Subject& port, const Property& property) : port_(port), property_(property) {}

  void TestBody() override {
    static const PropertyOptions options = options_from_environment();
    Judge judge(port_);
    PropertyResult result = check_property(property_, judge, options);
    std::cout << "seed " << options.seed << ": " << result.text << '\n';
    if (result.finding) std::cout << finding_text(*result.finding, options.seed);
    EXPECT_TRUE(result.held);
  }

 private:
  const Subject& port_;
  const Property& property_;
};

void register_tests(std::span<const Property> properties) {
  static const std::vector<Subject> kPorts = port_subjects();
  std::map<std::string_view, int> seen;
  for (const Subject& port : kPorts) {
    const int nth = ++seen[port.op->name];
    const std::string suite = fmt::format("{}{}", port.op->name, nth > 1 ? fmt::format("_{}", nth) : "");
    for (const Property& property : properties) {
      if (!property.applies_to(port)) continue;
      testing::RegisterTest(suite.c_str(), std::string(property.name).c_str(), nullptr, nullptr, __FILE__,
                            __LINE__, [&]() -> testing::Test* { return new PortProperty(port, property); });
    }
  }
}

}  // namespace
}  // namespace quantfuzz::props

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  quantfuzz::props::register_tests(quantfuzz::props::judged_properties());
  quantfuzz::props::register_tests(quantfuzz::props::relation_properties());
  quantfuzz::props::register_tests(quantfuzz::props::block_properties());
  return RUN_ALL_TESTS();
}
