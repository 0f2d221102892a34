#include "measure/device_supervisor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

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

std::string why_not_perturbed(const Outcome& adding) {
  if (adding.ok()) return adding.perturbed.why_impossible;
  std::string reason = split(adding.message, '\n').front();
  if (adding.status == Status::wrong_result) return reason;
  return fmt::format("the reference ends in a {} on it: {}", to_string(adding.status), reason);
}

}  // namespace

// A variant that is ten times slower will not win, but a loaded host can stall any run for seconds.
double run_timeout_s(std::optional<double> given_s, double usual_ms) {
  constexpr double least_s = 10;
  constexpr double hopeless_factor = 10;
  return given_s.value_or(std::max(least_s, hopeless_factor * usual_ms / 1000));
}

DeviceSupervisor::DeviceSupervisor(OpenMeasurer set_up, SupervisorSettings settings)
    : set_up_(std::move(set_up)), settings_(std::move(settings)), lock_(set_up_.instance.device, settings_.notice) {}

void DeviceSupervisor::start_worker(const std::stop_token& stop) {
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
  SetUpReply reply;
  Outcome& prepared = reply.outcome;
  try {
    reply = worker->call<SetUpReply>(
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
  tainted_ = ran_wrong_variant_ = false;
  if (std::exchange(has_told_notices_, true) || !settings_.notice) return;
  for (const std::string& notice : reply.notices) settings_.notice(notice);
}

Outcome DeviceSupervisor::perturb(PerturbStep step, const std::stop_token& stop) {
  // The reference may be far slower than any variant is allowed to be.
  const double run_s = std::max(settings_.timeout_s.value_or(0), run_timeout_s({}, set_up_ms_));
  const Timeouts limits{.run_s = run_s, .other_s = usual_set_up_limit_s, .stop = stop, .grace_s = set_up_grace_s};
  try {
    return worker_->call<Outcome>(PerturbRequest{step}, limits);
  } catch (const WorkerLost& lost) {
    return Outcome::failure(lost.status(), lost.what());
  } catch (const JobError& error) {
    return Outcome::failure(Status::wrong_result, error.what());
  }
}

// A step of perturbing that the reference fails costs its worker, and no later worker tries that step.
void DeviceSupervisor::open(const std::stop_token& stop) {
  if (worker_ && worker_->is_usable()) return;
  start_worker(stop);
  if (!why_no_perturbed_data_.empty()) return;
  if (may_move_integers_ && !perturb(PerturbStep::find_overwritten_integers, stop).ok()) {
    may_move_integers_ = false;
    start_worker(stop);
  }
  const Outcome added = perturb(PerturbStep::add_data, stop);
  why_no_perturbed_data_ = why_not_perturbed(added);
  if (!added.ok()) start_worker(stop);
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
    if (outcome.status == Status::crash || outcome.wrote_out_of_bounds) worker_.reset();
    if (outcome.ok()) outcome.perturbed.why_impossible = why_no_perturbed_data_;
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
  const bool may_be_a_victim =
      (tainted_ && outcome.status == Status::wrong_result) || (ran_wrong_variant_ && outcome.status == Status::crash);
  if (may_be_a_victim) {
    worker_.reset();
    outcome = attempt(request, default_ms, stop);
  }
  // A variant that verifies shows that the inputs and the expected results are intact.
  tainted_ = !outcome.ok() && (tainted_ || outcome.status == Status::wrong_result);
  ran_wrong_variant_ |= outcome.status == Status::wrong_result;
  any_was_right_ |= outcome.ok();

  std::optional<DriftReference>& reference = set_up_.drift_reference;
  const auto usual_ms = drift_reference_ms(outcome, reference ? std::optional(reference->usual_ms) : std::nullopt);
  if (usual_ms && !goal.samples) reference = {.variant = variant, .usual_ms = *usual_ms};
  return outcome;
}

// A variant or a library that takes the worker down, or writes out of bounds, is left out, and the others start again
// in a new one.
Comparison DeviceSupervisor::compare(const std::vector<Variant>& variants, ComparisonRules rules,
                                     std::optional<double> default_ms, const std::stop_token& stop) {
  const Descriptor held = lock_.acquire(stop);
  if (ran_wrong_variant_) worker_.reset();
  Comparison result{.variants = std::vector<ComparedVariant>(variants.size())};
  std::vector<std::size_t> running(variants.size());
  std::iota(running.begin(), running.end(), 0);
  const auto leave_out = [&](std::size_t culprit, const Outcome& failure) {
    result.variants[running[culprit]].outcome = failure;
    running.erase(running.begin() + static_cast<std::ptrdiff_t>(culprit));
  };
  const auto leave_out_rivals = [&](const ComparedVariant& culprit) {
    rules.with_rivals = rules.with_copy = false;
    result.rivals.push_back(culprit);
  };
  while (!running.empty()) {
    open(stop);
    ComparisonRequest request{.rules = rules};
    for (const std::size_t index : running) request.variants.push_back(variants[index]);
    try {
      auto comparison = worker_->call<Comparison>(request, timeouts(default_ms, stop));
      const auto overran = [](const ComparedVariant& entry) { return entry.outcome.wrote_out_of_bounds; };
      if (const auto culprit = std::ranges::find_if(comparison.variants, overran);
          culprit != comparison.variants.end()) {
        worker_.reset();
        leave_out(static_cast<std::size_t>(culprit - comparison.variants.begin()), culprit->outcome);
        continue;
      }
      if (const auto culprit = std::ranges::find_if(comparison.rivals, overran); culprit != comparison.rivals.end()) {
        worker_.reset();
        leave_out_rivals(*culprit);
        continue;
      }
      for (std::size_t i = 0; i < running.size(); ++i) result.variants[running[i]] = std::move(comparison.variants[i]);
      result.rivals.insert(result.rivals.end(), comparison.rivals.begin(), comparison.rivals.end());
      result.copy_gb_per_s = comparison.copy_gb_per_s;
      break;
    } catch (const WorkerLost& lost) {
      const Outcome failure = Outcome::failure(lost.status(), lost.what());
      if (const auto culprit = static_cast<std::size_t>(worker_->subject()); culprit < running.size()) {
        leave_out(culprit, failure);
      } else if (rules.with_rivals || rules.with_copy) {
        leave_out_rivals({.name = worker_->subject_name(), .outcome = failure});
      } else {
        throw JobError("the worker that confirms the finalists " + failure.message);
      }
    }
  }
  if (running.empty()) worker_.reset();
  for (ComparedVariant& variant : result.variants) {
    ran_wrong_variant_ |= variant.outcome.status == Status::wrong_result;
    if (variant.outcome.ok()) variant.outcome.perturbed.why_impossible = why_no_perturbed_data_;
  }
  return result;
}

}  // namespace warpfit
