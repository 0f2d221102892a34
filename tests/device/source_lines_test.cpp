#include "source/source_lines.hpp"

#include <gmock/gmock.h>

#include "source/includes.hpp"

namespace warpfit {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(SourceLines, JoinsWhatBackslashesAndCommentsHoldTogether) {
  const std::vector<SourceLine> lines = source_lines("# def\\\r\nine A /* x\n y */ 1 // z \\\n more\nint b;");
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_EQ(lines[0].directive(), "define");
  EXPECT_EQ(lines[0].macro(), "A");
  EXPECT_EQ(lines[0].operand(), "A   1");
  EXPECT_EQ(lines[1].number, 5U);
  EXPECT_EQ(lines[1].text, "int b;");
}

TEST(SourceLines, FindsIncludesHoweverTheyAreWritten) {
  EXPECT_THAT(included_names("#include \\\n \"a.h\"\n/* c */ # include <b//c.h> // d\n#include STR(e/f.h)\n"
                             "#define G \"g.h\"\nint n = 1'000; /*\n#include \"no.h\"\n*/\n#include_next <h.h>"),
              ElementsAre("a.h", "b//c.h", "e/f.h", "g.h", "h.h"));
}

TEST(SourceLines, IsNotMisledByLiterals) {
  EXPECT_THAT(included_names("auto s = R\"x(\n#include \"no.h\"\n)\" )x\";\n"), IsEmpty());
  EXPECT_THAT(included_names("auto s = \"/*\\\"\"; char c = '\"';\n#error don't\n#include <a.h>\n"),
              ElementsAre("a.h"));
}

TEST(SourceLines, TellsComputedIncludes) {
  EXPECT_TRUE(has_computed_include("#include NAME\n"));
  EXPECT_FALSE(has_computed_include("#include <a.h>\n// #include NAME\n"));
}

TEST(MakeRule, GivesTheFilesOutsideTheScratchFolder) {
  EXPECT_THAT(files_in_make_rule("unit.o: unit.cpp /a\\ b/c$$.h \\\n toolkit/d.h /tmp/s/e.h ../f.h\n", "/tmp/s"),
              ElementsAre("/a b/c$.h", "/tmp/s/../f.h"));
  EXPECT_THAT(files_in_make_rule("", "/tmp/s"), IsEmpty());
}

}  // namespace
}  // namespace warpfit
