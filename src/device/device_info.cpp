#include "device/device_info.hpp"

#include <fmt/core.h>

namespace warpfit {

std::string DeviceInfo::label() const {
  if (identity.backend == "cpu") return identity.backend;
  return index < 0 ? identity.arch : fmt::format("{}:{}", identity.backend, index);
}

NamedValues DeviceInfo::facts() const {
  return {{"device.max_threads", max_threads},  {"device.max_shared_bytes", max_shared_bytes},
          {"device.warp_size", warp_size},      {"device.units", identity.units},
          {"device.l2_bytes", l2_bytes},        {"device.arch", identity.arch},
          {"device.backend", identity.backend}, {"device.max_grid_x", max_grid[0]},
          {"device.max_grid_y", max_grid[1]},   {"device.max_grid_z", max_grid[2]},
          {"device.max_block_x", max_block[0]}, {"device.max_block_y", max_block[1]},
          {"device.max_block_z", max_block[2]}};
}

}  // namespace warpfit
