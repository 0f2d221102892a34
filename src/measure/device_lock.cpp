#include "measure/device_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/utsname.h>

#include <cerrno>
#include <cstring>
#include <thread>

#include "measure/worker.hpp"
#include "system/hash.hpp"
#include "system/stopwatch.hpp"

namespace warpfit {
namespace {

// A host is shared with everything else that runs on it, so a tuner that is stuck or suspended must not bar it.
constexpr int longest_host_wait_s = 20;

// Processes that are bound to different cores do not share a processor.
std::string lock_name(const DeviceInfo& device) {
  if (!device.identity.is_cpu) return Hasher().add(device.uuid.empty() ? device.label() : device.uuid).hex();
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return Hasher().add({reinterpret_cast<const char*>(&cores), sizeof cores}).hex();
}

}  // namespace

std::string device_place(const DeviceInfo& device) {
  utsname host{};
  uname(&host);
  return fmt::format("{}/{}", host.nodename, lock_name(device));
}

DeviceLock::DeviceLock(const DeviceInfo& device, Notice notice)
    : path_(
          fmt::format("{}/warpfit-{}.lock", environment_variable("WARPFIT_LOCKS").value_or("/tmp"), lock_name(device))),
      label_(device.label()),
      is_host_(device.identity.is_cpu),
      notice_(std::move(notice)) {}

void DeviceLock::say_once(const std::string& text) {
  if (!std::exchange(said_, true)) notice_(text);
}

Descriptor DeviceLock::acquire(const std::stop_token& stop) {
  // In a sticky folder, O_CREAT is refused on another user's file.
  constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  Descriptor file(open(path_.c_str(), flags));
  if (file.number() < 0) file = Descriptor(open(path_.c_str(), flags | O_CREAT, 0644));
  const Stopwatch waited;
  while (file.number() < 0 || flock(file.number(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) {
      say_once(fmt::format("cannot lock {}: {}; another tuner on {} would go unnoticed", path_, std::strerror(errno),
                           label_));
      break;
    }
    say_once(fmt::format("another warpfit is timing on {}; the two take turns", label_));
    if (!gave_up_ && is_host_ && waited.seconds() > longest_host_wait_s) {
      notice_(fmt::format("the other warpfit has held {} for {} s, so this one goes on, and its times may be disturbed",
                          label_, longest_host_wait_s));
      gave_up_ = true;
    }
    if (gave_up_) return file;
    if (stop.stop_requested()) throw Abandoned();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  gave_up_ = false;
  return file;
}

}  // namespace warpfit
