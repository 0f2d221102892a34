#include "frontend/compile_commands.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "core/error.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class CompileCommands : public ::testing::Test {
 protected:
  BuildFlags read(const std::string& database, const std::string& source = "src/k.cu") const {
    std::filesystem::create_directories(folder_ / "build");
    write_file_atomically(folder_ / "build/compile_commands.json", database);
    write_file_atomically(folder_ / "build/includes.rsp", "-I\"../my include\" -isystem ../third\n");
    return read_build_flags(folder_ / "build", folder_ / source);
  }

  TemporaryFolder folder_;
};

const std::string cmake_database = R"([
  {"directory": ".", "file": "../src/main.cpp", "command": "g++ -DHOST -c ../src/main.cpp"},
  {"directory": ".", "file": "../src/k.cu", "command": "/opt/nvcc -forward-unknown-to-host-compiler -DNAME=\\\"x\\\" -D N=4 --options-file includes.rsp -O3 -std=c++20 \"--generate-code=arch=compute_80,code=[sm_80]\" --use_fast_math -Xcompiler=-fPIC -x cu -c ../src/k.cu -o k.o"}])";

TEST_F(CompileCommands, KeepsWhatChangesTheKernelAndNothingElse) {
  const BuildFlags flags = read("\xEF\xBB\xBF" + cmake_database);
  const std::string root = std::filesystem::canonical(folder_.path());
  EXPECT_THAT(flags.include_dirs, ElementsAre(root + "/my include", root + "/third"));
  EXPECT_THAT(flags.options, ElementsAre("-DNAME=\"x\"", "-DN=4", "-std=c++20", "--use_fast_math"));
  EXPECT_EQ(flags.notice, "");
}

std::string entry_for(const std::string& command) {
  return R"({"directory": "..", "file": "src/k.cu", "command": ")" + command + R"("})";
}

TEST_F(CompileCommands, ReadsALineAsItsOwnCompilerDoes) {
  const auto options = [this](const std::string& command) { return read("[" + entry_for(command) + "]").options; };
  EXPECT_THAT(options("ccache /opt/nvcc -DA=1,B -ffast-math -munsafe-fp-atomics -Xptxas -v,-dlcm=cg -t4 -arch=sm_90a"),
              ElementsAre("-DA=1", "-DB=1", "--ptxas-options=-dlcm=cg", "-arch=sm_90a"));
  EXPECT_THAT(options("hipcc -DA=1,B -ffast-math -munsafe-fp-atomics -mllvm -unroll-count=2 -fPIC"),
              ElementsAre("-DA=1,B", "-ffast-math", "-munsafe-fp-atomics", "-mllvm=-unroll-count=2"));
  EXPECT_THAT(read("[" + entry_for("nvcc -G") + "]").notice, HasSubstr("debugging (-G)"));
}

TEST_F(CompileCommands, SaysWhichOfSeveralEntriesWasTakenIfTheyDiffer) {
  const std::string first = entry_for("nvcc -DSINGLE -c src/k.cu -o single.o");
  EXPECT_EQ(read("[" + first + "," + entry_for("nvcc -DSINGLE -O2 -c src/k.cu -o again.o") + "]").notice, "");
  const BuildFlags flags = read("[" + first + "," + entry_for("nvcc -DDOUBLE -c src/k.cu -o double.o") + "]");
  EXPECT_THAT(flags.options, ElementsAre("-DSINGLE=1"));
  EXPECT_THAT(flags.notice, HasSubstr("The first is used: the one that writes single.o, with -DSINGLE=1"));
  EXPECT_THAT(flags.notice, HasSubstr("double.o, with -DDOUBLE=1"));
}

TEST_F(CompileCommands, GivesAHeaderTheOptionsOfTheNearestGpuSource) {
  const BuildFlags flags = read(cmake_database, "src/kernels.cuh");
  EXPECT_THAT(flags.options, ::testing::Contains("-DN=4"));
  EXPECT_THAT(flags.notice, HasSubstr("src/k.cu are used"));
}

TEST_F(CompileCommands, TakesAListOfArgumentsAndNamesWhatIsWrong) {
  EXPECT_THAT(read(R"([{"directory": "..", "file": "src/k.cu", "arguments": ["nvcc", "-DA=a b"]}])").options,
              ElementsAre("-DA=a b"));
  for (const char* database :
       {"", "[", "{}", "[]", "[1]", R"([{"file": "k.cu"}])", R"([{"file": "k.cu", "arguments": [1]}])"}) {
    EXPECT_THAT([&] { read(database); }, ::testing::ThrowsMessage<InputError>(HasSubstr("compile_commands.json")))
        << database;
  }
  EXPECT_THAT([&] { read_build_flags(folder_.path(), "k.cu"); },
              ::testing::ThrowsMessage<InputError>(HasSubstr("CMAKE_EXPORT_COMPILE_COMMANDS")));
}

}  // namespace
}  // namespace warpfit
