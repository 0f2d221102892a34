#include "source/edits.hpp"

#include <gmock/gmock.h>

#include <random>

#include "source/unified_diff.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::testing {
namespace {

TEST(Edits, AreMadeInTheOrderOfTheirPlaces) {
  const SourceFile file{"k.cu", "int a = 1, b = 2;"};
  EXPECT_EQ(edited_text(file, {{"k.cu", 15, 1, "20"}, {"other.h", 0, 3, "long"}, {"k.cu", 8, 1, "10"}}),
            "int a = 10, b = 20;");
}

TEST(Edits, OneThatIsListedTwiceIsMadeOnce) {
  EXPECT_EQ(edited_text({"k.cu", "ac"}, {{"k.cu", 1, 0, "b"}, {"k.cu", 1, 0, "b"}}), "abc");
}

TEST(Edits, TwoThatOverlapAreRefused) {
  EXPECT_THROW(edited_text({"k.cu", "abcd"}, {{"k.cu", 0, 3, "x"}, {"k.cu", 2, 2, "y"}}), InputError);
}

TEST(SourceLines, ADefineIsGuardedOnlyByAnIfndefOfItsOwnName) {
  const std::string text = "#ifndef A\n#define A 1\n#define B 1\n#else\n#define A 2\n#endif\n#define A 3\n";
  EXPECT_EQ(guarded_defines(source_lines(text)), (std::vector<bool>{false, true, false, false, false, false, false}));
}

TEST(UnifiedDiff, PatchTurnsAnyTextIntoItsEditedForm) {
  if (!find_program("patch")) GTEST_SKIP() << "no patch";
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto below = [&random](std::size_t limit) {
    return std::uniform_int_distribution<std::size_t>(0, limit - 1)(random);
  };
  const Sandbox box;
  for (int round = 0; round < 40; ++round) {
    const std::string name = round % 3 == 0 ? "my files/k \"1\".cu" : "k.cu";
    const std::string line_end = round % 2 == 0 ? "\n" : "\r\n";
    std::string text;
    for (std::size_t line = 0, lines = 2 + below(40); line < lines; ++line)
      text += "line " + std::to_string(line) + line_end;
    if (round % 5 == 0) text += "unfinished";
    std::vector<SourceEdit> edits;
    for (std::size_t at = below(8); at + 5 < text.size(); at += 6 + below(90))
      edits.push_back({name, at, below(5), below(4) == 0 ? "x" + line_end + "y" : "z"});

    box.write(name, text);
    box.write("change.diff", unified_diff(name, text, edits));
    const ProcessResult result = box.run({"patch", "-p1", "--fuzz=0", "-i", "change.diff"});
    ASSERT_TRUE(result.ok()) << result.out << result.err << box.read("change.diff");
    ASSERT_EQ(box.read(name), edited_text({name, text}, edits)) << box.read("change.diff");
  }
}

}  // namespace
}  // namespace warpfit::testing
