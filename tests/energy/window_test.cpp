#include "energy/window.hpp"

#include <random>

#include "energy/sensor.hpp"
#include "tests/energy/stepping_counter.hpp"
#include "tests/support/text_checks.hpp"

namespace warpfit::testing {
namespace {

// Reads the counter on a made-up clock, which `pause_s` advances.
EnergyWindow first_window(const SteppingCounter& counter, const std::function<double()>& pause_s) {
  WindowFinder finder("the counter");
  for (double time_s = 0; !finder.window() && time_s < 60; time_s += pause_s()) {
    finder.add(time_s, counter.joules_at(time_s));
  }
  return finder.window().value();
}

double watts_of(const EnergyWindow& window) { return window.joules / (window.end_s - window.begin_s); }

TEST(EnergyWindow, IsTrueWhateverTheStepPhaseAndLag) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> share(0, 1);
  for (int trial = 0; trial < 300; ++trial) {
    const double step_s = 0.001 + (0.099 * share(random));
    const SteppingCounter counter{.step_s = step_s, .phase_s = step_s * share(random), .lag_s = step_s * share(random)};
    const EnergyWindow window = first_window(counter, [&] { return 0.0005 + (0.0002 * share(random)); });
    EXPECT_NEAR(watts_of(window), 300, 3) << "step " << step_s;
    EXPECT_LT(window.end_s, 0.41);
  }
}

TEST(EnergyWindow, GrowsWhenTheHostIsTooBusyToSeeAStepPromptly) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 100; ++trial) {
    const auto pause_s = [&random] { return random() % 8 == 0 ? 0.03 : 0.001; };
    EXPECT_NEAR(watts_of(first_window({.phase_s = 0.013}, pause_s)), 300, 5);
  }
}

TEST(EnergyWindow, BeginsAgainAfterAWrap) {
  const EnergyWindow window = first_window({.phase_s = 0.05, .wrap_joules = 1060}, [] { return 0.0005; });
  EXPECT_GT(window.begin_s, 0.2);
  EXPECT_NEAR(watts_of(window), 300, 3);
}

TEST(EnergyWindow, RefusesACounterThatIsStuckOrKeepsWrapping) {
  const auto refusal = [](const SteppingCounter& counter) {
    return error_of<SensorError>([&] { first_window(counter, [] { return 0.0005; }); });
  };
  EXPECT_TRUE(contains(refusal({.idle_watts = 0, .load_watts = 0}), "the counter is stuck"));
  EXPECT_TRUE(contains(refusal({.wrap_joules = 50}), "keeps wrapping"));
}

}  // namespace
}  // namespace warpfit::testing
