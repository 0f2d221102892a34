#include "measure/measurer.hpp"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <thread>

#include "measure/compile_log.hpp"
#include "workload/set_up.hpp"

namespace warpfit {
namespace {

// A first run also loads code, so it must be far behind to spare a variant its timed runs. Even then it takes two such
// runs, or one long run on the host, where there is no code to load.
bool is_hopeless(const std::vector<double>& verified_ms, const SamplingGoal& goal, bool on_host) {
  constexpr double hopeless_ratio = 4;
  constexpr double long_host_run_ms = 2;
  const double fastest_ms = std::ranges::min(verified_ms);
  const bool is_reliable = verified_ms.size() > 1 || (on_host && fastest_ms > long_host_run_ms);
  return is_reliable && goal.best_ms && !goal.samples && fastest_ms > hopeless_ratio * *goal.best_ms;
}

// On the host's processor, a variant that writes out of bounds can overwrite the worker's own objects, such as a mutex.
// What these then throw is that variant's crash, and no reason to end the run.
template <class Action>
auto with_harm_as_fault(const Action& action) {
  try {
    return action();
  } catch (const std::system_error& error) {
    throw DeviceError(DeviceError::Kind::fault, std::string("it damaged its worker: ") + error.what());
  }
}

class PerturbedDataInUse {
 public:
  explicit PerturbedDataInUse(Fixture& fixture) : fixture_(fixture) { fixture_.use(DataSet::perturbed); }
  PerturbedDataInUse(const PerturbedDataInUse&) = delete;
  PerturbedDataInUse& operator=(const PerturbedDataInUse&) = delete;
  ~PerturbedDataInUse() { fixture_.use(DataSet::own); }

 private:
  Fixture& fixture_;
};

}  // namespace

Outcome failure_of(const DeviceError& error) {
  if (error.kind() == DeviceError::Kind::build)
    return Outcome::failure(Status::compile_error, first_diagnostics(error.what()));
  return Outcome::failure(error.kind() == DeviceError::Kind::refused ? Status::too_large : Status::crash, error.what());
}

void sleep_for_seconds(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

Measurer::Measurer(Device& device, const Workload& workload, const std::vector<Binary>& reference,
                   MeasurerSettings settings, Heartbeat& heartbeat)
    : device_(device),
      heartbeat_(heartbeat),
      open_meter_(std::move(settings.open)),
      stream_(device.create_stream()),
      reference_(load_modules(reference)),
      fixture_(set_up(workload, device, *stream_, reference_)),
      timer_(device, *stream_, workload.clock(), settings.cold),
      drift_(device.info().identity.is_cpu, std::move(settings.pause)) {}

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

double Measurer::watched_run_ms(Runner& runner) {
  stream_->synchronize();
  heartbeat_.beat(true);
  const double ms = timer_.first_run_ms(runner);
  heartbeat_.beat(false);
  return ms;
}

// A run from fresh inputs, which is also the warm-up.
double Measurer::first_run_ms(Runner& runner) {
  runner.reset(*stream_);
  return watched_run_ms(runner);
}

Outcome Measurer::perturb(PerturbStep step) {
  const WatchedRun run = [this](Runner& runner) { return watched_run_ms(runner); };
  try {
    if (step == PerturbStep::find_overwritten_integers) {
      fixture_->find_overwritten_integers(run);
      return {};
    }
    Outcome outcome{.perturbed = fixture_->add_perturbed_data(run)};
    has_perturbed_data_ = outcome.perturbed.passed;
    // The drift reference is timed with no reset, on whatever the inputs hold.
    if (drift_reference_) drift_reference_->runner->reset(*stream_);
    return outcome;
  } catch (const DeviceError& error) {
    return failure_of(error);
  } catch (const JobError& error) {
    return Outcome::failure(Status::wrong_result, error.what());
  }
}

Outcome Measurer::failure_after(Runner& runner, const std::string& fault) {
  Outcome outcome = Outcome::failure(Status::wrong_result, fault);
  outcome.wrote_out_of_bounds = runner.wrote_out_of_bounds(*stream_);
  return outcome;
}

// The samples are the times of the checked runs.
Outcome Measurer::verify_on_own_data(Runner& runner) {
  Outcome outcome;
  const int orders = device_.thread_orders();
  for (int order = 0; order < orders && outcome.ok(); ++order) {
    device_.set_thread_order(order);
    outcome.samples_ms.push_back(first_run_ms(runner));
    if (const auto fault = runner.check(*stream_)) {
      const char* hint = order > 0 ? ", on a second run with the threads in another order: is a barrier missing?" : "";
      outcome = failure_after(runner, *fault + hint);
    }
  }
  device_.set_thread_order(0);
  return outcome;
}

// It leaves the problem's own data in the inputs, for the timed runs.
Outcome Measurer::verify_on_perturbed_data(Runner& runner) {
  if (!has_perturbed_data_) return {};
  std::optional<std::string> fault;
  {
    const PerturbedDataInUse in_use(*fixture_);
    first_run_ms(runner);
    fault = runner.check(*stream_);
  }
  Outcome outcome{.perturbed = {.passed = true}};
  if (fault) outcome = failure_after(runner, "on perturbed data, " + *fault);
  runner.reset(*stream_);
  return outcome;
}

Outcome Measurer::verify(Runner& runner) {
  const Outcome checked = verify_on_own_data(runner);
  return checked.ok() ? verify_on_perturbed_data(runner) : checked;
}

Sample Measurer::timed_sample(Runner& runner) {
  if (heartbeat_.cancelled) throw JobError("the trial was cancelled");
  heartbeat_.beat(true);
  Sample sample = timer_.sample(runner);
  heartbeat_.beat(false);
  return sample;
}

void Measurer::open_meters(const Meters& meters) {
  for (const std::string& name : meters) {
    if (!meters_.contains(name)) meters_.emplace(name, open_meter_(name, device_.info()));
  }
}

void Measurer::add_meter_samples(const Meters& meters, Runner& runner, Outcome& outcome) {
  const auto run_batch = [&](std::int64_t runs) {
    for (std::int64_t run = 0; run < runs; ++run) {
      runner.rewind(*stream_);
      runner.run(*stream_);
    }
    stream_->synchronize();
  };
  for (const std::string& name : meters) outcome.add(meters_.at(name)->sample(run_batch));
}

// Boost clocks wander by a tenth or so under load, and a quarter under the peak is beyond that.
bool Measurer::has_low_clock() {
  constexpr double throttled_clock = 0.75;
  return device_.clock_fraction().value_or(1) < throttled_clock;
}

Outcome Measurer::measure(Runner& runner, const SamplingGoal& goal) {
  Outcome checked = verify_on_own_data(runner);
  if (!checked.ok()) return checked;
  const bool cannot_win = is_hopeless(checked.samples_ms, goal, device_.info().identity.is_cpu);
  // A variant that cannot win is spared a second long run. A short one is worth it, for a status that is true.
  constexpr double long_run_ms = 100;
  const bool is_spared = cannot_win && std::ranges::min(checked.samples_ms) > long_run_ms;
  Outcome on_perturbed_data = is_spared ? Outcome() : verify_on_perturbed_data(runner);
  if (!on_perturbed_data.ok()) return on_perturbed_data;
  if (cannot_win) {
    Outcome outcome{.cut_short = true};
    outcome.add(runner.counters().with({{"time_ms", std::ranges::min(checked.samples_ms)}}));
    return outcome;
  }
  Outcome outcome = drift_.take_checked_samples(goal, [&](Outcome& so_far) {
    so_far.add(timed_sample(runner));
    so_far.measure_ms += so_far.samples_ms.back();
  });
  outcome.perturbed = on_perturbed_data.perturbed;
  outcome.throttled |= has_low_clock();
  if (goal.metered) {
    take_metered_samples(*goal.metered, outcome,
                         [&](Outcome& so_far) { add_meter_samples(goal.metered->meters, runner, so_far); });
  }
  return outcome;
}

void Measurer::watch(Loaded loaded, double usual_ms) {
  drift_reference_ = std::make_unique<Loaded>(std::move(loaded));
  drift_.watch([this] { return timed_sample(*drift_reference_->runner).at("time_ms").as_double(); }, usual_ms);
}

void Measurer::release_drift_reference() {
  drift_.forget();
  drift_reference_.reset();
}

void Measurer::adopt(const DriftReference& reference) {
  Loaded loaded = load(reference.variant);
  first_run_ms(*loaded.runner);
  watch(std::move(loaded), reference.usual_ms);
}

Outcome Measurer::trial(const Variant& variant, const SamplingGoal& goal) {
  // A missing sensor ends the run before any variant has run.
  if (goal.metered) open_meters(goal.metered->meters);
  try {
    Loaded loaded = load(variant);
    Outcome outcome = with_harm_as_fault([&] { return measure(*loaded.runner, goal); });
    if (outcome.ok()) verified_.insert(variant.config.key());
    const std::optional<double> usual_ms = drift_reference_ms(outcome, drift_.usual_ms());
    if (usual_ms && !goal.samples) watch(std::move(loaded), *usual_ms);
    return outcome;
  } catch (const DeviceError& error) {
    // The drift reference may hold the memory that was lacking.
    if (error.kind() != DeviceError::Kind::refused || !drift_reference_) return failure_of(error);
    release_drift_reference();
    return trial(variant, goal);
  }
}

Comparison Measurer::compare(const std::vector<Variant>& variants, const ComparisonRules& rules) {
  release_drift_reference();
  std::vector<Loaded> loaded(variants.size());
  std::vector<ComparedVariant> entries(variants.size());
  open_meters(rules.meters);
  if (rules.with_rivals) {
    heartbeat_.blame(variants.size(), "a vendor's library");
    for (Rival& rival : fixture_->rivals()) {
      loaded.push_back({.runner = std::move(rival.runner)});
      entries.push_back({.name = rival.name});
    }
  }

  bool is_spoilt = false;
  const auto attempt = [&](std::size_t index, const std::function<void()>& action) {
    if (!entries[index].outcome.ok() || is_spoilt) return;
    heartbeat_.blame(index, entries[index].name);
    try {
      action();
    } catch (const DeviceError& error) {
      if (error.kind() == DeviceError::Kind::fault) throw;
      entries[index].outcome = failure_of(error);
    }
    is_spoilt = entries[index].outcome.wrote_out_of_bounds;
  };
  const auto ready_all = [&](bool verify_again) {
    for (std::size_t index = 0; index < entries.size(); ++index) {
      attempt(index, [&] {
        if (!loaded[index].runner) loaded[index] = load(variants[index]);
        if (!verify_again && index < variants.size() && verified_.contains(variants[index].config.key())) {
          first_run_ms(*loaded[index].runner);
        } else {
          entries[index].outcome = with_harm_as_fault([&] { return verify(*loaded[index].runner); });
        }
      });
    }
  };
  bool checks_timed_runs = false;
  const auto take_turn = [&](std::size_t index) {
    attempt(index, [&] {
      Runner& runner = *loaded[index].runner;
      // Another variant may have spoilt the inputs or the guard bands, and this one must not be blamed for that.
      if (checks_timed_runs) runner.reset(*stream_);
      entries[index].add_round(timed_sample(runner));
      if (const auto fault = checks_timed_runs ? runner.check(*stream_) : std::nullopt) {
        entries[index].outcome = failure_after(runner, "in its last timed run, " + *fault);
        return;
      }
      add_meter_samples(rules.meters, runner, entries[index].outcome);
      entries[index].outcome.throttled |= has_low_clock();
    });
  };

  if (!rules.with_rivals || entries.size() > 1) {
    ready_all(rules.verify_again);
    // A wrong variant may have left the shared inputs wrong, too.
    const auto is_wrong = [](const ComparedVariant& entry) { return entry.outcome.status == Status::wrong_result; };
    if (rules.most_rounds > 0 && std::ranges::any_of(entries, is_wrong)) ready_all(true);
    // The check catches state that survives from one run to the next.
    run_rounds(entries.size(), rules, take_turn, [&] { checks_timed_runs = rules.verify_again; });
  }

  const auto first_rival = entries.begin() + std::ssize(variants);
  Comparison comparison{.variants = {entries.begin(), first_rival}, .rivals = {first_rival, entries.end()}};
  heartbeat_.blame(variants.size(), "a plain copy");
  if (rules.with_copy && !is_spoilt) comparison.copy_gb_per_s = copy_gb_per_s(device_, *stream_);
  return comparison;
}

}  // namespace warpfit
