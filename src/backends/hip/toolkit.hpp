// Where this machine's ROCm is.
#pragma once

#include "device/toolkit.hpp"

namespace warpfit::hip {

// For SharedLibrary: each of `names` in ROCm 7, then 6, then 5. ROCM_PATH chooses among several installed releases.
std::vector<std::string> library_candidates(const std::vector<std::string>& names);

// "6.3.42134", from the name of the file that holds `symbol`. hipRuntimeGetVersion() says 0 where there is no device.
std::string release_of(const void* symbol);

}  // namespace warpfit::hip
