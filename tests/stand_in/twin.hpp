// From an AMD code object back to the source that it was built from. The stand-in sits in front of the real run-time
// compiler and keeps what passes through in the cache folder, where a stand-in in another process finds it.
#pragma once

#include <string>
#include <vector>

#include "backends/gpu/dialect.hpp"
#include "device/backend.hpp"

namespace warpfit::stand_in {

struct Twin {
  std::string key;
  std::string arch;
  Program program;
  std::vector<std::string> lowered;  // The program's kernels, then its symbols.
};

// These take the arguments of a run-time compiler's calls, and leave out what is only for a GPU.
Twin begin_twin(gpu::Dialect dialect, const char* source, int count, const char* const* texts,
                const char* const* names);
void add_options(Twin& twin, int count, const char* const* options);
void keep(const Twin& twin, const void* image);

// Fails as a driver does for an image that is not for the device.
Twin twin_of(const void* image, const DeviceInfo& device);
const Binary& build(const Twin& twin, Backend& host);

}  // namespace warpfit::stand_in
