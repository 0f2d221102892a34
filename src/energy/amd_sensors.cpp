// AMD's energy counter, through the AMD SMI library or through ROCm SMI, which it replaces.
#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "core/text.hpp"
#include "energy/prototypes.hpp"
#include "energy/sensor.hpp"
#include "system/shared_library.hpp"

namespace warpfit {
namespace {

// HIP spells it "0001:c3:02.1".
struct PciAddress {
  std::uint64_t domain = 0;
  std::uint64_t bus = 0;
  std::uint64_t device = 0;
  std::uint64_t function = 0;

  static PciAddress parse(const std::string& text) {
    PciAddress address;
    char mark = 0;
    std::istringstream parts(text);
    parts >> std::hex >> address.domain >> mark >> address.bus >> mark >> address.device >> mark >> address.function;
    if (!parts) throw SensorError("'" + text + "' is not a PCI address");
    return address;
  }

  // The two libraries differ only in where they put the domain.
  std::uint64_t within_domain() const { return (bus << 8) | (device << 3) | function; }
};

void require_success(int status, amd::StatusString* status_string, std::string_view failure) {
  if (status == 0) return;
  const char* text = "unknown error";
  status_string(status, &text);
  throw SensorError(fmt::format("{}: {}", failure, text));
}

struct AmdCount {
  std::uint64_t count = 0;
  float microjoules_per_count = 0;
  std::uint64_t ns = 0;

  double joules() const {
    if (count == 0) {
      throw SensorError(
          "this device's counter stays at 0. An MI250 counts the energy of both its devices on the first, so use that");
    }
    return static_cast<double>(count) * microjoules_per_count / 1e6;
  }
};

std::optional<double> watts_of(std::uint64_t microwatts) {
  return microwatts > 0 ? std::optional(static_cast<double>(microwatts) / 1e6) : std::nullopt;
}

class AmdSmiSensor final : public EnergySensor {
 public:
  AmdSmiSensor(const std::vector<std::string>& libraries, const std::string& bus_id, const std::string& pci_folder)
      : library_(libraries), monitors_(std::filesystem::path(pci_folder) / lower_case(bus_id) / "hwmon") {
    amd::Init* init = nullptr;
    amd_smi::ProcessorByAddress* find_processor = nullptr;
    library_.bind(init, "amdsmi_init");
    library_.bind(find_processor, "amdsmi_get_processor_handle_from_bdf");
    library_.bind(status_string_, "amdsmi_status_code_to_string");
    library_.bind(energy_count_, "amdsmi_get_energy_count");
    require_success(init(amd_smi::gpus_only), status_string_, "AMD SMI could not start");
    const PciAddress address = PciAddress::parse(bus_id);
    require_success(find_processor((address.domain << 16) | address.within_domain(), &processor_), status_string_,
                    "AMD SMI has no device at the PCI address " + bus_id);
    joules();
  }

  std::string name() const override { return "AMD SMI's energy counter"; }

  double joules() override {
    AmdCount read;
    require_success(energy_count_(processor_, &read.count, &read.microjoules_per_count, &read.ns), status_string_,
                    "AMD SMI could not read the energy counter");
    return read.joules();
  }

  // From the driver's files, because the layout of the library's answer changes from one release to the next.
  std::optional<double> watts() override {
    std::error_code missing;
    for (const auto& monitor : std::filesystem::directory_iterator(monitors_, missing)) {
      // The MI300 has only the first, and older cards only the second.
      for (const char* file : {"power1_input", "power1_average"}) {
        std::uint64_t microwatts = 0;
        if (std::ifstream(monitor.path() / file) >> microwatts) return watts_of(microwatts);
      }
    }
    return std::nullopt;
  }

 private:
  SharedLibrary library_;
  std::filesystem::path monitors_;
  amd::StatusString* status_string_ = nullptr;
  amd_smi::EnergyCount* energy_count_ = nullptr;
  void* processor_ = nullptr;
};

class RocmSmiSensor final : public EnergySensor {
 public:
  RocmSmiSensor(const std::vector<std::string>& libraries, const std::string& bus_id) : library_(libraries) {
    amd::Init* init = nullptr;
    library_.bind(init, "rsmi_init");
    library_.bind(status_string_, "rsmi_status_string");
    library_.bind(energy_count_, "rsmi_dev_energy_count_get");
    library_.bind(average_power_, "rsmi_dev_power_ave_get");
    require_success(init(0), status_string_, "ROCm SMI could not start");
    device_ = index_of(bus_id);
    joules();
  }

  std::string name() const override { return "ROCm SMI's energy counter"; }

  double joules() override {
    AmdCount read;
    require_success(energy_count_(device_, &read.count, &read.microjoules_per_count, &read.ns), status_string_,
                    "ROCm SMI could not read the energy counter");
    return read.joules();
  }

  std::optional<double> watts() override {
    std::uint64_t microwatts = 0;
    int kind = 0;
    // The MI300 has no average power, and releases before ROCm 6 have nothing else.
    auto* any_power = reinterpret_cast<rocm_smi::Power*>(library_.find("rsmi_dev_power_get"));
    const int status =
        any_power != nullptr ? any_power(device_, &microwatts, &kind) : average_power_(device_, 0, &microwatts);
    return status == 0 ? watts_of(microwatts) : std::nullopt;
  }

 private:
  // The library's indices ignore HIP_VISIBLE_DEVICES.
  std::uint32_t index_of(const std::string& bus_id) const {
    rocm_smi::DeviceCount* device_count = nullptr;
    rocm_smi::PciId* pci_id = nullptr;
    library_.bind(device_count, "rsmi_num_monitor_devices");
    library_.bind(pci_id, "rsmi_dev_pci_id_get");
    std::uint32_t count = 0;
    require_success(device_count(&count), status_string_, "ROCm SMI could not count the devices");
    const PciAddress address = PciAddress::parse(bus_id);
    for (std::uint32_t index = 0; index < count; ++index) {
      std::uint64_t id = 0;
      if (pci_id(index, &id) != 0) continue;
      if ((id >> 32) == address.domain && (id & 0xffff) == address.within_domain()) return index;
    }
    throw SensorError("ROCm SMI has no device at the PCI address " + bus_id);
  }

  SharedLibrary library_;
  amd::StatusString* status_string_ = nullptr;
  rocm_smi::EnergyCount* energy_count_ = nullptr;
  rocm_smi::AveragePower* average_power_ = nullptr;
  std::uint32_t device_ = 0;
};

}  // namespace

std::unique_ptr<EnergySensor> open_amd_smi_sensor(const std::vector<std::string>& libraries, const std::string& bus_id,
                                                  const std::string& pci_folder) {
  return std::make_unique<AmdSmiSensor>(libraries, bus_id, pci_folder);
}

std::unique_ptr<EnergySensor> open_rocm_smi_sensor(const std::vector<std::string>& libraries,
                                                   const std::string& bus_id) {
  return std::make_unique<RocmSmiSensor>(libraries, bus_id);
}

}  // namespace warpfit
