// Usage: opencl_consumer STORE
// Prints how the problem k matches on each OpenCL device. It opens the loader itself, so it builds without OpenCL.
#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <iostream>
#include <warpfit/runtime.hpp>

int main(int argc, char** argv) {
  void* opencl = dlopen("libOpenCL.so.1", RTLD_LAZY);
  if (argc != 2 || opencl == nullptr) return 2;
  auto* get_platforms = reinterpret_cast<int (*)(unsigned, void**, unsigned*)>(dlsym(opencl, "clGetPlatformIDs"));
  auto* get_devices =
      reinterpret_cast<int (*)(void*, std::uint64_t, unsigned, void**, unsigned*)>(dlsym(opencl, "clGetDeviceIDs"));
  constexpr std::uint64_t every_type = 0xFFFFFFFF;
  constexpr unsigned most = 16;

  const warpfit::Profiles profiles(argv[1]);
  std::array<void*, most> platforms{};
  get_platforms(most, platforms.data(), nullptr);
  for (void* platform : platforms) {
    std::array<void*, most> devices{};
    if (platform != nullptr) get_devices(platform, every_type, most, devices.data(), nullptr);
    for (void* device : devices) {
      const auto tuned = device == nullptr ? std::nullopt : profiles.find("k", warpfit::Device::opencl(device));
      if (tuned) std::cout << to_string(tuned->match()) << (tuned->stale() ? " stale\n" : " fresh\n");
    }
  }
}
