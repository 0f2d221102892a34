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
// A mean over a second, with time for the clocks to rise before it.
constexpr double load_for_mean_power_s = 1.2;
// NVML's power is documented as good to 5%. A counter that is further below it has lost energy.
constexpr double least_share_counted = 0.9;

// Keeps the device busy, and counts its runs.
class Load {
 public:
  explicit Load(const std::function<void(std::int64_t runs)>& run) : run_(run) {}

  double seconds() const { return clock_.seconds(); }

  // Returns how long each of its runs took.
  double run_batch() {
    constexpr double most_growth = 8;
    run_(batch_);
    const RunCount last = counts_.back();
    const auto runs = static_cast<double>(batch_);
    counts_.push_back({seconds(), last.runs + runs});
    const double run_s = (counts_.back().time_s - last.time_s) / runs;
    batch_ = static_cast<std::int64_t>(std::clamp(batch_s / run_s, 1.0, most_growth * runs));
    return run_s;
  }

  // The span may end just after the last batch did.
  double runs_per_s(double begin_s, double end_s) const {
    end_s = std::min(end_s, counts_.back().time_s);
    return (runs_until(end_s) - runs_until(begin_s)) / (end_s - begin_s);
  }

 private:
  struct RunCount {
    double time_s;
    double runs;
  };

  // Runs within a batch are taken to be evenly spread.
  double runs_until(double time_s) const {
    const auto after = std::ranges::upper_bound(counts_, time_s, {}, &RunCount::time_s);
    if (after == counts_.end()) return counts_.back().runs;
    const RunCount& before = *std::prev(after);
    return before.runs + (after->runs - before.runs) * (time_s - before.time_s) / (after->time_s - before.time_s);
  }

  const std::function<void(std::int64_t runs)>& run_;
  Stopwatch clock_;
  std::vector<RunCount> counts_ = {RunCount()};
  std::int64_t batch_ = 1;
};

void check_scale(EnergySensor& sensor, double counted_watts, std::optional<double> read_watts) {
  if (read_watts && std::max(*read_watts / counted_watts, counted_watts / *read_watts) > most_power_ratio) {
    throw SensorError(fmt::format("{} is wrongly scaled: it gives {:.3g} W, and the power sensor {:.3g} W",
                                  sensor.name(), counted_watts, *read_watts));
  }
}

EnergyReading read_counter(EnergySensor& sensor, Load& load) {
  // No window is long enough until a run's length is known.
  std::atomic<double> least_length_s = std::numeric_limits<double>::infinity();
  std::optional<double> read_watts;

  // A run may block this thread for longer than a step, so another one watches the counter.
  std::packaged_task<EnergyWindow(const std::stop_token&)> watch([&](const std::stop_token& stop) {
    WindowFinder finder(sensor.name());
    while (!stop.stop_requested()) {
      const double joules = sensor.joules();
      finder.add(load.seconds(), joules);
      if (const auto window = finder.window(); window && window->end_s - window->begin_s >= least_length_s) {
        // A mean over a second would still hold the time before the load.
        if (!sensor.may_lose_energy_when_read()) read_watts = sensor.watts();
        return *window;
      }
      std::this_thread::sleep_for(poll_period);
    }
    return EnergyWindow();
  });
  std::future<EnergyWindow> found = watch.get_future();
  const std::jthread watcher(std::move(watch));
  do {
    least_length_s = least_runs * load.run_batch();
  } while (found.wait_for(std::chrono::seconds(0)) != std::future_status::ready);

  const EnergyWindow window = found.get();
  const double watts = window.joules / (window.end_s - window.begin_s);
  check_scale(sensor, watts, read_watts);
  return {watts / load.runs_per_s(window.begin_s, window.end_s), watts};
}

// The load must have had no pause so far.
std::optional<EnergyReading> read_mean_power(EnergySensor& sensor, Load& load) {
  do {
    load.run_batch();
  } while (load.seconds() < load_for_mean_power_s);
  const std::optional<double> watts = sensor.watts();
  if (!watts) return std::nullopt;
  return EnergyReading{*watts / load.runs_per_s(0, load.seconds()), *watts};
}

}  // namespace

EnergyReader::EnergyReader(std::unique_ptr<EnergySensor> sensor)
    : sensor_(std::move(sensor)),
      method_(sensor_->may_lose_energy_when_read() ? Method::unchecked_counter : Method::counter) {}

EnergyReading EnergyReader::read(const std::function<void(std::int64_t runs)>& run) {
  Load load(run);
  if (method_ == Method::mean_power) {
    if (const std::optional<EnergyReading> reading = read_mean_power(*sensor_, load)) return *reading;
    throw SensorError(sensor_->name() + " loses energy when it is read, and the power sensor no longer answers");
  }
  const EnergyReading counted = read_counter(*sensor_, load);
  if (method_ == Method::counter) return counted;

  const std::optional<EnergyReading> by_power = read_mean_power(*sensor_, load);
  const bool has_lost_energy = by_power && counted.watts < least_share_counted * by_power->watts;
  method_ = has_lost_energy ? Method::mean_power : Method::counter;
  if (has_lost_energy) return *by_power;
  if (by_power) check_scale(*sensor_, counted.watts, by_power->watts);
  return counted;
}

}  // namespace warpfit
