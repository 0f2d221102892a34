#include "variants/vendor/rival.hpp"

#include <gmock/gmock.h>

#include "tests/variants/hydro/instant_device.hpp"
#include "variants/vendor/blas.hpp"

namespace warpfit::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class DeviceWithToolkit : public InstantDevice {
 public:
  DeviceWithToolkit() : InstantDevice(0) {}
  std::vector<std::string> library_candidates(const std::string& name) const override {
    return {"/no/such/toolkit/lib" + name + ".so.12"};
  }
};

TEST(Rival, SaysWhereItsLibraryWasLookedFor) {
  DeviceWithToolkit device;
  const auto stream = device.create_stream();
  const Rival rival = make_rival(cublas_name, [&]() -> std::unique_ptr<Runner> {
    open_cublas(ElementType::f64, device, *stream);
    return nullptr;
  });
  EXPECT_EQ(rival.name, "cuBLAS");
  ASSERT_NE(rival.runner, nullptr);
  EXPECT_THAT([&] { rival.runner->reset(*stream); },
              ThrowsMessage<DeviceError>(
                  AllOf(HasSubstr("cuBLAS was not found"), HasSubstr("/no/such/toolkit/libcublas.so.12"))));
}

TEST(Rival, DoesNotHideAFaultOfTheDevice) {
  const auto fault = []() -> std::unique_ptr<Runner> { throw DeviceError(DeviceError::Kind::fault, "lost"); };
  EXPECT_THROW(make_rival("any", fault), DeviceError);
}

}  // namespace
}  // namespace warpfit::testing
