// The manual page, completion and the tutorial, held to the program that they describe.
#include <gmock/gmock.h>

#include <filesystem>

#include "core/text.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;

// What bash offers for the last word of `line`.
std::string completions(const std::string& line) {
  const Sandbox box;
  box.write("completion.bash", box.warpfit({"completion", "bash"}).out);
  return box
      .run({"bash", "-c",
            "source completion.bash; COMP_WORDS=(warpfit " + line +
                "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _warpfit; echo -n ${COMPREPLY[*]}"})
      .out;
}

TEST(Completion, OffersCommandsOptionsChoicesAndBuiltIns) {
  EXPECT_EQ(completions("exp"), "export");
  EXPECT_EQ(completions("db me"), "merge");
  EXPECT_EQ(completions("db merge --d"), "--db");
  EXPECT_EQ(completions("export --ren"), "--rename");
  EXPECT_EQ(completions("export --as fo"), "fortran");
  EXPECT_EQ(completions("export --db x st"), "stencil");
  EXPECT_EQ(completions("export --db st"), "");
}

TEST(Manual, HasEachCommandWithItsOptions) {
  const std::string page = Sandbox().warpfit({"manual"}).out;
  EXPECT_THAT(page, HasSubstr("warpfit export [PROBLEM...]"));
  EXPECT_THAT(page, HasSubstr("warpfit init KERNEL_FILE"));
  EXPECT_THAT(page, HasSubstr("\\-\\-time\\-limit"));
}

TEST(Help, FitsEightyColumnsAndEndsWithAnExample) {
  const Sandbox box;
  for (const char* command : {"tune", "run", "capture", "init", "query", "export", "check", "inspect"}) {
    const std::string help = box.warpfit({command, "--help"}).out;
    EXPECT_THAT(help, HasSubstr(std::string("For example:\n  warpfit ") + command));
    for (const std::string& line : split(help, '\n')) EXPECT_LE(line.size(), 80) << line;
  }
}

TEST(Tutorial, EveryCommandSucceeds) {
  std::string script;
  bool in_commands = false;
  for (const std::string& line : split(read_file(source_path("docs/tutorial.md")), '\n')) {
    if (line.starts_with("```")) {
      in_commands = line == "```sh";
    } else if (in_commands) {
      script += line + "\n";
    }
  }
  Sandbox box;
  std::filesystem::create_directory_symlink(build_path(""), box.path("build"));
  std::filesystem::create_directory_symlink(source_path("examples"), box.path("examples"));
  const ProcessResult result = box.run({"bash", "-exc", script});
  ASSERT_EQ(result.exit_code, 0) << result.out << result.err;
  EXPECT_THAT(result.out, ::testing::ContainsRegex("\nkernel +share +speed-up +substituted +winner\n"));
  EXPECT_THAT(result.out, HasSubstr("mean crest after 500 steps"));
  EXPECT_THAT(result.err, ::testing::ContainsRegex("replaced [1-9][0-9]* of 1500 launches"));
  EXPECT_THAT(result.err, HasSubstr("replaced 0 of 150 launches"));
  EXPECT_THAT(result.out + result.err, HasSubstr("wrong_result"));
  EXPECT_THAT(result.out, HasSubstr("block from the store"));
}

}  // namespace
}  // namespace warpfit::testing
