// How true and how quick a reading of energy is, on a stand-in counter whose truth is known. No real sensor is read.
#include <fmt/core.h>

#include <random>
#include <thread>

#include "energy/reading.hpp"
#include "system/stopwatch.hpp"
#include "tests/energy/stepping_counter.hpp"

namespace warpfit::bench {
namespace {

class StandInSensor final : public EnergySensor {
 public:
  explicit StandInSensor(const testing::SteppingCounter& counter) : counter_(counter) {}
  std::string name() const override { return "the stand-in"; }
  double joules() override { return counter_.joules_at(clock_.seconds()); }

 private:
  testing::SteppingCounter counter_;
  Stopwatch clock_;
};

void report(double step_s, double run_s, std::mt19937& random) {
  constexpr int readings = 10;
  std::uniform_real_distribution<double> within_a_step(0, step_s);
  double worst_error = 0;
  double longest_s = 0;
  for (int reading = 0; reading < readings; ++reading) {
    const testing::SteppingCounter counter{
        .step_s = step_s, .phase_s = within_a_step(random), .lag_s = within_a_step(random)};
    EnergyReader reader(std::make_unique<StandInSensor>(counter));
    const Stopwatch clock;
    // The made-up device ends its runs on schedule, however late this thread wakes.
    double busy_until_s = 0;
    const EnergyReading result = reader.read([&](std::int64_t runs) {
      busy_until_s += static_cast<double>(runs) * run_s;
      std::this_thread::sleep_for(std::chrono::duration<double>(busy_until_s - clock.seconds()));
    });
    worst_error = std::max(worst_error, std::abs((result.joules / (counter.load_watts * run_s)) - 1));
    longest_s = std::max(longest_s, clock.seconds());
  }
  fmt::print("{:8.0f} {:8.2f} {:12.2f}% {:10.2f}\n", 1e3 * step_s, 1e3 * run_s, 100 * worst_error, longest_s);
}

}  // namespace
}  // namespace warpfit::bench

int main() {
  std::mt19937 random(1);
  fmt::print("step, ms  run, ms   worst error longest, s\n");
  for (const double step_s : {0.001, 0.02, 0.1}) {
    for (const double run_s : {0.00002, 0.001, 0.03}) warpfit::bench::report(step_s, run_s, random);
  }
}
