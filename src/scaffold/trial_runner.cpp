#include "scaffold/trial_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/registry.hpp"
#include "core/text.hpp"
#include "measure/compile_choice.hpp"
#include "measure/compile_log.hpp"
#include "measure/probe.hpp"
#include "workload/instance.hpp"
#include "workload/kernel_workload.hpp"

namespace warpfit::scaffold {
namespace {

DeviceInfo trial_device(Language language, const WorkerSettings& worker) {
  const std::string backend = language == Language::opencl ? "opencl" : "cpu";
  const Probe probe = probe_backend(backend, worker);
  if (probe.devices.empty()) {
    throw JobError(fmt::format("init runs its draft on the {} device, which is unavailable: {}; {}", backend,
                               probe.reason, probe.remedy));
  }
  const auto cpu = std::ranges::find_if(probe.devices, [](const DeviceInfo& device) { return device.identity.is_cpu; });
  return cpu != probe.devices.end() ? *cpu : probe.devices.front();
}

}  // namespace

TrialRunner::TrialRunner(Language language, const Environment& environment)
    : environment_(environment), backends_(make_backends()), device_(trial_device(language, environment.worker)) {}

const CompileResult& TrialRunner::build(const Instance& instance) {
  const auto& kernel = std::get<KernelSpec>(instance.problem.body);
  std::string key = kernel.launches.front().kernel;
  for (const auto& [name, expression] : kernel.defines)
    key += fmt::format(" {}={}", name, expression.evaluate(instance.size).text());
  if (const auto built = builds_.find(key); built != builds_.end()) return built->second;

  const KernelWorkload workload(instance);
  if (!pool_) {
    const Backend& backend = backend_named(backends_, device_.identity.backend);
    CompileSettings settings =
        with_working_compiler({.worker = environment_.worker}, backend, instance, workload, environment_.notice_once());
    // The host's compiler must add the calls that show accesses. PTX is observed as it is, so its build is reused.
    uses_host_compiler_ = kernel.language == Language::cuda && settings.compiler.name.empty();
    settings.compiler.sanitize = uses_host_compiler_;
    pool_ = std::make_unique<CompilePool>(device_, settings);
  }
  const Program program = workload.plan(instance.defaults).programs.front();
  const std::shared_future<Compiled> compiled = pool_->submit(program);
  // This leaves the types in the cache, so that no trial run spends its time on reading the source.
  workload.types_for(instance.defaults);
  return builds_[key] = compiled.get().result;
}

TrialRun TrialRunner::run(const Problem& problem, const TrialOptions& options) {
  try {
    Instance instance = make_instance(problem, device_, {});
    const CompileResult& built = build(instance);
    environment_.stop().throw_if_interrupted();
    compile_error_.clear();
    if (built.status == Status::ok) return run_trial({std::move(instance), built.binary, options}, environment_.worker);
    compile_error_ = built.log.empty() ? to_string(built.status) : split(first_diagnostics(built.log), '\n').front();
    return {.fault = "it does not compile: " + compile_error_};
  } catch (const InputError& error) {
    return {.fault = error.what()};
  }
}

}  // namespace warpfit::scaffold
