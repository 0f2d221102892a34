// Keeps two tuners on one host from timing on the same device at the same moment.
#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "device/device_info.hpp"
#include "system/child.hpp"

namespace warpfit {

using Notice = std::function<void(const std::string&)>;

// Equal for two processes, on any hosts, exactly if they would time on the same device.
std::string device_place(const DeviceInfo& device);

class DeviceLock {
 public:
  // The lock files are in WARPFIT_LOCKS, else /tmp: not TMPDIR, which schedulers give each job its own of.
  DeviceLock(const DeviceInfo& device, Notice notice);

  // Waits for the device, and says so the first time. It is ours until the descriptor closes.
  Descriptor acquire(const std::stop_token& stop);

 private:
  void say_once(const std::string& text);

  std::string path_;
  std::string label_;
  bool is_host_;
  Notice notice_;
  bool said_ = false;
  bool gave_up_ = false;
};

}  // namespace warpfit
