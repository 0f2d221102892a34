#include "program/replacement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/defaults.hpp"
#include "workload/arguments.hpp"
#include "workload/launch_loops.hpp"

namespace warpfit::program {
namespace {

// The launch as the program makes it, and as the winner does.
struct LaunchChange {
  const KernelSpec& kernel;
  NamedValues before;  // What the problem's expressions see.
  NamedValues after;
  bool may_divide_work_differently = false;

  const LaunchSpec& launch() const { return kernel.launches.front(); }

  LaunchShape shape_in(const NamedValues& scope) const {
    LaunchShape found;
    for_each_launch(
        kernel.launches, scope,
        [&found](std::size_t /*index*/, const LaunchShape& shape, const NamedValues& /*inner*/) { found = shape; });
    return found;
  }

  bool changes(const Expression& expression) const {
    return !(expression.evaluate(before) == expression.evaluate(after));
  }
  bool changes(const ArgumentSpec& argument) const {
    return argument_key(argument, before) != argument_key(argument, after);
  }
};

// Launch bounds and constant arguments change how the code is built, and not which thread does which work.
bool may_divide_work_differently(const ProgramProblem& captured, const Configuration& own,
                                 const Configuration& winner) {
  // After an edit, nothing says what the program's own configuration is.
  if (!captured.has_code_as_captured) return true;
  return std::ranges::any_of(captured.problem.space.parameters, [&](const Parameter& parameter) {
    const bool only_changes_build = parameter.launch_bounds || !parameter.fixes.empty();
    return !only_changes_build && !(own.at(parameter.name) == winner.at(parameter.name));
  });
}

// The host's code goes on as it was compiled, so it must find every buffer as its own launch would have left it.
std::optional<std::string> why_host_would_notice(const LaunchChange& change) {
  for (const BufferSpec& buffer : change.kernel.buffers) {
    if (buffer.combine != Combine::none && change.may_divide_work_differently)
      return fmt::format("the winner leaves other partial results in {}", buffer.name);
    if (buffer.count && change.changes(*buffer.count))
      return fmt::format("the winner needs {} to have another size", buffer.name);
  }
  const std::vector<ArgumentSpec>& arguments = change.launch().args;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const bool is_local_memory = arguments[index].kind == ArgumentSpec::Kind::local;
    if (!is_local_memory && change.changes(arguments[index]))
      return fmt::format("the winner needs another value for argument {}", index + 1);
  }
  for (const VariableSpec& variable : change.kernel.variables) {
    if (change.changes(variable.value)) return fmt::format("the winner needs another value for {}", variable.name);
  }
  return std::nullopt;
}

bool is_guarded(const ArgumentValue& value, const capture::BundleRow& row) {
  return std::ranges::any_of(row.guards, [&value](const capture::Guard& guard) {
    return guard.argument == value.argument && guard.offset == value.offset;
  });
}

void add_guard(const ArgumentValue& value, capture::BundleRow& row) {
  if (!is_guarded(value, row)) row.guards.push_back({value.argument, value.offset, value.bytes});
}

capture::RangeGuard range_guard_on(const ArgumentValue& integer, const AlikeLaunches& launches) {
  capture::RangeGuard guard{.argument = integer.argument, .offset = integer.offset, .bytes = integer.bytes.size()};
  for (const SeenLaunch& launch : launches) {
    for (const auto* values : {&launch.other_integers, &launch.constant_arguments}) {
      const auto seen = std::ranges::find(*values, integer.name, &ArgumentValue::name);
      if (seen != values->end() && capture::is_integer_size(seen->bytes.size()))
        guard.range.include(capture::integer_in(seen->bytes));
    }
  }
  return guard;
}

bool may_be_integer(const ArgumentValue& value, const LaunchChange& change) {
  const std::vector<ArgumentSpec>& arguments = change.launch().args;
  if (value.argument >= arguments.size() || arguments[value.argument].kind != ArgumentSpec::Kind::scalar) return true;
  const std::optional<ElementType> type = parse_element_type(arguments[value.argument].name);
  return !type || !is_floating(*type);
}

// Any integer may bound the work, so a launch that covers it for one value may fall short for another.
void guard_integers(const AlikeLaunches& launches, const LaunchChange& change, capture::BundleRow& row) {
  for (const ArgumentValue& constant : launches.front().constant_arguments) {
    if (may_be_integer(constant, change)) add_guard(constant, row);
  }
  for (const ArgumentValue& integer : launches.front().other_integers) {
    if (!is_guarded(integer, row)) row.range_guards.push_back(range_guard_on(integer, launches));
  }
}

std::vector<std::string> fixed_arguments(const Problem& problem, const Configuration& config) {
  std::vector<std::string> names;
  for (const Parameter& parameter : problem.space.parameters) {
    if (parameter.fixes.empty() || !config.at(parameter.name).truthy()) continue;
    names.insert(names.end(), parameter.fixes.begin(), parameter.fixes.end());
  }
  return names;
}

std::vector<capture::LocalSize> local_sizes(const LaunchChange& change) {
  std::vector<capture::LocalSize> sizes;
  const std::vector<ArgumentSpec>& arguments = change.launch().args;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index].kind != ArgumentSpec::Kind::local) continue;
    sizes.push_back({index, static_cast<std::uint64_t>(arguments[index].value.evaluate(change.after).as_int())});
  }
  return sizes;
}

}  // namespace

std::variant<capture::BundleRow, NoReplacement> replacement_for(const ProgramProblem& captured,
                                                                const AlikeLaunches& launches, const Profile& profile) {
  const Problem& problem = captured.problem;
  const SeenLaunch& launch = launches.front();
  const auto& kernel = std::get<KernelSpec>(problem.body);
  const bool is_one_launch = kernel.launches.size() == 1 && !kernel.launches.front().loop;
  if (!is_one_launch) return NoReplacement{"its problem makes several launches where the program makes one"};

  const NamedValues constants = problem.size.with(launch.size).with(profile.device_facts);
  // The program may use another block here than at the size that was tuned.
  const std::optional<Configuration> own = default_for(problem.space, problem.defaults, constants);
  if (!own) return NoReplacement{"its problem allows no configuration at this size"};
  const LaunchChange change{
      .kernel = kernel,
      .before = constants.with(*own),
      .after = constants.with(profile.best.config),
      .may_divide_work_differently = may_divide_work_differently(captured, *own, profile.best.config)};
  if (const std::optional<std::string> why = why_host_would_notice(change))
    return NoReplacement{*why + ", so the host's code must change too; see `warpfit export --as patch`"};

  const LaunchShape shape = change.shape_in(change.after);
  capture::BundleRow row{.kernel = kernel.capture.value().kernel,
                         .code = launch.code,
                         .shape = launch.shape,
                         .grid = shape.grid,
                         .block = shape.block,
                         .shared_bytes = static_cast<std::uint64_t>(shape.shared_bytes),
                         .local_sizes = local_sizes(change)};
  for (const ArgumentValue& size : launch.size_arguments) add_guard(size, row);
  if (change.may_divide_work_differently) guard_integers(launches, change, row);
  for (const std::string& name : fixed_arguments(problem, profile.best.config)) {
    const auto constant = std::ranges::find(launch.constant_arguments, name, &ArgumentValue::name);
    if (constant == launch.constant_arguments.end())
      return NoReplacement{fmt::format("the winner is compiled for one value of {}, which the program varies", name)};
    add_guard(*constant, row);
  }
  return row;
}

}  // namespace warpfit::program
