// The functions of AMD's sensor libraries, declared here because few installations have their headers. A test holds
// those of ROCm SMI 5 to the real header. Every one returns 0 on success.
#pragma once

#include <cstdint>

namespace warpfit::amd {

using Init = int(std::uint64_t flags);
using StatusString = int(int status, const char** text);

}  // namespace warpfit::amd

namespace warpfit::amd_smi {

// The address is a union of one 64-bit word, and is passed as that.
using ProcessorByAddress = int(std::uint64_t address, void** processor);
using EnergyCount = int(void* processor, std::uint64_t* count, float* microjoules_per_count, std::uint64_t* ns);

constexpr std::uint64_t gpus_only = 2;

}  // namespace warpfit::amd_smi

namespace warpfit::rocm_smi {

using DeviceCount = int(std::uint32_t* count);
using PciId = int(std::uint32_t device, std::uint64_t* id);
using EnergyCount = int(std::uint32_t device, std::uint64_t* count, float* microjoules_per_count, std::uint64_t* ns);
using AveragePower = int(std::uint32_t device, std::uint32_t sensor, std::uint64_t* microwatts);
using Power = int(std::uint32_t device, std::uint64_t* microwatts, int* kind);

}  // namespace warpfit::rocm_smi
