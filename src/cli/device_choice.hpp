// --device, for the commands that only look at a device.
#pragma once

#include "cli/output.hpp"
#include "tune/device_choice.hpp"

namespace warpfit {

inline DeviceInfo choose_device(const std::string& word, const Problem& problem) {
  return choose_device(word, problem, {.notice = notice});
}

}  // namespace warpfit
