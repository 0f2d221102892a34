#include "energy/reading.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <limits>
#include <thread>
#include <vector>

#include "energy/window.hpp"
#include "system/stopwatch.hpp"

namespace warpfit {
namespace {

constexpr std::chrono::microseconds poll_period{500};
// The device idles for some microseconds between batches, which is lost in a batch of this length.
constexpr double batch_s = 0.01;
// Power may vary within a long run, so a window spans at least this many.
constexpr double least_runs = 2;
// Power changes between two readings of it, but not by this factor under a steady load.
constexpr double most_power_ratio = 3;

struct RunCount {
  double time_s = 0;
  double runs = 0;
};

// Runs within a batch are taken to be evenly spread.
double runs_until(const std::vector<RunCount>& counts, double time_s) {
  const auto after = std::ranges::upper_bound(counts, time_s, {}, &RunCount::time_s);
  if (after == counts.end()) return counts.back().runs;
  const RunCount& before = *std::prev(after);
  return before.runs + (after->runs - before.runs) * (time_s - before.time_s) / (after->time_s - before.time_s);
}

void check_scale(EnergySensor& sensor, double counted_watts, std::optional<double> read_watts) {
  if (read_watts && std::max(*read_watts / counted_watts, counted_watts / *read_watts) > most_power_ratio) {
    throw SensorError(fmt::format("{} is wrongly scaled: it gives {:.3g} W, and the power sensor {:.3g} W",
                                  sensor.name(), counted_watts, *read_watts));
  }
}

}  // namespace

EnergyReading read_energy(EnergySensor& sensor, const std::function<void(std::int64_t runs)>& run) {
  const Stopwatch clock;
  // No window is long enough until a run's length is known.
  std::atomic<double> least_length_s = std::numeric_limits<double>::infinity();
  std::optional<double> read_watts;

  // A run may block this thread for longer than a step, so another one watches the counter.
  std::promise<EnergyWindow> promise;
  std::future<EnergyWindow> found = promise.get_future();
  const std::jthread watcher([&](const std::stop_token& stop) {
    try {
      WindowFinder finder(sensor.name());
      while (!stop.stop_requested()) {
        const double joules = sensor.joules();
        finder.add(clock.seconds(), joules);
        if (const auto window = finder.window(); window && window->end_s - window->begin_s >= least_length_s) {
          read_watts = sensor.watts();
          promise.set_value(*window);
          return;
        }
        std::this_thread::sleep_for(poll_period);
      }
    } catch (...) {
      promise.set_exception(std::current_exception());
    }
  });

  std::vector<RunCount> counts(1);
  std::int64_t batch = 1;
  do {
    run(batch);
    const RunCount last = counts.back();
    counts.push_back({clock.seconds(), last.runs + static_cast<double>(batch)});
    const double run_s = (counts.back().time_s - last.time_s) / static_cast<double>(batch);
    least_length_s = least_runs * run_s;
    batch = static_cast<std::int64_t>(std::clamp(batch_s / run_s, 1.0, 8.0 * static_cast<double>(batch)));
  } while (found.wait_for(std::chrono::seconds(0)) != std::future_status::ready);

  const EnergyWindow window = found.get();
  // The window may have closed just after the last batch did.
  const double end_s = std::min(window.end_s, counts.back().time_s);
  const double runs_per_s = (runs_until(counts, end_s) - runs_until(counts, window.begin_s)) / (end_s - window.begin_s);
  const double watts = window.joules / (window.end_s - window.begin_s);
  check_scale(sensor, watts, read_watts);
  return {watts / runs_per_s, watts};
}

}  // namespace warpfit
