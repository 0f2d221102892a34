// AMD's energy counter, through the ROCm SMI library.
#include <fmt/core.h>

#include "core/text.hpp"
#include "energy/prototypes.hpp"
#include "energy/sensor.hpp"
#include "system/shared_library.hpp"

namespace warpfit {
namespace {

// As HIP spells it. The bits are those that rocm_smi.h gives for rsmi_dev_pci_id_get.
std::string pci_address(std::uint64_t id) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", id >> 32, (id >> 8) & 0xff, (id >> 3) & 0x1f, id & 0x7);
}

class RocmSmiSensor final : public EnergySensor {
 public:
  RocmSmiSensor(const std::vector<std::string>& libraries, const std::string& bus_id) : library_(libraries) {
    rocm_smi::Init* init = nullptr;
    library_.bind(init, "rsmi_init");
    library_.bind(status_string_, "rsmi_status_string");
    library_.bind(energy_count_, "rsmi_dev_energy_count_get");
    library_.bind(average_power_, "rsmi_dev_power_ave_get");
    check(init(0), "start");
    device_ = index_of(bus_id);
    joules();
  }

  std::string name() const override { return "ROCm SMI's energy counter"; }

  double joules() override {
    std::uint64_t count = 0;
    std::uint64_t ns = 0;
    float microjoules_per_count = 0;
    check(energy_count_(device_, &count, &microjoules_per_count, &ns), "read the energy counter");
    return static_cast<double>(count) * microjoules_per_count / 1e6;
  }

  std::optional<double> watts() override {
    std::uint64_t microwatts = 0;
    if (average_power_(device_, 0, &microwatts) != 0 || microwatts == 0) return std::nullopt;
    return static_cast<double>(microwatts) / 1e6;
  }

 private:
  // The library's indices ignore HIP_VISIBLE_DEVICES.
  std::uint32_t index_of(const std::string& bus_id) const {
    rocm_smi::DeviceCount* device_count = nullptr;
    rocm_smi::PciId* pci_id = nullptr;
    library_.bind(device_count, "rsmi_num_monitor_devices");
    library_.bind(pci_id, "rsmi_dev_pci_id_get");
    std::uint32_t count = 0;
    check(device_count(&count), "count the devices");
    for (std::uint32_t index = 0; index < count; ++index) {
      std::uint64_t id = 0;
      if (pci_id(index, &id) == 0 && pci_address(id) == lower_case(bus_id)) return index;
    }
    throw NoSensor("ROCm SMI has no device at the PCI address " + bus_id);
  }

  void check(int status, std::string_view action) const {
    if (status == 0) return;
    const char* text = "unknown error";
    status_string_(status, &text);
    throw SensorError(fmt::format("ROCm SMI could not {}: {}", action, text));
  }

  SharedLibrary library_;
  rocm_smi::StatusString* status_string_ = nullptr;
  rocm_smi::EnergyCount* energy_count_ = nullptr;
  rocm_smi::AveragePower* average_power_ = nullptr;
  std::uint32_t device_ = 0;
};

}  // namespace

std::unique_ptr<EnergySensor> open_rocm_smi_sensor(const std::vector<std::string>& libraries,
                                                   const std::string& bus_id) {
  return std::make_unique<RocmSmiSensor>(libraries, bus_id);
}

}  // namespace warpfit
