#include "capture/ptx_source.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "system/files.hpp"
#include "system/process.hpp"
#include "tests/support/paths.hpp"

namespace warpfit::capture {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

class PtxInProgram : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!find_program("nvcc")) GTEST_SKIP() << "there is no CUDA toolkit";
  }
  void TearDown() override { set_path(path_); }

  static void set_path(const std::string& path) {
    setenv("PATH", path.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): the test has one thread.
  }

  // scripts/make-venv installs it.
  bool find_cuobjdump() const {
    std::error_code absent;
    for (const auto& python : std::filesystem::directory_iterator(testing::source_path(".venv/lib"), absent))
      set_path(path_ + ":" + (python.path() / "site-packages/nvidia/cu13/bin").string());
    return find_program("cuobjdump").has_value();
  }

  std::vector<std::string> objects(std::vector<std::string> options) const {
    write_file_atomically(folder_ / "k.cu",
                          "__global__ void k(int* x) { *x = __CUDA_ARCH__; }\n__global__ void other(int* x) {}\n");
    write_file_atomically(folder_ / "unrelated.so", "no device code");
    options.insert(options.begin(), {"nvcc", "-fatbin", "k.cu", "-o", "k.fatbin"});
    const ProcessResult built = run_process(options, {.folder = folder_.path()});
    EXPECT_TRUE(built.ok()) << built.err;
    // A program holds each kernel's name too, to register it.
    write_file_atomically(folder_ / "k.fatbin", read_file(folder_ / "k.fatbin") + std::string("_Z1kPi\0", 7));
    return {"linux-vdso.so.1", folder_ / "unrelated.so", folder_ / "k.fatbin"};
  }

  TemporaryFolder folder_;
  std::string path_ = environment_variable("PATH").value_or("");
};

TEST_F(PtxInProgram, IsTheNewestThatTheDeviceRunsAndOnlyTheKernel) {
  const auto program = objects({"-Xfatbin=-compress=false", "-gencode=arch=compute_90,code=compute_90",
                                "-gencode=arch=compute_80,code=compute_80"});
  EXPECT_THAT(ptx_in_program(program, "_Z1kPi", "sm_100"), AllOf(HasSubstr(" 900;"), Not(HasSubstr("other"))));
  EXPECT_THAT(ptx_in_program(program, "_Z1kPi", "sm_89"), HasSubstr(" 800;"));
  EXPECT_THAT(ptx_in_program(program, "_Z1kPi", ""), ::testing::StartsWith(".version"));
}

TEST_F(PtxInProgram, IsUnpackedByTheToolkit) {
  if (!find_cuobjdump()) GTEST_SKIP() << "needs cuobjdump, from scripts/make-venv";
  EXPECT_THAT(ptx_in_program(objects({"-arch=sm_80"}), "_Z1kPi", "sm_90"), HasSubstr(" 800;"));
}

TEST_F(PtxInProgram, WhereThereIsNoneTheFlagThatAddsItIsNamed) {
  const auto program = objects({"-gencode=arch=compute_80,code=sm_80"});
  EXPECT_THAT([&] { ptx_in_program(program, "_Z1kPi", "sm_80"); },
              ThrowsMessage<InputError>(HasSubstr("-gencode arch=compute_80,code=compute_80")));
}

}  // namespace
}  // namespace warpfit::capture
