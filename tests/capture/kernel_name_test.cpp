#include "capture/kernel_name.hpp"

#include <gmock/gmock.h>

namespace warpfit::capture {
namespace {

TEST(KernelName, IsWhatTheSourceWouldWrite) {
  EXPECT_EQ(source_name("_ZN3sim4fluxIfLi3EEEvPT_"), "sim::flux<float, 3>");
  EXPECT_EQ(source_name("_Z5scalePfPFvvE"), "scale");
  EXPECT_EQ(source_name("_ZN12_GLOBAL__N_15scaleEPf"), "scale");
  EXPECT_EQ(source_name("_ZN30_INTERNAL_6897625a_4_a_cu_main2ns1gE"), "ns::g");
  EXPECT_EQ(source_name("_ZL5table.static.1a2b"), "table");
  EXPECT_EQ(source_name("f"), "f");
}

TEST(KernelName, SplitsOnlyAtItsOwnCommas) {
  const KernelName name = split_kernel_name("a::b::k<Vec<unsigned int, 3>, (Mode)1, true>");
  EXPECT_EQ(name.qualified, "a::b::k");
  EXPECT_EQ(name.plain, "k");
  EXPECT_THAT(name.template_arguments, ::testing::ElementsAre("Vec<unsigned int, 3>", "(Mode)1", "true"));
}

TEST(KernelName, MatchesWithOrWithoutNamespaceAndArguments) {
  const std::string symbol = "_ZN3sim4fluxIfLi3EEEvPT_";
  for (const char* wanted : {"flux", "sim::flux", "flux<float,3>", "sim::flux<float, 3>", symbol.c_str()}) {
    EXPECT_TRUE(kernel_matches(symbol, wanted)) << wanted;
  }
  for (const char* wanted : {"", "lux", "flu", "im::flux", "flux<float,4>"})
    EXPECT_FALSE(kernel_matches(symbol, wanted)) << wanted;
}

}  // namespace
}  // namespace warpfit::capture
