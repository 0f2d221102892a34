#include "workload/kernel_workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/text.hpp"
#include "workload/arguments.hpp"
#include "workload/buffer_data.hpp"
#include "workload/instance.hpp"
#include "workload/kernel_fixture.hpp"
#include "workload/kernel_tuner_macros.hpp"
#include "workload/placeholders.hpp"

namespace warpfit {
namespace {

Dimensions evaluate_dimensions(const std::vector<Expression>& expressions, const NamedValues& scope) {
  Dimensions dimensions = {1, 1, 1};
  for (std::size_t axis = 0; axis < expressions.size(); ++axis)
    dimensions.at(axis) = evaluate_whole(expressions[axis], scope);
  return dimensions;
}

std::string with_values(std::string text, const NamedValues& macros) {
  for (const auto& [name, value] : macros) {
    const std::string replacement = value.text();
    for (auto at = find_word(text, name, 0); at != std::string::npos;
         at = find_word(text, name, at + replacement.size())) {
      text.replace(at, name.size(), replacement);
    }
  }
  return text;
}

bool is_result(const BufferSpec& buffer) { return buffer.role == Role::output || buffer.role == Role::inout; }

}  // namespace

KernelWorkload::KernelWorkload(const Instance& instance)
    : spec_(std::get<KernelSpec>(instance.problem.body)),
      constants_(constants_of(instance)),
      defaults_(instance.defaults),
      sources_(spec_, instance.problem.space),
      compiles_shapes_(spec_.language == Language::opencl && instance.device.identity.is_cpu) {
  for (const std::string& name : defaults_.names()) {
    if (spec_.macro_style == MacroStyle::plain && !sources_.may_use(name)) launch_only_.push_back(name);
  }
  double bytes = 0;
  for (const BufferSpec& buffer : spec_.buffers) {
    bytes += static_cast<double>(element_count(buffer, scope(defaults_)) *
                                 size_of(resolve_type(buffer.type, constants_, buffer.place)));
    if (const auto memory = static_cast<double>(instance.device.memory_bytes); memory > 0 && bytes > memory) {
      throw InputError(buffer.place,
                       fmt::format("with '{}' the buffers take {:.1f} GiB, over the {:.1f} GiB of {}", buffer.name,
                                   bytes / 0x1p30, memory / 0x1p30, instance.device.label()));
    }
  }
  KernelWorkload::plan(defaults_);
  for (const LaunchSpec& launch : spec_.reference) resolve(launch, defaults_);
}

const std::vector<LaunchSpec>& KernelWorkload::reference_launches() const {
  return spec_.reference.empty() ? spec_.launches : spec_.reference;
}

NamedValues KernelWorkload::macros(const Configuration& config) const {
  NamedValues macros = config;
  const NamedValues values = scope(config);
  for (const NamedExpression& define : spec_.defines) macros.set(define.name, define.expression.evaluate(values));
  return macros;
}

PlannedLaunch KernelWorkload::resolve(const LaunchSpec& launch, const Configuration& config) const {
  const NamedValues values = scope(config);
  return {.kernel = with_values(launch.kernel, macros(config)),
          .shape = {.grid = evaluate_dimensions(launch.grid, values),
                    .block = evaluate_dimensions(launch.block, values),
                    .shared_bytes = evaluate_whole(launch.shared, values)}};
}

Program KernelWorkload::program(const std::vector<LaunchSpec>& launches, const Configuration& config) const {
  Program program{.language = spec_.language,
                  .source = spec_.source,
                  .headers = spec_.headers,
                  .include_dirs = spec_.include_dirs,
                  .options = fill_placeholders(spec_.options, scope(config))};
  if (const std::filesystem::path source = spec_.source.name; source.is_absolute()) {
    program.include_dirs.insert(program.include_dirs.begin(), source.parent_path());
  }
  const NamedValues values = macros(config);
  for (const auto& [name, value] : values) {
    if (std::ranges::count(launch_only_, name) > 0) continue;
    // OpenCL C's preprocessor reads `true` as 0.
    program.defines.emplace_back(name, value.is_bool() ? std::to_string(value.as_int()) : value.text());
  }
  std::ranges::sort(program.defines);
  sources_.complete(program);
  if (spec_.macro_style == MacroStyle::kernel_tuner) apply_kernel_tuner_macros(program, config);
  for (const LaunchSpec& launch : launches) {
    std::string kernel = with_values(launch.kernel, values);
    if (std::ranges::count(program.kernels, kernel) == 0) program.kernels.push_back(std::move(kernel));
    if (!compiles_shapes_) continue;
    program.grids.push_back(evaluate_dimensions(launch.grid, scope(config)));
    program.blocks.push_back(evaluate_dimensions(launch.block, scope(config)));
  }
  for (const BufferSpec& buffer : spec_.buffers) {
    if (!buffer.symbol.empty()) program.symbols.push_back(buffer.symbol);
  }
  return program;
}

Plan KernelWorkload::plan(const Configuration& config) const {
  Plan plan{.programs = {program(spec_.launches, config)}};
  const NamedValues values = scope(config);
  for (const LaunchSpec& launch : spec_.launches) {
    plan.launches.push_back(resolve(launch, config));
    plan.details += PackedArguments(launch, values, [](const std::string&) { return BufferView(); }).key();
  }
  for (const BufferSpec& buffer : spec_.buffers) {
    if (buffer.role == Role::scratch) plan.details += fmt::format(" {}", element_count(buffer, values));
  }
  return plan;
}

std::vector<Program> KernelWorkload::reference_programs() const {
  const auto needs_reference = [](const BufferSpec& buffer) { return is_result(buffer) && !buffer.expected; };
  if (std::ranges::none_of(spec_.buffers, needs_reference)) return {};
  return {program(reference_launches(), defaults_)};
}

std::unique_ptr<Fixture> KernelWorkload::prepare(Device& device, Stream& stream, Modules reference) const {
  return make_kernel_fixture(*this, device, stream, reference);
}

}  // namespace warpfit
