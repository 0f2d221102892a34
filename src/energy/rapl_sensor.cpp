// The host processor's RAPL counters, which Linux shows as files for Intel and AMD alike.
#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "energy/sensor.hpp"

namespace warpfit {
namespace {

template <class T>
T read_powercap(const std::filesystem::path& path) {
  std::ifstream file(path);
  if (!file) {
    const int cause = errno;
    throw SensorError(fmt::format("{}: {}{}", path.string(), std::strerror(cause),
                                  cause == EACCES ? ". Linux lets only root read it unless its mode is changed" : ""));
  }
  T value{};
  if (!(file >> value)) throw SensorError(path.string() + " gave no value");
  return value;
}

class RaplSensor final : public EnergySensor {
 public:
  explicit RaplSensor(const std::string& folder) {
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
      // The other zones are parts of a package, the whole platform, or the same package by another route.
      const std::filesystem::path& zone = entry.path();
      if (!zone.filename().string().starts_with("intel-rapl:")) continue;
      if (!read_powercap<std::string>(zone / "name").starts_with("package")) continue;
      packages_.push_back({.counter = zone / "energy_uj",
                           .range_uj = read_powercap<std::uint64_t>(zone / "max_energy_range_uj"),
                           .last_uj = read_powercap<std::uint64_t>(zone / "energy_uj")});
    }
    if (packages_.empty()) throw SensorError(folder + " has no RAPL counter for this processor");
  }

  std::string name() const override { return "the RAPL counter"; }

  // Each package wraps at a time of its own, so the sum is kept here.
  double joules() override {
    for (Package& package : packages_) {
      const auto now_uj = read_powercap<std::uint64_t>(package.counter);
      total_uj_ += now_uj - package.last_uj + (now_uj < package.last_uj ? package.range_uj : 0);
      package.last_uj = now_uj;
    }
    return static_cast<double>(total_uj_) / 1e6;
  }

 private:
  struct Package {
    std::filesystem::path counter;
    std::uint64_t range_uj = 0;
    std::uint64_t last_uj = 0;
  };

  std::vector<Package> packages_;
  std::uint64_t total_uj_ = 0;
};

}  // namespace

std::unique_ptr<EnergySensor> open_rapl_sensor(const std::string& folder) {
  return std::make_unique<RaplSensor>(folder);
}

}  // namespace warpfit
