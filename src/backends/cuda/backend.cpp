#include "backends/cuda/backend.hpp"

#include <array>

#include "backends/cuda/architectures.hpp"
#include "backends/cuda/compilers.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/gpu/backend.hpp"
#include "device/nvml.hpp"

namespace warpfit::cuda {
namespace {

int attribute(const Driver& driver, CUdevice device, CUdevice_attribute which) {
  int value = 0;
  gpu::call(driver, driver.device_attribute, &value, which, device);
  return value;
}

// For figures that only inform, and that some virtual GPUs do not give.
double attribute_or_zero(const Driver& driver, CUdevice device, CUdevice_attribute which) {
  int value = 0;
  return driver.device_attribute.function(&value, which, device) == CUDA_SUCCESS ? value : 0;
}

// As nvidia-smi prints it.
std::string uuid_of(const Driver& driver, CUdevice device) {
  CUuuid uuid{};
  gpu::call(driver, driver.device_uuid, &uuid, device);
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

void add_peaks(const Driver& driver, CUdevice device, DeviceInfo& info) {
  const auto read = [&](CUdevice_attribute which) { return attribute_or_zero(driver, device, which); };
  // Clocks are in kHz. Memory moves data on both edges, and a multiply-add is two operations.
  info.peak_gb_per_s =
      2 * read(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) * read(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8e6;
  info.peak_f32_gflops =
      2 * read(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) * f32_lanes(info.identity.arch) * info.identity.units / 1e6;
  const double ratio = read(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
  info.peak_f64_gflops = ratio > 0 ? info.peak_f32_gflops / ratio : 0;
}

std::unique_ptr<Compiler> any_compiler(const DeviceInfo& target) {
  try {
    return make_nvrtc_compiler(target);
  } catch (const Unavailable&) {
    return make_nvcc_compiler(target);
  }
}

class CudaBackend final : public gpu::GpuBackend<Driver> {
 public:
  std::string name() const override { return "cuda"; }

  std::unique_ptr<Compiler> compiler(const DeviceInfo& target, const CompilerChoice& choice) override {
    check_choice(choice, {"nvrtc", "nvcc"});
    if (capability_of(target.identity.arch) == 0)
      throw InputError(target.identity.arch + " is not an NVIDIA architecture");
    return choice.name == "nvcc" ? make_nvcc_compiler(target) : make_nvrtc_compiler(target);
  }

  std::vector<std::string> fallback_compilers() const override { return {"nvcc"}; }

  std::vector<DeviceInfo> architectures() const override { return cuda::architectures(); }

  std::optional<Occupancy> occupancy(const DeviceInfo& target, const KernelInfo& kernel,
                                     const LaunchShape& shape) const override {
    return cuda::occupancy(target, kernel, shape);
  }

 private:
  DeviceInfo describe(const Driver& driver, int index) const override {
    const CUdevice device = driver.device(index);
    const auto read = [&](CUdevice_attribute which) { return attribute(driver, device, which); };
    std::array<char, 256> name{};
    gpu::call(driver, driver.device_name, name.data(), static_cast<int>(name.size()), device);
    std::size_t memory = 0;
    gpu::call(driver, driver.device_memory, &memory, device);
    int version = 0;
    gpu::call(driver, driver.version, &version);
    const auto nvml = Nvml::start();

    DeviceInfo info;
    info.identity = {.name = name.data(),
                     .arch = fmt::format("sm_{}{}", read(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                         read(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
                     .units = read(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                     .backend = "cuda"};
    info.index = index;
    info.uuid = uuid_of(driver, device);
    info.driver = driver_description(nvml ? nvml->driver_release() : "", version);
    info.warp_size = read(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    info.max_threads = read(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    info.max_block = {read(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), read(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                      read(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)};
    info.max_grid = {read(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), read(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                     read(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)};
    info.max_shared_bytes = std::max(read(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
                                     read(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    info.l2_bytes = read(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    info.memory_bytes = static_cast<std::int64_t>(memory);
    info.cooperative_launch = read(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH) != 0;
    add_peaks(driver, device, info);
    return info;
  }

  gpu::DeviceServices services(const Driver& driver, const DeviceInfo& info) const override {
    gpu::DeviceServices services{.make_compiler = [info] { return any_compiler(info); }};
    services.library_candidates = [info](const std::string& name) { return libraries_beside_nvrtc(info, name); };
    const CUdevice device = driver.device(info.index);
    const double peak_mhz = attribute_or_zero(driver, device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000;
    std::array<char, 32> bus_id{};
    const auto nvml = Nvml::start();
    if (!nvml || peak_mhz == 0 || driver.device_bus_id.function(bus_id.data(), bus_id.size(), device) != CUDA_SUCCESS)
      return services;
    services.clock_fraction = [nvml, peak_mhz, address = std::string(bus_id.data())]() -> std::optional<double> {
      const auto mhz = nvml->multiprocessor_mhz(address);
      // Some cards boost past their nominal peak.
      return mhz ? std::optional(std::min(*mhz / peak_mhz, 1.0)) : std::nullopt;
    };
    return services;
  }
};

}  // namespace
}  // namespace warpfit::cuda

std::unique_ptr<warpfit::Backend> warpfit::make_cuda_backend() { return std::make_unique<cuda::CudaBackend>(); }
