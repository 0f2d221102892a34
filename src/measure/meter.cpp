#include "measure/meter.hpp"

#include "core/meter_kind.hpp"
#include "energy/reading.hpp"

namespace warpfit {
namespace {

class EnergyMeter final : public Meter {
 public:
  explicit EnergyMeter(const DeviceInfo& device) : sensor_(open_energy_sensor(device)) {}

  Sample sample(const RunBatch& run) override {
    const EnergyReading reading = read_energy(*sensor_, run);
    return {{"energy_j", reading.joules}, {"power_w", reading.watts}};
  }

 private:
  std::unique_ptr<EnergySensor> sensor_;
};

}  // namespace

std::unique_ptr<Meter> open_meter(const std::string& name, const DeviceInfo& device) {
  if (name == energy_meter) return std::make_unique<EnergyMeter>(device);
  throw JobError("the meter " + name + " cannot be opened");
}

}  // namespace warpfit
