// The sensor libraries' functions, declared here because few toolkits have their headers. A test holds each to the
// real header. Every one returns 0 on success.
#pragma once

#include <cstdint>

namespace warpfit::nvml {

using Init = int();
using ErrorString = const char*(int status);
using DeviceByUuid = int(const char* uuid, void** device);
using TotalEnergy = int(void* device, unsigned long long* millijoules);

constexpr int not_supported = 3;

}  // namespace warpfit::nvml

namespace warpfit::rocm_smi {

using Init = int(std::uint64_t flags);
using StatusString = int(int status, const char** text);
using DeviceCount = int(std::uint32_t* count);
using PciId = int(std::uint32_t device, std::uint64_t* id);
using EnergyCount = int(std::uint32_t device, std::uint64_t* count, float* microjoules_per_count, std::uint64_t* ns);
using AveragePower = int(std::uint32_t device, std::uint32_t sensor, std::uint64_t* microwatts);

}  // namespace warpfit::rocm_smi
