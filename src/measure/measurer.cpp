#include "measure/measurer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warpfit {
namespace {

constexpr double noticed_slowdown = 1.2;
constexpr double throttled_clock = 0.75;
// Beyond this ratio to the best, noise changes no decision.
constexpr double paired_within = 3;
// Longer runs outlast the noise that a pair would share.
constexpr double longest_paired_ms = 100;

}  // namespace

Outcome failure_of(const DeviceError& error) {
  return Outcome::failure(error.kind() == DeviceError::Kind::refused ? Status::too_large : Status::crash, error.what());
}

Measurer::Measurer(Device& device, const Workload& workload, const std::vector<Binary>& reference, bool cold,
                   Heartbeat& heartbeat)
    : device_(device),
      heartbeat_(heartbeat),
      stream_(device.create_stream()),
      reference_(load_modules(reference)),
      fixture_(workload.prepare(device, *stream_, reference_)),
      timer_(device, *stream_, workload.clock(), cold) {}

std::vector<std::unique_ptr<Module>> Measurer::load_modules(const std::vector<Binary>& binaries) {
  std::vector<std::unique_ptr<Module>> modules;
  modules.reserve(binaries.size());
  for (const Binary& binary : binaries) modules.push_back(device_.load(binary));
  return modules;
}

Measurer::Loaded Measurer::load(const Variant& variant) {
  Loaded loaded{.modules = load_modules(variant.binaries)};
  loaded.runner = fixture_->load(variant.config, loaded.modules);
  return loaded;
}

// The samples are the times of the checked runs, which are also the warm-up.
Outcome Measurer::verify(Runner& runner) {
  Outcome outcome;
  const int orders = device_.thread_orders();
  for (int order = 0; order < orders && outcome.ok(); ++order) {
    device_.set_thread_order(order);
    runner.reset(*stream_);
    stream_->synchronize();
    heartbeat_.beat(true);
    outcome.samples_ms.push_back(timer_.first_run_ms(runner));
    heartbeat_.beat(false);
    if (const auto fault = runner.check(*stream_)) {
      const char* hint = order > 0 ? ", on a second run with the threads in another order: is a barrier missing?" : "";
      outcome = Outcome::failure(Status::wrong_result, *fault + hint);
    }
  }
  device_.set_thread_order(0);
  return outcome;
}

double Measurer::sample_ms(Runner& runner) {
  heartbeat_.beat(true);
  const double ms = timer_.sample_ms(runner);
  heartbeat_.beat(false);
  return ms;
}

// A shared host's speed changes from one second to the next, so each sample that matters is held against the drift
// reference's.
TimedSample Measurer::paced_sample(Runner& runner) {
  const double ms = sample_ms(runner);
  if (!drift_reference_ || drift_reference_->time_ms > longest_paired_ms ||
      std::max(ms / drift_reference_->time_ms, drift_reference_->time_ms / ms) > paired_within)
    return {ms};
  const double reference_ms = sample_ms(*drift_reference_->loaded.runner);
  return {.ms = ms, .slowdown = reference_ms / drift_reference_->time_ms, .extra_ms = reference_ms};
}

// A GPU's clock changes for seconds. Checks take at most a tenth of the time, unless they are too short to matter.
double Measurer::slowdown(bool check_now) {
  if (!drift_reference_) return 1;
  if (check_now || drift_reference_->time_ms < 1 ||
      drift_reference_->since_check.ms() > 10 * drift_reference_->time_ms) {
    double ratio = sample_ms(*drift_reference_->loaded.runner) / drift_reference_->time_ms;
    for (int again = 0; again < 2 && ratio > noticed_slowdown; ++again) {
      ratio = std::min(ratio, sample_ms(*drift_reference_->loaded.runner) / drift_reference_->time_ms);
    }
    drift_reference_->slowdown = ratio > noticed_slowdown ? ratio : 1;
    drift_reference_->since_check = {};
  }
  return drift_reference_->slowdown;
}

bool Measurer::is_throttled() { return device_.clock_fraction().value_or(1) < throttled_clock; }

Outcome Measurer::measure(Runner& runner, SamplingGoal goal) {
  Outcome checked = verify(runner);
  if (!checked.ok()) return checked;
  // A first run is slower than the rest, so it takes a second to condemn a variant, unless it is a long one on
  // the host, where there is no code to load.
  const bool on_host = device_.info().identity.is_cpu;
  const double checked_ms = std::ranges::min(checked.samples_ms);
  const bool telling = checked.samples_ms.size() > 1 || (on_host && checked_ms > 2);
  if (telling && goal.best_ms && !goal.samples && checked_ms > 4 * *goal.best_ms) {
    return {.time_ms = checked_ms, .samples_ms = {checked_ms}, .cut_short = true};
  }

  const double before = on_host ? 1 : slowdown(false);
  if (goal.best_ms) *goal.best_ms *= before;
  Outcome outcome = take_samples(
      goal, [&] { return on_host && !goal.samples ? paced_sample(runner) : TimedSample{sample_ms(runner)}; });
  outcome.throttled = is_throttled();
  if (const double during = before > 1 ? std::min(before, slowdown(true)) : 1; during > 1) {
    outcome.time_ms /= during;
    outcome.throttled = true;
    outcome.message = fmt::format(
        "the device ran {:.2f} times slower than earlier; the time is corrected for that, the samples are not", during);
  }
  return outcome;
}

Outcome Measurer::trial(const Variant& variant, const SamplingGoal& goal) {
  try {
    Loaded loaded = load(variant);
    Outcome outcome = measure(*loaded.runner, goal);
    if (!outcome.ok()) return outcome;
    outcome.metrics = loaded.runner->counters();
    if (!outcome.cut_short && (!drift_reference_ || outcome.time_ms < drift_reference_->time_ms)) {
      drift_reference_ = std::make_unique<DriftReference>(
          DriftReference{std::move(loaded), outcome.time_ms, drift_reference_ ? drift_reference_->slowdown : 1});
    }
    return outcome;
  } catch (const DeviceError& error) {
    // The drift reference's memory may be what was lacking.
    if (error.kind() != DeviceError::Kind::refused || !drift_reference_) return failure_of(error);
    drift_reference_.reset();
    return trial(variant, goal);
  }
}

Comparison Measurer::compare(const std::vector<Variant>& variants, const ComparisonRules& rules) {
  drift_reference_.reset();
  std::vector<Loaded> loaded(variants.size());
  std::vector<ComparedVariant> entries(variants.size());
  if (rules.with_rivals) {
    heartbeat_.subject = static_cast<int>(variants.size());
    for (Rival& rival : fixture_->rivals()) {
      loaded.push_back({.runner = std::move(rival.runner)});
      entries.push_back({.name = rival.name});
    }
  }

  const auto attempt = [&](std::size_t index, const std::function<void()>& action) {
    if (!entries[index].outcome.ok()) return;
    heartbeat_.subject = static_cast<int>(index);
    try {
      action();
    } catch (const DeviceError& error) {
      if (error.kind() == DeviceError::Kind::fault) throw;
      entries[index].outcome = failure_of(error);
    }
  };
  const auto verify_all = [&] {
    for (std::size_t index = 0; index < entries.size(); ++index) {
      attempt(index, [&] {
        if (!loaded[index].runner) loaded[index] = load(variants[index]);
        if (Outcome checked = verify(*loaded[index].runner); !checked.ok()) entries[index].outcome = std::move(checked);
      });
    }
  };

  verify_all();
  // A wrong variant may have left the shared inputs wrong, too.
  const auto is_ok = [](const ComparedVariant& entry) { return entry.outcome.ok(); };
  if (!std::ranges::all_of(entries, is_ok)) verify_all();
  run_rounds(entries.size(), rules, [&](std::size_t index) {
    attempt(index, [&] {
      const double ms = sample_ms(*loaded[index].runner);
      entries[index].add_sample(ms, loaded[index].runner->counters());
      entries[index].outcome.throttled |= is_throttled();
    });
  });
  verify_all();

  const auto first_rival = entries.begin() + static_cast<std::ptrdiff_t>(variants.size());
  Comparison comparison{{entries.begin(), first_rival}, {first_rival, entries.end()}};
  heartbeat_.subject = static_cast<int>(variants.size());
  if (rules.with_copy) comparison.copy_gb_per_s = copy_gb_per_s(device_, *stream_);
  return comparison;
}

}  // namespace warpfit
