// The cpu device with NVIDIA's compiler in front of it. Tests are skipped where there is no CUDA toolkit.
#pragma once

#include "backends/registry.hpp"
#include "tests/conformance/device_bench.hpp"

namespace warpfit::testing {

class EmulatedDevice : public ::testing::Test, public DeviceBench {
 protected:
  void SetUp() override { use({"nvrtc"}); }

  void use(const CompilerChoice& choice) {
    try {
      open(std::move(make_backends().back()), choice);
    } catch (const Unavailable& error) {
      GTEST_SKIP() << error.what();
    }
  }

  // The fault, if any, of one launch of test(int* x, int n) on 64 ints.
  std::string fault_of(const std::string& source, const LaunchShape& shape, int n = 0) {
    Kernel& kernel = build(source);
    const DevicePointer x = zeros<int>(64);
    return device_error(DeviceError::Kind::fault, [&] {
      launch(*stream, kernel, shape, x, n);
      stream->synchronize();
    });
  }

  // Runs kernel(T* result, const Input*... inputs).
  template <class T, class... Input>
  std::vector<T> results_of(Kernel& kernel, const LaunchShape& shape, std::size_t count,
                            const std::vector<Input>&... inputs) {
    const DevicePointer result = zeros<T>(count);
    launch(*stream, kernel, shape, result, to_device(inputs)...);
    return to_host<T>(result, count);
  }
};

class SanitizedEmulatedDevice : public EmulatedDevice {
  void SetUp() override { use({.name = "nvrtc", .sanitize = true}); }
};

class NvccEmulatedDevice : public EmulatedDevice {
  void SetUp() override { use({"nvcc"}); }
};

}  // namespace warpfit::testing
