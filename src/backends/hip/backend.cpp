#include "backends/hip/backend.hpp"

#include <array>

#include "backends/gpu/backend.hpp"
#include "backends/hip/architectures.hpp"
#include "backends/hip/compiler.hpp"
#include "backends/hip/driver.hpp"
#include "backends/hip/toolkit.hpp"

namespace warpfit::hip {
namespace {

template <class Entry>
std::string text_of(const Driver& driver, const Entry& entry, int index) {
  std::array<char, 256> text{};
  gpu::call(driver, entry, text.data(), static_cast<int>(text.size()), index);
  return text.data();
}

class HipBackend final : public gpu::GpuBackend<Driver> {
 public:
  std::string name() const override { return "hip"; }

  std::unique_ptr<Compiler> compiler(const DeviceInfo& target, const CompilerChoice& choice) override {
    check_choice(choice, {"hiprtc", "hipcc"});
    // hiprtc aborts on a name that it does not know. The name of a device that the runtime drives is safe.
    if (target.index < 0 && !find_architecture(target.identity.arch)) {
      throw InputError(target.identity.arch + " is not an AMD architecture that warpfit knows");
    }
    return choice.name == "hipcc" ? make_hipcc_compiler(target) : make_compiler(target);
  }

  std::vector<std::string> fallback_compilers() const override { return {"hipcc"}; }

  std::vector<DeviceInfo> architectures() const override { return hip::architectures(); }

  std::optional<Occupancy> occupancy(const DeviceInfo& target, const KernelInfo& kernel,
                                     const LaunchShape& shape) const override {
    return hip::occupancy(target, kernel, shape);
  }

 private:
  DeviceInfo describe(const Driver& driver, int index) const override {
    const auto read = [&](hipDeviceAttribute_t which) {
      int value = 0;
      gpu::call(driver, driver.device_attribute, &value, which, index);
      return value;
    };
    std::size_t memory = 0;
    gpu::call(driver, driver.device_memory, &memory, index);

    DeviceInfo info;
    info.identity = {.name = text_of(driver, driver.device_name, index),
                     .arch = driver.architecture(index),
                     .units = read(hipDeviceAttributeMultiprocessorCount),
                     .backend = "hip"};
    // The name comes from a table in libdrm, which may not have the card.
    if (info.identity.name.empty()) info.identity.name = "AMD " + info.identity.arch;
    info.index = index;
    info.uuid = text_of(driver, driver.device_bus_id, index);  // Cards without a serial number all have the same UUID.
    info.driver = "HIP " + release_of(driver.library.find("hipInit"));
    info.warp_size = read(hipDeviceAttributeWarpSize);
    info.max_threads = read(hipDeviceAttributeMaxThreadsPerBlock);
    info.max_block = {read(hipDeviceAttributeMaxBlockDimX), read(hipDeviceAttributeMaxBlockDimY),
                      read(hipDeviceAttributeMaxBlockDimZ)};
    info.max_grid = {read(hipDeviceAttributeMaxGridDimX), read(hipDeviceAttributeMaxGridDimY),
                     read(hipDeviceAttributeMaxGridDimZ)};
    info.max_shared_bytes = read(hipDeviceAttributeMaxSharedMemoryPerBlock);
    info.l2_bytes = read(hipDeviceAttributeL2CacheSize);
    info.memory_bytes = static_cast<std::int64_t>(memory);
    info.cooperative_launch = driver.launch_cooperative.function && read(hipDeviceAttributeCooperativeLaunch) != 0;

    // The peak bandwidth stays unknown: how many transfers a memory cycle makes differs from card to card.
    if (const Architecture* arch = find_architecture(info.identity.arch)) {
      const double gflops_of_a_lane = 2e-6 * read(hipDeviceAttributeClockRate) * info.identity.units;
      info.peak_f32_gflops = gflops_of_a_lane * arch->f32_lanes;
      info.peak_f64_gflops = gflops_of_a_lane * arch->f64_lanes;
      if (info.l2_bytes == 0) info.l2_bytes = std::int64_t{arch->l2_mib} << 20;
    }
    return info;
  }

  gpu::DeviceServices services(const Driver& /*driver*/, const DeviceInfo& info) const override {
    return {.make_compiler = [info] { return make_compiler(info); }};
  }
};

}  // namespace
}  // namespace warpfit::hip

std::unique_ptr<warpfit::Backend> warpfit::make_hip_backend() { return std::make_unique<hip::HipBackend>(); }
