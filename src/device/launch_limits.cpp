#include "device/launch_limits.hpp"

#include <fmt/core.h>

namespace warpfit {
namespace {

std::optional<std::string> outside(std::string_view what, const Dimensions& asked, const Dimensions& most) {
  for (std::size_t axis = 0; axis < asked.size(); ++axis) {
    if (asked[axis] < 1 || asked[axis] > most[axis]) {
      return fmt::format("{} {} is {}, outside the device's 1 to {}", what, "xyz"[axis], asked[axis], most[axis]);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> over_limit(const LaunchShape& shape, const KernelInfo* kernel, const DeviceInfo& device) {
  const bool is_left_to_driver = shape.block[0] == 0 && device.identity.backend == "opencl";
  if (auto reason = outside("block", shape.block, device.max_block); reason && !is_left_to_driver) return reason;
  if (auto reason = outside("grid", shape.grid, device.max_grid)) return reason;
  if (shape.threads() > device.max_threads) {
    return fmt::format("a block of {} threads is over the device's limit of {}", shape.threads(), device.max_threads);
  }
  if (kernel != nullptr && kernel->max_threads > 0 && shape.threads() > kernel->max_threads) {
    return fmt::format("a block of {} threads is over the {} that its registers or launch bounds allow",
                       shape.threads(), kernel->max_threads);
  }
  const std::int64_t fixed = kernel != nullptr ? kernel->shared_bytes : 0;
  if (shape.shared_bytes < 0 || shape.shared_bytes > device.max_shared_bytes - fixed) {
    return fmt::format("{} static and {} dynamic bytes of shared memory are outside the device's limit of {}", fixed,
                       shape.shared_bytes, device.max_shared_bytes);
  }
  if (shape.cooperative && !device.cooperative_launch) return "the device has no co-operative launch";
  return std::nullopt;
}

std::optional<std::string> mismatch(std::span<const ParameterInfo> parameters, std::span<const Argument> arguments) {
  if (arguments.size() != parameters.size()) {
    return fmt::format("it takes {} arguments and was given {}", parameters.size(), arguments.size());
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].kind == Argument::Kind::local) return fmt::format("argument {} is OpenCL's local memory", i + 1);
    if (arguments[i].size != parameters[i].size) {
      return fmt::format("argument {} has {} bytes and its parameter has {}", i + 1, arguments[i].size,
                         parameters[i].size);
    }
  }
  return std::nullopt;
}

}  // namespace warpfit
