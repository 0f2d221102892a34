#include "measure/meter.hpp"

#include "core/meter_kind.hpp"
#include "energy/reading.hpp"

namespace warpfit {
namespace {

class EnergyMeter final : public Meter {
 public:
  explicit EnergyMeter(const DeviceInfo& device) : reader_(open_energy_sensor(device)) {}

  Sample sample(const RunBatch& run) override {
    const EnergyReading reading = reader_.read(run);
    return {{"energy_j", reading.joules}, {"power_w", reading.watts}};
  }

 private:
  EnergyReader reader_;
};

}  // namespace

std::unique_ptr<Meter> open_meter(const std::string& name, const DeviceInfo& device) {
  if (name == energy_meter) return std::make_unique<EnergyMeter>(device);
  throw JobError("the meter " + name + " cannot be opened");
}

}  // namespace warpfit
