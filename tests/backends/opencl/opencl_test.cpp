#include <gmock/gmock.h>

#include <cstdlib>

#include "backends/registry.hpp"

namespace warpfit {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class OpenClDevice : public ::testing::Test {
 protected:
  void SetUp() override {
    setenv("OPENCL_LAYERS", LAZY_MEMORY_LAYER, 1);  // NOLINT(concurrency-mt-unsafe): the loader is not open yet.
    try {
      device_ = backend_named(backends_, "opencl").open(0);
    } catch (const Unavailable& error) {
      GTEST_SKIP() << error.what();
    }
  }

  CompileResult compile(const std::string& source) const {
    return backend_named(backends_, "opencl")
        .compiler(device_->info(), {})
        ->compile({.language = Language::opencl, .source = {"k.cl", source}, .kernels = {"k"}});
  }

  Backends backends_ = make_backends();
  std::unique_ptr<Device> device_;
};

TEST_F(OpenClDevice, ALackOfMemoryShowsAtTheAllocation) {
  EXPECT_NO_THROW(device_->allocate(1024));
  try {
    device_->allocate(std::size_t{2} << 20);
    ADD_FAILURE() << "the buffer was allocated";
  } catch (const DeviceError& error) {
    EXPECT_EQ(error.kind(), DeviceError::Kind::refused);
  }
}

TEST_F(OpenClDevice, AnAddressThatIsInNoBufferIsAFaultAndNoMereRefusal) {
  const DevicePointer freed = device_->allocate(1024)->pointer();
  try {
    device_->create_stream()->fill(freed, 0, 1024);
    ADD_FAILURE() << "the address was used";
  } catch (const DeviceError& error) {
    EXPECT_EQ(error.kind(), DeviceError::Kind::fault);
  }
}

TEST_F(OpenClDevice, AFunctionThatIsNeverDefinedIsNamed) {
  const CompileResult result = compile("int elsewhere(int);\n__kernel void k(__global int* x) { *x = elsewhere(1); }");
  EXPECT_EQ(result.status, Status::compile_error);
  EXPECT_THAT(result.log, HasSubstr("elsewhere"));
}

TEST_F(OpenClDevice, PoclSaysWhenItGeneratesTheCodeForANewShape) {
  if (!device_->info().identity.name.starts_with("pthread")) GTEST_SKIP() << "the device is not PoCL's";
  std::vector<bool> news;
  device_->on_code_generation([&news](bool is_under_way) { news.push_back(is_under_way); });
  const auto module = device_->load(compile("__kernel void k(__global int* x) { x[get_global_id(0)] += 7; }").binary);
  const auto memory = device_->allocate(4 * sizeof(int));
  const auto stream = device_->create_stream();
  stream->fill(memory->pointer(), 0, 4 * sizeof(int));
  for (const std::int64_t block : {2, 2, 4})
    launch(*stream, module->kernel("k"), {.grid = {1, 1, 1}, .block = {block, 1, 1}}, memory->pointer());
  std::array<int, 4> x{};
  stream->download(x.data(), memory->pointer(), sizeof(x));
  stream->synchronize();
  EXPECT_THAT(x, ElementsAre(21, 21, 7, 7));
  EXPECT_THAT(news, ElementsAre(true, false, true, false));
}

}  // namespace
}  // namespace warpfit
