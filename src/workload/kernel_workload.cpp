#include "workload/kernel_workload.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "data/buffer_data.hpp"
#include "system/hash.hpp"
#include "workload/arguments.hpp"
#include "workload/instance.hpp"
#include "workload/kernel_fixture.hpp"
#include "workload/kernel_runner.hpp"
#include "workload/launch_loops.hpp"

namespace warpfit {
namespace {

bool is_result(const BufferSpec& buffer) { return buffer.role == Role::output || buffer.role == Role::inout; }

bool passes_structs(const KernelSpec& kernel) {
  return !kernel.variables.empty() || std::ranges::any_of(kernel.launches, [](const LaunchSpec& launch) {
    return std::ranges::count(launch.args, ArgumentSpec::Kind::structure, &ArgumentSpec::kind) > 0;
  });
}

// Below this, verifying on the host moves under 1 MB in a trial, and saves building a kernel.
constexpr double least_bytes_verified_on_device = 256 * 1024;

// The turns of a loop that differ only in their grids are planned as one launch, with the largest.
void add_planned_launch(std::vector<PlannedLaunch>& planned, const std::string& kernel, const LaunchShape& shape,
                        bool in_loop) {
  const auto alike = std::ranges::find_if(planned, [&](const PlannedLaunch& other) {
    return other.kernel == kernel && other.shape.block == shape.block && other.shape.shared_bytes == shape.shared_bytes;
  });
  // A negative grid stays as it is, to be refused.
  if (!in_loop || alike == planned.end() || std::ranges::min(shape.grid) < 0 ||
      std::ranges::min(alike->shape.grid) <= 0) {
    return planned.push_back({.kernel = kernel, .shape = shape});
  }
  Dimensions& grid = alike->shape.grid;
  for (std::size_t axis = 0; axis < grid.size(); ++axis) grid[axis] = std::max(grid[axis], shape.grid[axis]);
}

}  // namespace

KernelWorkload::KernelWorkload(const Instance& instance)
    : spec_(std::get<KernelSpec>(instance.problem.body)),
      constants_(constants_of(instance)),
      defaults_(instance.defaults),
      programs_(instance) {
  if (programs_.names_source_types()) buffer_types_ = KnownTypes(programs_.read_types(defaults_));
  double bytes = 0;
  for (const BufferSpec& buffer : spec_.buffers) {
    bytes += static_cast<double>(layout(buffer, scope(defaults_)).bytes());
    if (const auto memory = static_cast<double>(instance.device.memory_bytes); memory > 0 && bytes > memory) {
      throw InputError(buffer.place,
                       fmt::format("with '{}' the buffers take {:.1f} GiB, over the {:.1f} GiB of {}", buffer.name,
                                   bytes / 0x1p30, memory / 0x1p30, instance.device.label()));
    }
  }
  has_large_buffers_ = bytes >= least_bytes_verified_on_device;
  KernelWorkload::plan(defaults_);
  planned_launches(spec_.reference, defaults_);
}

BufferLayout KernelWorkload::layout(const BufferSpec& buffer, const NamedValues& scope) const {
  return buffer_layout(buffer, scope, buffer_types_);
}

KnownTypes KernelWorkload::types_for(const Configuration& config) const {
  return KnownTypes(programs_.read_types(passes_structs(spec_) ? config : defaults_));
}

std::vector<std::string> KernelWorkload::notices() const {
  const auto is_float_result = [this](const BufferSpec& buffer) {
    const std::optional<ElementType> type = parse_element_type(type_spelling(buffer.type, constants_));
    return is_result(buffer) && type && is_floating(*type);
  };
  if (!passes_structs(spec_) && std::ranges::none_of(spec_.buffers, is_float_result)) return {};
  const KnownTypes types = types_for(defaults_);
  for (const std::string& kernel : kernel_names(spec_.launches, defaults_)) {
    if (const std::string reason = types.why_unknown(kernel); types.signature(kernel) == nullptr && !reason.empty()) {
      return {fmt::format(
          "warning: the types that {} takes cannot be read ({}). Arguments behind a typedef or inside a struct are "
          "not checked, and a buffer of structs that is declared as floats is compared as floats",
          kernel, reason)};
    }
  }
  return {};
}

const std::vector<LaunchSpec>& KernelWorkload::reference_launches() const {
  return spec_.reference.empty() ? spec_.launches : spec_.reference;
}

std::vector<std::string> KernelWorkload::kernel_names(const std::vector<LaunchSpec>& launches,
                                                      const Configuration& config) const {
  return programs_.kernel_names(launches, config);
}

std::vector<PlannedLaunch> KernelWorkload::planned_launches(const std::vector<LaunchSpec>& launches,
                                                            const Configuration& config) const {
  const std::vector<std::string> names = kernel_names(launches, config);
  std::vector<PlannedLaunch> planned;
  for_each_launch(launches, scope(config),
                  [&](std::size_t index, const LaunchShape& shape, const NamedValues& /*scope*/) {
                    add_planned_launch(planned, names[index], shape, launches[index].loop.has_value());
                  });
  return planned;
}

Plan KernelWorkload::plan(const Configuration& config) const {
  Plan plan{.programs = {programs_.program(spec_.launches, config)},
            .launches = planned_launches(spec_.launches, config)};
  const NamedValues values = scope(config);
  const std::vector<std::string> names = kernel_names(spec_.launches, config);
  Hasher details;
  for_each_launch(spec_.launches, values, [&](std::size_t index, const LaunchShape& shape, const NamedValues& inner) {
    details.add(fmt::format("{} {} {} {} {} {} {} {}", index, shape.grid[0], shape.grid[1], shape.grid[2],
                            shape.block[0], shape.block[1], shape.block[2], shape.shared_bytes));
    // The planned launches merge a loop's turns, and so do not show which kernel each turn runs.
    if (spec_.launches[index].loop) details.add(names[index]);
    for (const ArgumentSpec& argument : spec_.launches[index].args) details.add(argument_key(argument, inner));
  });
  for (const VariableSpec& variable : spec_.variables) details.add(argument_key(variable.value, values));
  for (const BufferSpec& buffer : spec_.buffers) {
    if (is_for_each_variant(buffer)) details.add(std::to_string(layout(buffer, values).count));
  }
  plan.details = details.hex();
  return plan;
}

std::vector<Program> KernelWorkload::reference_programs() const {
  Program program = programs_.program(reference_launches(), defaults_);
  programs_.add_layout_checks(program);
  return {program};
}

std::unique_ptr<Fixture> KernelWorkload::prepare(Device& device, Stream& stream, Modules reference) const {
  return make_kernel_fixture(*this, device, stream, reference);
}

}  // namespace warpfit
