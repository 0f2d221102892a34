// A device, or a bare architecture, as plain data: all that a process with no context may know.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/records.hpp"

namespace warpfit {

using Dimensions = std::array<std::int64_t, 3>;

struct DeviceInfo {
  DeviceIdentity identity;
  int index = 0;     // The N of cuda:N; -1 for an architecture with no device.
  std::string uuid;  // Tells identical cards of one host apart.
  std::string driver;
  int warp_size = 32;
  std::int64_t max_threads = 1024;
  Dimensions max_block = {1024, 1024, 64};
  Dimensions max_grid = {2147483647, 65535, 65535};
  std::int64_t max_shared_bytes = 49152;  // For one block, static and dynamic together, with any opt-in.
  std::int64_t l2_bytes = 0;
  std::int64_t memory_bytes = 0;
  bool cooperative_launch = false;
  // From the device's clocks and widths; 0 where unknown.
  double peak_gb_per_s = 0;
  double peak_f32_gflops = 0;
  double peak_f64_gflops = 0;
  // What an OpenCL driver defines for this device, as "NAME" or "NAME=VALUE": its version and its extensions.
  std::vector<std::string> macros;

  // What --device calls it: "cuda:0", "cpu".
  std::string label() const;
  // The `device.*` names of expressions.
  NamedValues facts() const;
};

}  // namespace warpfit
