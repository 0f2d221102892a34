#include "backends/cuda/architectures.hpp"

#include <cuda_occupancy.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace warpfit::cuda {
namespace {

constexpr int warp_size = 32;
constexpr int max_block_threads = 1024;
constexpr int register_file = 64 * 1024;
constexpr std::int64_t kib = 1024;

struct Architecture {
  std::string_view name;
  int threads;     // That a multiprocessor holds.
  int shared_kib;  // Of a multiprocessor.
  int f32_lanes;
  // Of a typical card, so that constraints on `device.units` and `device.l2_bytes` mean something without one.
  int units;
  int l2_mib;

  // From sm_80 on, the system keeps 1 KiB for each block.
  std::int64_t reserved_bytes() const { return capability_of(std::string(name)) >= 80 ? kib : 0; }
};

constexpr auto table = std::to_array<Architecture>({
    {"sm_70", 2048, 96, 64, 80, 6},         // V100
    {"sm_75", 1024, 64, 64, 40, 4},         // T4
    {"sm_80", 2048, 164, 64, 108, 40},      // A100
    {"sm_86", 1536, 100, 128, 84, 6},       // A40
    {"sm_87", 1536, 164, 128, 16, 4},       // Jetson AGX Orin
    {"sm_89", 1536, 100, 128, 142, 96},     // L40S
    {"sm_90", 2048, 228, 128, 132, 50},     // H100
    {"sm_90a", 2048, 228, 128, 132, 50},    //
    {"sm_100", 2048, 228, 128, 148, 126},   // B200
    {"sm_100a", 2048, 228, 128, 148, 126},  //
    {"sm_103", 2048, 228, 128, 148, 126},   // B300
    {"sm_110", 1536, 228, 128, 20, 32},     // Jetson AGX Thor
    {"sm_120", 1536, 100, 128, 170, 96},    // RTX 5090
    {"sm_121", 1536, 100, 128, 48, 24},     // GB10
});

const Architecture* find(const std::string& arch) {
  const auto* found = std::ranges::find(table, arch, &Architecture::name);
  return found == table.end() ? nullptr : found;
}

cudaOccDeviceProp properties_of(const Architecture& arch) {
  const int capability = capability_of(std::string(arch.name));
  cudaOccDeviceProp properties;
  properties.computeMajor = capability / 10;
  properties.computeMinor = capability % 10;
  properties.maxThreadsPerBlock = max_block_threads;
  properties.maxThreadsPerMultiprocessor = arch.threads;
  properties.regsPerBlock = register_file;
  properties.regsPerMultiprocessor = register_file;
  properties.warpSize = warp_size;
  properties.numSms = arch.units;
  properties.sharedMemPerBlock = 48 * kib;
  properties.sharedMemPerMultiprocessor = arch.shared_kib * kib;
  properties.reservedSharedMemPerBlock = arch.reserved_bytes();
  properties.sharedMemPerBlockOptin = arch.shared_kib * kib - arch.reserved_bytes();
  return properties;
}

// Where several limits meet, the ones that a kernel can do nothing about come first.
std::string limit_name(unsigned factors) {
  if ((factors & OCC_LIMIT_WARPS) != 0) return "warps";
  if ((factors & OCC_LIMIT_REGISTERS) != 0) return "registers";
  if ((factors & OCC_LIMIT_SHARED_MEMORY) != 0) return "shared memory";
  return "blocks";
}

}  // namespace

int capability_of(const std::string& arch) {
  int capability = 0;
  if (arch.starts_with("sm_") || arch.starts_with("compute_"))
    std::from_chars(arch.data() + arch.find('_') + 1, arch.data() + arch.size(), capability);
  return capability;
}

std::vector<DeviceInfo> architectures() {
  std::vector<DeviceInfo> targets;
  for (const Architecture& arch : table) {
    const std::string name(arch.name);
    targets.push_back({.identity = {.name = name, .arch = name, .units = arch.units, .backend = "cuda"},
                       .index = -1,
                       .max_shared_bytes = arch.shared_kib * kib - arch.reserved_bytes(),
                       .l2_bytes = arch.l2_mib * kib * kib,
                       .cooperative_launch = true});
  }
  return targets;
}

std::optional<Occupancy> occupancy(const DeviceInfo& target, const KernelInfo& kernel, const LaunchShape& shape) {
  const Architecture* arch = find(target.identity.arch);
  if (!arch || shape.threads() < 1) return std::nullopt;
  if (shape.threads() > max_block_threads) return Occupancy{0, "warps"};
  if (kernel.shared_bytes + shape.shared_bytes > target.max_shared_bytes) return Occupancy{0, "shared memory"};

  const cudaOccDeviceProp properties = properties_of(*arch);
  cudaOccFuncAttributes attributes;
  attributes.maxThreadsPerBlock = max_block_threads;
  attributes.numRegs = kernel.registers;
  attributes.sharedSizeBytes = static_cast<std::size_t>(kernel.shared_bytes);
  attributes.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  attributes.maxDynamicSharedSizeBytes = static_cast<std::size_t>(shape.shared_bytes);
  const cudaOccDeviceState state;
  cudaOccResult result{};
  const int threads = static_cast<int>(shape.threads());
  // The header of an older toolkit does not know the newest architectures.
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &attributes, &state, threads,
                                              attributes.maxDynamicSharedSizeBytes) != CUDA_OCC_SUCCESS) {
    return std::nullopt;
  }
  const int warps = result.activeBlocksPerMultiprocessor * ((threads + warp_size - 1) / warp_size);
  if (warps > 0 && kernel.max_threads > 0 && threads > kernel.max_threads) return Occupancy{0, "warps"};
  return Occupancy{static_cast<double>(warps * warp_size) / arch->threads, limit_name(result.limitingFactors),
                   result.activeBlocksPerMultiprocessor};
}

std::int64_t most_threads_with(int registers) {
  // Each of four partitions has a quarter of the registers, and gives them to whole warps, eight to a thread at a time.
  const int for_a_warp = (std::max(registers, 1) + 7) / 8 * 8 * warp_size;
  const int threads = register_file / 4 / for_a_warp * 4 * warp_size;
  return threads < max_block_threads ? threads : 0;
}

int f32_lanes(const std::string& arch) {
  const Architecture* found = find(arch);
  return found ? found->f32_lanes : 0;
}

std::string driver_description(const std::string& release, int cuda_version) {
  const std::string cuda = fmt::format("CUDA {}.{}", cuda_version / 1000, cuda_version % 1000 / 10);
  return release.empty() ? cuda : fmt::format("{} ({})", release, cuda);
}

bool driver_runs(const DeviceInfo& target, int toolkit_major) {
  constexpr std::string_view label = "CUDA ";
  const std::size_t at = target.driver.find(label);
  return at == std::string::npos || std::stoi(target.driver.substr(at + label.size())) >= toolkit_major;
}

}  // namespace warpfit::cuda
