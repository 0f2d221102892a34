// The parameters that change only how a kernel is compiled: launch bounds and constant arguments.
#include <fmt/core.h>

#include <algorithm>

#include "backends/registry.hpp"
#include "offers/kernel_view.hpp"
#include "offers/launch_bounds.hpp"
#include "offers/offers.hpp"
#include "tune/checker.hpp"
#include "workload/kernel_changes.hpp"

namespace warpfit {
namespace {

// A problem that is drafted with no GPU is still meant for one, so its bounds are chosen for a common model.
DeviceInfo gpu_to_compile_for(const KernelSpec& kernel, const DeviceInfo& device) {
  if (!device.identity.is_cpu) return device;
  return architecture_named(make_backends(), kernel.source.name.ends_with(".hip") ? "gfx90a" : "sm_90");
}

void offer_launch_bounds(Problem& problem, ProblemComments& comments, const DeviceInfo& device,
                         const Environment& environment) {
  const auto& kernel = std::get<KernelSpec>(problem.body);
  if (kernel.language == Language::opencl) return;
  try {
    const DeviceInfo target = gpu_to_compile_for(kernel, device);
    if (const auto name =
            add_launch_bounds(problem, target, {}, MeasureOptions().compile_settings(environment.worker))) {
      comments["parameters." + *name] = fmt::format(
          "Launch bounds, which trade registers for occupancy. These values give different code on {}; 0 leaves the "
          "kernel as it is.",
          target.identity.arch);
    }
  } catch (const InputError& cannot_be_edited) {
    environment.notice(fmt::format("launch bounds are not offered: {}", cannot_be_edited.what()));
  } catch (const JobError& no_compiler) {
    // It is usual for a machine with no GPU to have no compiler for one.
    if (!device.identity.is_cpu)
      environment.notice(fmt::format("launch bounds are not offered: {}", no_compiler.what()));
  }
}

// The names of the numbers that were the same at every launch of the program.
std::vector<std::string> constant_argument_names(const Problem& problem, const CaptureRecord& record,
                                                 const DeviceInfo& device) {
  const KernelView view(problem, device);
  if (view.signature() == nullptr) return {};
  std::vector<std::string> names;
  for (const FixedArgument& argument : fixable_arguments(*view.signature())) {
    const auto covers_it = [&argument](const ArgumentValue& seen) {
      return seen.argument == argument.argument && seen.offset <= argument.offset &&
             argument.offset + size_of(argument.type) <= seen.offset + seen.bytes.size();
    };
    const auto has_it = [&covers_it](const SeenLaunch& launch) {
      return std::ranges::any_of(launch.constant_arguments, covers_it);
    };
    if (std::ranges::all_of(record.launches, has_it)) names.push_back(argument.name);
  }
  return names;
}

// Why the kernel cannot be compiled for its arguments, or nothing if it verifies.
std::optional<std::string> fault_with_fixed_arguments(const Problem& problem, const std::string& name,
                                                      const DeviceInfo& device, const Environment& environment) {
  try {
    const Outcome outcome = Checker(problem, device, {}, {}, environment).verify(Configuration{{name, 1}});
    return outcome.ok() ? std::nullopt : std::optional(outcome.message);
  } catch (const InputError& error) {
    return error.what();
  }
}

void offer_constant_arguments(Problem& problem, ProblemComments& comments, const DeviceInfo& device,
                              const Environment& environment) {
  const std::optional<CaptureRecord>& record = std::get<KernelSpec>(problem.body).capture;
  if (!record || record->launches.empty()) return;
  const Parameter parameter{.name = unused_name(problem, "CONSTANT_ARGUMENTS"),
                            .values = {0, 1},
                            .default_value = 0,
                            .fixes = constant_argument_names(problem, *record, device)};
  if (parameter.fixes.empty()) return;

  Problem with_it = problem;
  with_it.space.parameters.push_back(parameter);
  if (const auto fault = fault_with_fixed_arguments(with_it, parameter.name, device, environment)) {
    environment.notice(fmt::format("constant arguments are not offered: {}", *fault));
    return;
  }
  problem = std::move(with_it);
  comments["parameters." + parameter.name] =
      "1 compiles the kernel for the values that these arguments had at every launch. Only `warpfit run -- PROGRAM` "
      "delivers that, since it checks them at each launch.";
}

}  // namespace

void add_compiler_parameters(Problem& problem, ProblemComments& comments, const DeviceInfo& device,
                             const Environment& environment) {
  offer_launch_bounds(problem, comments, device, environment);
  offer_constant_arguments(problem, comments, device, environment);
}

}  // namespace warpfit
