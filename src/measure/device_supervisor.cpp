#include "measure/device_supervisor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "measure/drift_monitor.hpp"

namespace warpfit {
namespace {

// Set-up may compute a large reference on the host, so it is given minutes even beside a short --timeout.
constexpr double usual_set_up_limit_s = 600;
constexpr double least_set_up_limit_s = 120;
// After a stop, confirmation needs the set-up that is under way, so it is worth a wait.
constexpr double set_up_grace_s = 30;
constexpr double least_trial_grace_s = 2;

}  // namespace

// A variant that is ten times slower will not win, but a loaded host can stall any run for seconds.
double run_timeout_s(std::optional<double> given_s, double usual_ms) {
  constexpr double least_s = 10;
  constexpr double hopeless_factor = 10;
  return given_s.value_or(std::max(least_s, hopeless_factor * usual_ms / 1000));
}

DeviceSupervisor::DeviceSupervisor(OpenMeasurer set_up, SupervisorSettings settings)
    : set_up_(std::move(set_up)), settings_(std::move(settings)), lock_(set_up_.instance.device, settings_.notice) {}

void DeviceSupervisor::open(const std::stop_token& stop) {
  if (worker_ && worker_->is_usable()) return;
  worker_.reset();
  auto worker = std::make_unique<Worker>(settings_.worker);
  const double limit_s =
      settings_.timeout_s ? std::max(least_set_up_limit_s, 10 * *settings_.timeout_s) : usual_set_up_limit_s;
  const DeviceInfo& device = set_up_.instance.device;
  const auto tell_of_wait = [&](double silent_s) {
    settings_.notice(fmt::format(
        "the expected results are not ready after {:.0f} s. Does the reference, or the default configuration ({}), "
        "ever end? It is given up after {:.0f} s, and --timeout changes that",
        silent_s, set_up_.instance.defaults.text(" "), limit_s));
  };
  Outcome prepared;
  try {
    prepared = worker->call<Outcome>(
        set_up_, {.other_s = limit_s, .stop = stop, .grace_s = set_up_grace_s, .on_long_silence = tell_of_wait});
  } catch (const WorkerLost& lost) {
    const bool traceable = lost.status() == Status::crash && device.identity.backend == "cpu";
    const char* hint = traceable ? "; `warpfit run --sanitize` finds accesses out of bounds" : "";
    prepared = Outcome::failure(lost.status(), std::string(lost.what()) + hint);
  }
  if (!prepared.ok()) {
    throw JobError(
        fmt::format("making the data and the reference results on {} failed, so nothing can be verified: {}\nThe "
                    "default configuration is {}",
                    device.label(), prepared.message, set_up_.instance.defaults.text(" ")));
  }
  set_up_ms_ = prepared.time_ms;
  worker_ = std::move(worker);
  tainted_ = false;
}

Timeouts DeviceSupervisor::timeouts(std::optional<double> default_ms, const std::stop_token& stop) const {
  // Until the default has run, there is only the set-up to judge by, and its reference may be far quicker.
  constexpr double times_the_set_up = 10;
  const double run_s = run_timeout_s(settings_.timeout_s, default_ms.value_or(times_the_set_up * set_up_ms_));
  Timeouts limits{.run_s = run_s, .other_s = std::max(run_s, usual_set_up_limit_s), .stop = stop};
  if (default_ms) return limits;
  limits.on_long_silence = [this, run_s](double silent_s) {
    settings_.notice(fmt::format(
        "the first run is still going after {:.0f} s. It is given up after {:.0f} s, and --timeout changes that",
        silent_s, run_s));
  };
  return limits;
}

Outcome DeviceSupervisor::attempt(const TrialRequest& request, std::optional<double> default_ms,
                                  const std::stop_token& stop) {
  open(stop);
  const bool has_best = default_ms && request.goal.best_ms;
  Timeouts limits = timeouts(has_best ? std::min(default_ms, request.goal.best_ms) : default_ms, stop);
  // To wait longer than a new worker's set-up takes would save nothing.
  limits.grace_s = std::max(least_trial_grace_s, set_up_ms_ / 1000);
  limits.on_code_generation = settings_.on_code_generation;
  try {
    auto outcome = worker_->call<Outcome>(request, limits);
    const std::string_view printed = trim(worker_->output());
    if (settings_.show_output && !printed.empty()) settings_.notice(std::string(printed));
    if (outcome.status == Status::crash) worker_.reset();
    return outcome;
  } catch (const WorkerLost& lost) {
    worker_.reset();
    return Outcome::failure(lost.status(), lost.what());
  } catch (const InputError& error) {
    // Once some variant has run, a signature that does not fit is this variant's own fault.
    if (!any_was_right_) throw;
    return Outcome::failure(Status::compile_error, error.what());
  } catch (const Abandoned&) {
    worker_.reset();
    throw;
  }
}

Outcome DeviceSupervisor::trial(const Variant& variant, const SamplingGoal& goal, std::optional<double> default_ms,
                                const std::stop_token& stop) {
  const Descriptor held = lock_.acquire(stop);
  const TrialRequest request{.variant = variant, .goal = goal};
  Outcome outcome = attempt(request, default_ms, stop);
  if (tainted_ && (outcome.status == Status::wrong_result || outcome.status == Status::crash)) {
    worker_.reset();
    outcome = attempt(request, default_ms, stop);
  }
  // A variant that verifies shows that the inputs and the expected results are intact.
  tainted_ = !outcome.ok() && (tainted_ || outcome.status == Status::wrong_result);
  any_was_right_ |= outcome.ok();

  std::optional<DriftReference>& reference = set_up_.drift_reference;
  const auto usual_ms = drift_reference_ms(outcome, reference ? std::optional(reference->usual_ms) : std::nullopt);
  if (usual_ms && !goal.samples) reference = {.variant = variant, .usual_ms = *usual_ms};
  return outcome;
}

// A variant or a library that takes the worker down is left out, and the others start again in a new one.
Comparison DeviceSupervisor::compare(const std::vector<Variant>& variants, ComparisonRules rules,
                                     std::optional<double> default_ms, const std::stop_token& stop) {
  const Descriptor held = lock_.acquire(stop);
  if (tainted_) worker_.reset();
  Comparison result{.variants = std::vector<ComparedVariant>(variants.size())};
  std::vector<std::size_t> running(variants.size());
  std::iota(running.begin(), running.end(), 0);
  while (!running.empty()) {
    open(stop);
    ComparisonRequest request{.rules = rules};
    for (const std::size_t index : running) request.variants.push_back(variants[index]);
    try {
      auto comparison = worker_->call<Comparison>(request, timeouts(default_ms, stop));
      for (std::size_t i = 0; i < running.size(); ++i) result.variants[running[i]] = std::move(comparison.variants[i]);
      result.rivals.insert(result.rivals.end(), comparison.rivals.begin(), comparison.rivals.end());
      result.copy_gb_per_s = comparison.copy_gb_per_s;
      break;
    } catch (const WorkerLost& lost) {
      const Outcome failure = Outcome::failure(lost.status(), lost.what());
      if (const auto culprit = static_cast<std::size_t>(worker_->subject()); culprit < running.size()) {
        result.variants[running[culprit]].outcome = failure;
        running.erase(running.begin() + static_cast<std::ptrdiff_t>(culprit));
      } else if (rules.with_rivals || rules.with_copy) {
        rules.with_rivals = rules.with_copy = false;
        result.rivals.push_back({.name = worker_->subject_name(), .outcome = failure});
      } else {
        throw JobError("the worker that confirms the finalists " + failure.message);
      }
    }
  }
  if (running.empty()) worker_.reset();
  return result;
}

}  // namespace warpfit
