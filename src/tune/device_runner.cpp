#include "tune/device_runner.hpp"

#include <fmt/core.h>

#include "system/stopwatch.hpp"
#include "workload/set_up.hpp"

namespace warpfit {
namespace {

class CompilePause {
 public:
  CompilePause(CompilePool& pool, bool needed) : pool_(needed ? &pool : nullptr) {
    if (pool_ != nullptr) pool_->set_paused(true);
  }
  CompilePause(const CompilePause&) = delete;
  CompilePause& operator=(const CompilePause&) = delete;
  ~CompilePause() {
    if (pool_ != nullptr) pool_->set_paused(false);
  }

 private:
  CompilePool* pool_;
};

std::optional<double> default_ms(const RunContext& context) {
  return context.of_default ? std::optional(context.of_default->time_ms) : std::nullopt;
}

}  // namespace

DeviceRunner::DeviceRunner(const Workload& workload, const Backend& backend, Instance instance,
                           std::vector<DeviceInfo> devices, DeviceRunnerSettings settings)
    : workload_(workload),
      backend_(backend),
      instance_(std::move(instance)),
      devices_(std::move(devices)),
      settings_(std::move(settings)),
      times_host_(instance_.device.identity.is_cpu || workload.clock() == Clock::host),
      pool_(instance_.device, settings_.compile),
      supervisors_(times_host_ ? 1 : devices_.size()) {}

// The total leaves room for a second set of compiles behind a slow one, which trials do not overtake at once.
Capacity DeviceRunner::capacity() const {
  const std::size_t lanes = supervisors_.size();
  const auto jobs = static_cast<std::size_t>(settings_.compile.jobs);
  return {.lanes = lanes, .compiling = jobs, .ready = lanes + 1, .in_all = 2 * (jobs + lanes)};
}

PendingVariant DeviceRunner::prepare(const Configuration& config) {
  if (!reference_)
    reference_.emplace(instance_.defaults, Plan{.programs = set_up_programs(workload_, instance_.device)},
                       instance_.device, pool_);
  std::shared_ptr<const Build> build;
  try {
    build = std::make_shared<const Build>(config, workload_.plan(config), instance_.device, pool_);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}, with {}", error.what(), config.text(" ")));
  }
  return {.config = config,
          .is_ready = [this, build] { return build->ready() && reference_.value().ready(); },
          .take = [this, build] { return build->finish(backend_, instance_.device); }};
}

void DeviceRunner::drop_pending() {
  if (reference_ && !reference_->ready()) reference_.reset();
  pool_.abandon();
}

DeviceSupervisor& DeviceRunner::supervisor(std::size_t lane) {
  std::unique_ptr<DeviceSupervisor>& supervisor = supervisors_[lane];
  if (supervisor) return *supervisor;
  Built reference = reference_.value().finish(backend_, instance_.device);
  if (!reference.outcome.ok()) {
    throw JobError(fmt::format("the reference is built with the default configuration, {}, and that gives {}:\n{}",
                               instance_.defaults.text(" "), to_string(reference.outcome.status),
                               reference.outcome.message));
  }
  OpenMeasurer set_up{
      .instance = instance_, .reference = std::move(reference.variant.binaries), .cold = settings_.cold};
  set_up.instance.device = devices_[lane];
  SupervisorSettings settings = settings_.supervisor;
  // Nothing is timed while the driver generates a variant's code, so the next variants compile beside it.
  if (times_host_) settings.on_code_generation = [this](bool is_under_way) { pool_.set_paused(!is_under_way); };
  supervisor = std::make_unique<DeviceSupervisor>(std::move(set_up), settings);
  return *supervisor;
}

Outcome DeviceRunner::measure(std::size_t lane, const Variant& variant, const SamplingGoal& goal,
                              const RunContext& context) {
  DeviceSupervisor& device = supervisor(lane);
  const CompilePause pause(pool_, times_host_);
  const Stopwatch clock;
  Outcome outcome = device.trial(variant, goal, default_ms(context), context.stop);
  outcome.measure_ms = clock.ms();
  return outcome;
}

Comparison DeviceRunner::compare(const std::vector<Variant>& variants, const ComparisonRules& rules,
                                 const RunContext& context) {
  return supervisor(0).compare(variants, rules, default_ms(context), context.stop);
}

}  // namespace warpfit
