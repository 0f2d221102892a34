#include "device/compiler_options.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "core/error.hpp"
#include "core/text.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

CompilerOptions options_in(const std::string& line, const std::string& folder = "/p") {
  return CompilerOptions::parse(split(line, ' '), folder);
}

std::vector<std::string> macros_of(const CompilerOptions& options) {
  std::vector<std::string> macros;
  macros.reserve(options.macros.size());
  for (const CompilerOptions::Macro& macro : options.macros) macros.push_back(macro.option());
  return macros;
}

TEST(CompilerOptions, TakesEverySpellingOfMacrosAndFolders) {
  const CompilerOptions options = options_in(
      "-DA -D B=x=1 --define-macro=C=2 -UA -Ia -I /b --include-path=c -isystem /d -isystem=/e -isystem/f "
      "-Xcompiler -DH=1,-Ig -include config.h");
  EXPECT_THAT(macros_of(options), ElementsAre("-DA=1", "-DB=x=1", "-DC=2", "-UA", "-DH=1"));
  EXPECT_THAT(options.include_dirs, ElementsAre("/p/a", "/b", "/p/c", "/d", "/e", "/f", "/p/g"));
  EXPECT_THAT(options.forced_includes, ElementsAre("config.h"));
  EXPECT_THAT(options.nvidia, IsEmpty());
}

TEST(CompilerOptions, KeepsOfABuildsCommandOnlyWhatShapesDeviceCode) {
  const CompilerOptions options = options_in(
      "-forward-unknown-to-host-compiler -O3 -g -std=gnu++20 -gencode arch=compute_90a,code=sm_90a -lineinfo -lcublas "
      "--use_fast_math --fmad=false -maxrregcount 64 -Xptxas -dlcm=cg -ccbin g++ -Xcompiler=-Wall,-Werror,-O2 -Werror "
      "all-warnings -t 4 -MD -MT a.o -MF a.o.d -x cu -rdc=true -c src/a.cu -o a.o");
  EXPECT_EQ(options.standard, "c++20");
  EXPECT_TRUE(options.fast_math && options.line_info);
  EXPECT_EQ(options.fused_multiply_add, false);
  EXPECT_THAT(options.architectures, ElementsAre("arch=compute_90a,code=sm_90a"));
  EXPECT_THAT(options.nvidia, ElementsAre("-maxrregcount=64", "--ptxas-options=-dlcm=cg"));
  EXPECT_THAT(options.nvcc, ElementsAre("-ccbin=g++"));
  EXPECT_THAT(options.opencl, IsEmpty());
}

TEST(CompilerOptions, PartsAListAtItsCommasAsTheCommandsOwnCompilerDoes) {
  const std::vector<std::string> words = {"-DA,B=2", R"(-DC=1\,2,D="x,y")", "-Ia,b", "-UE,F"};
  const CompilerOptions nvcc = CompilerOptions::parse(words, "/p", OptionsOf::nvcc);
  EXPECT_THAT(macros_of(nvcc), ElementsAre("-DA=1", "-DB=2", "-DC=1,2", "-DD=\"x,y\"", "-UE", "-UF"));
  EXPECT_THAT(nvcc.include_dirs, ElementsAre("/p/a", "/p/b"));
  EXPECT_THAT(macros_of(CompilerOptions::parse({"-DA=1,B=2"}, "/p", OptionsOf::clang)), ElementsAre("-DA=1,B=2"));
}

TEST(CompilerOptions, AProblemsCommaPartsOnlyWhatCannotBeOneValue) {
  EXPECT_THAT(
      macros_of(options_in("-DA,B -DC=1,D=2 -DT=pair<X,Y> -DF(a,b)=a -DSHAPE=4,4 -DNAMES=x,y")),
      ElementsAre("-DA=1", "-DB=1", "-DC=1", "-DD=2", "-DT=pair<X,Y>", "-DF(a,b)=a", "-DSHAPE=4,4", "-DNAMES=x,y"));
  const TemporaryFolder folder;
  std::filesystem::create_directory(folder / "a,b");
  EXPECT_THAT(options_in("-Ia,b -Ic,d", folder.path()).include_dirs,
              ElementsAre(folder / "a,b", folder / "c", folder / "d"));
}

TEST(CompilerOptions, KeepsClangsFastMathsAndAThreadCountFromNvidiasCompilers) {
  const CompilerOptions options = options_in("-ffast-math -t4 -Xptxas -O1,-dlcm=cg");
  EXPECT_FALSE(options.fast_math);
  EXPECT_TRUE(options.clang_fast_math);
  EXPECT_THAT(options.nvidia, ElementsAre("--ptxas-options=-O1", "--ptxas-options=-dlcm=cg"));
}

TEST(CompilerOptions, LeavesAMisspellingForTheCompilerToReport) {
  EXPECT_THAT(options_in("--use-fast-math --fmad=maybe").nvidia, ElementsAre("--use-fast-math", "-fmad=maybe"));
}

TEST(CompilerOptions, ReadsFilesOfOptionsAndRefusesACircleOfThem) {
  const TemporaryFolder folder;
  write_file_atomically(folder / "a.rsp", "-I\"my lib\" \r\n-DS=\\\"s\\\" @b.rsp");
  write_file_atomically(folder / "b.rsp", "-DB");
  const CompilerOptions options = options_in("--options-file a.rsp", folder.path());
  EXPECT_THAT(options.include_dirs, ElementsAre(folder / "my lib"));
  EXPECT_THAT(macros_of(options), ElementsAre("-DS=\"s\"", "-DB=1"));
  EXPECT_THAT(options.option_files, ElementsAre(folder / "a.rsp", folder / "b.rsp"));

  write_file_atomically(folder / "b.rsp", "@a.rsp");
  EXPECT_THROW(options_in("@a.rsp", folder.path()), InputError);
  EXPECT_THROW(options_in("@missing.rsp", folder.path()), InputError);
}

}  // namespace
}  // namespace warpfit
