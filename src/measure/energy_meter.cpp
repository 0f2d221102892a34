#include "measure/energy_meter.hpp"

namespace warpfit {
namespace {

class EnergyMeter final : public Meter {
 public:
  EnergyMeter(const DeviceInfo& device, Stream& stream) : sensor_(open_energy_sensor(device)), stream_(stream) {}

  Sample sample(Runner& runner) override {
    return sample_of(read_energy(*sensor_, [&](std::int64_t runs) {
      for (std::int64_t run = 0; run < runs; ++run) {
        runner.rewind(stream_);
        runner.run(stream_);
      }
      stream_.synchronize();
    }));
  }

 private:
  std::unique_ptr<EnergySensor> sensor_;
  Stream& stream_;
};

}  // namespace

std::unique_ptr<Meter> open_energy_meter(Device& device, Stream& stream) {
  return std::make_unique<EnergyMeter>(device.info(), stream);
}

}  // namespace warpfit
