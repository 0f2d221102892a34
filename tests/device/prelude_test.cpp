#include "source/prelude.hpp"

#include <gmock/gmock.h>

namespace warpfit {
namespace {

std::string text_of(const std::string& source, std::vector<SourceFile> headers = {}) {
  return full_text({.source = {"k.cu", source}, .headers = std::move(headers), .defines = {{"T", "4"}}},
                   LineMarks::omit);
}

TEST(Prelude, DefinesFollowTheOpeningSystemIncludes) {
  EXPECT_EQ(text_of("/* a\n b */\n#include <cstdint> // c\nint x;"),
            "/* a\n b */\n#include <cstdint> // c\n#define T 4\nint x;\n");
}

TEST(Prelude, DefinesPrecedeTheUsersOwnHeaders) {
  EXPECT_EQ(text_of("#include <own.h>\n", {{"own.h", "T"}}), "#define T 4\n#include <own.h>\n");
}

TEST(Prelude, LaterSystemIncludesDoNotSeeTheDefines) {
  EXPECT_EQ(text_of("#if T\n#include <mma.h>\n#endif\n"),
            "#define T 4\n#if T\n#undef T\n#include <mma.h>\n#undef T\n#define T 4\n#endif\n");
}

TEST(Prelude, SystemIncludesOfAnOwnHeaderAreReadAheadOfIt) {
  EXPECT_THAT(text_of("#include \"own.h\"\n", {{"own.h", "#ifndef G\n#define G\n#include <cmath>\nT\n#endif\n"}}),
              ::testing::EndsWith("#undef T\n#include <cmath>\n#undef T\n#define T 4\n#include \"own.h\"\n"));
}

TEST(Prelude, LeavesAloneCommentedIncludesAndNamesThatTheSourceTookOver) {
  for (const std::string source : {"int x; /*\n#include <a>\n*/\n", "#undef T\n#include <a>\n"}) {
    EXPECT_EQ(text_of(source), "#define T 4\n" + source);
  }
}

TEST(Prelude, MacrosThatSteerSystemHeadersComeFirst) {
  EXPECT_EQ(
      full_text({.source = {"a \"b\".cu", "#include <cassert>\r\nint x;\r\n"}, .defines = {{"NDEBUG", "1"}}}),
      "#define NDEBUG 1\n#line 1 \"a \\\"b\\\".cu\"\n#include <cassert>\r\n#line 2 \"a \\\"b\\\".cu\"\nint x;\r\n");
}

}  // namespace
}  // namespace warpfit
