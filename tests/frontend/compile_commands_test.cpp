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
