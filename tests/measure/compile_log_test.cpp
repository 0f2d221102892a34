#include "measure/compile_log.hpp"

#include <gmock/gmock.h>

namespace warpfit {
namespace {

using ::testing::ElementsAre;
using ::testing::StartsWith;

std::vector<std::string> error_places(const std::string& log) {
  std::vector<std::string> places;
  for (const Place& place : places_of_first_error(log)) places.push_back(place.prefix());
  return places;
}

TEST(CompileLog, SkipsWarningsThatQuoteTheWordError) {
  EXPECT_THAT(first_diagnostics("k.cu(2): warning #177-D: \"error:\" is unused\n  puts(\"error: x\");\n"
                                "k.cu(7): error: expected a \";\"\n"),
              StartsWith("k.cu(7)"));
}

TEST(CompileLog, StartsALinkErrorAtTheSymbol) {
  EXPECT_THAT(first_diagnostics("ld: in function `k':\nunit.cpp:(.text+0x5): undefined reference to `f(int)'\n"
                                "collect2: error: ld returned 1 exit status\n"),
              StartsWith("unit.cpp:(.text+0x5): undefined reference to `f(int)'"));
}

TEST(CompileLog, FollowsAnErrorBackThroughIncludesAndTemplates) {
  EXPECT_THAT(error_places("In file included from /a (old)/b.h:3,\n                 from /k.cu:1:\n"
                           "/lib.h:9:4: error: no\n    9 | x:1:\n/k.cu:20:1: error: later\n"),
              ElementsAre("/lib.h:9: ", "/k.cu:1: ", "/a (old)/b.h:3: "));
  EXPECT_THAT(error_places("/lib.h(9): error: no\n  detected during instantiation of \"f\" at line 4 of /k.cu\n"),
              ElementsAre("/lib.h:9: ", "/k.cu:4: "));
  EXPECT_THAT(error_places("error: /k.cl:3:5: use of undeclared identifier\n"), ElementsAre("/k.cl:3: "));
}

}  // namespace
}  // namespace warpfit
