#include "measure/device_supervisor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/text.hpp"

namespace warpfit {
namespace {

constexpr double set_up_s = 600;

bool ends_worker(const Outcome& outcome) {
  return outcome.status == Status::crash || outcome.status == Status::timeout;
}

}  // namespace

double run_timeout_s(std::optional<double> given_s, double usual_ms) {
  return given_s.value_or(std::max(10.0, 100 * usual_ms / 1000));
}

DeviceSupervisor::DeviceSupervisor(OpenMeasurer measurer, SupervisorSettings settings)
    : measurer_(std::move(measurer)),
      settings_(std::move(settings)),
      lock_(measurer_.instance.device, settings_.notice) {}

// What went wrong, if anything.
std::optional<std::string> DeviceSupervisor::open(const std::stop_token& stop) {
  if (worker_) return std::nullopt;
  auto worker = std::make_unique<Worker>();
  const double limit_s = settings_.timeout_s ? std::max(120.0, 10 * *settings_.timeout_s) : set_up_s;
  try {
    const auto prepared = worker->call<Outcome>(measurer_, {.other_s = limit_s, .stop = stop});
    if (!prepared.ok()) return prepared.message;
    reference_ms_ = prepared.time_ms;
  } catch (const WorkerLost& lost) {
    const bool traceable = lost.status() == Status::crash && measurer_.instance.device.identity.backend == "cpu";
    return std::string(lost.what()) + (traceable ? "; `warpfit run --sanitize` finds accesses out of bounds" : "");
  }
  worker_ = std::move(worker);
  tainted_ = false;
  return std::nullopt;
}

Timeouts DeviceSupervisor::timeouts(std::optional<double> default_ms, const std::stop_token& stop) {
  if (const auto fault = open(stop)) {
    throw JobError(
        fmt::format("making the data and the reference results on {} failed, so nothing can be verified: {}\nThe "
                    "default configuration is {}",
                    measurer_.instance.device.label(), *fault, measurer_.instance.defaults.text(" ")));
  }
  const double run_s = run_timeout_s(settings_.timeout_s, default_ms.value_or(reference_ms_));
  return {.run_s = run_s, .other_s = std::max(run_s, set_up_s), .stop = stop};
}

Outcome DeviceSupervisor::attempt(const Variant& variant, const SamplingGoal& goal, const Timeouts& timeouts) {
  // Whatever ends the call early leaves no worker behind that is still busy with it.
  std::unique_ptr<Worker> worker = std::move(worker_);
  try {
    auto outcome = worker->call<Outcome>(TrialRequest{variant, goal}, timeouts);
    if (settings_.show_output && !trim(worker->output()).empty()) settings_.notice(std::string(trim(worker->output())));
    if (!ends_worker(outcome)) worker_ = std::move(worker);
    return outcome;
  } catch (const WorkerLost& lost) {
    return Outcome::failure(lost.status(), lost.what());
  } catch (const InputError& error) {
    // Once some variant has run, a signature that does not fit is this variant's own fault.
    if (!canary_) throw;
    worker_ = std::move(worker);
    return Outcome::failure(Status::compile_error, error.what());
  }
}

void DeviceSupervisor::check_device(const Timeouts& timeouts) {
  std::optional<std::string> fault;
  try {
    fault = open(timeouts.stop);
  } catch (const JobError& error) {
    fault = error.what();
  }
  if (!fault && canary_) {
    if (const Outcome again = attempt(*canary_, {.samples = 1}, timeouts); !again.ok()) fault = again.message;
  }
  if (fault) {
    throw JobError(
        fmt::format("{} has stopped working: what ran before now fails too ({}). No variant is blamed, and the same "
                    "command resumes once the device is back",
                    measurer_.instance.device.label(), *fault));
  }
}

Outcome DeviceSupervisor::trial(const Variant& variant, const SamplingGoal& goal, std::optional<double> default_ms,
                                const std::stop_token& stop) {
  const Descriptor held = lock_.acquire(stop);
  const Timeouts limits = timeouts(default_ms, stop);
  Outcome outcome = attempt(variant, goal, limits);
  if (tainted_ && (outcome.status == Status::wrong_result || outcome.status == Status::crash)) {
    worker_.reset();
    check_device(limits);
    outcome = attempt(variant, goal, limits);
  }
  tainted_ |= outcome.status == Status::wrong_result;
  if (ends_worker(outcome)) check_device(limits);
  if (outcome.ok() && !canary_) canary_ = variant;
  return outcome;
}

Comparison DeviceSupervisor::compare(const std::vector<Variant>& variants, ComparisonRules rules,
                                     std::optional<double> default_ms) {
  const Descriptor held = lock_.acquire({});
  if (tainted_) worker_.reset();
  std::vector<ComparedVariant> results(variants.size());
  std::vector<std::size_t> running(variants.size());
  std::iota(running.begin(), running.end(), 0);
  for (;;) {
    const Timeouts limits = timeouts(default_ms, {});
    ComparisonRequest request{.rules = rules};
    for (const std::size_t index : running) request.variants.push_back(variants[index]);
    Outcome failure;
    try {
      auto comparison = worker_->call<Comparison>(request, limits);
      for (std::size_t i = 0; i < running.size(); ++i) results[running[i]] = std::move(comparison.variants[i]);
      comparison.variants = std::move(results);
      return comparison;
    } catch (const WorkerLost& lost) {
      failure = Outcome::failure(lost.status(), lost.what());
    }

    const auto culprit = static_cast<std::size_t>(worker_->subject());
    worker_.reset();
    check_device(limits);
    if (culprit < running.size()) {
      results[running[culprit]].outcome = failure;
      running.erase(running.begin() + static_cast<std::ptrdiff_t>(culprit));
    } else if (rules.with_rivals || rules.with_copy) {
      rules.with_rivals = rules.with_copy = false;
      settings_.notice("the vendor's library is left out: it " + failure.message);
    } else {
      throw JobError("the worker that confirms the finalists " + failure.message);
    }
  }
}

}  // namespace warpfit
