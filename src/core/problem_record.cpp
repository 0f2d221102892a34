#include "core/problem_record.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace warpfit {
namespace {

// A problem file keeps this key for an entry's condition, so no entry has a parameter of this name.
constexpr std::string_view condition_key = "when";

NamedValues texts_of(const std::vector<NamedExpression>& expressions) {
  NamedValues texts;
  for (const auto& [name, expression] : expressions) texts.set(name, expression.text());
  return texts;
}

NamedValues texts_of(const StartSpec& rule) {
  NamedValues texts = texts_of(rule.values);
  if (rule.when) texts.set(condition_key, rule.when->text());
  return texts;
}

// Each figure of a launch with the `device.*` fact that limits it.
std::vector<std::string> limits_of(const LaunchSpec& launch) {
  std::vector<std::string> limits;
  const auto bracketed = [](const Expression& figure) { return "(" + figure.text() + ")"; };
  for (std::size_t axis = 0; axis < launch.grid.size(); ++axis) {
    limits.push_back(bracketed(launch.grid[axis]) + " <= device.max_grid_" + "xyz"[axis]);
  }
  std::vector<std::string> widths;
  for (std::size_t axis = 0; axis < launch.block.size(); ++axis) {
    widths.push_back(bracketed(launch.block[axis]));
    limits.push_back(widths.back() + " <= device.max_block_" + "xyz"[axis]);
  }
  if (!widths.empty()) limits.push_back(join(widths, " * ") + " <= device.max_threads");
  limits.push_back(bracketed(launch.shared) + " <= device.max_shared_bytes");
  return limits;
}

// Only a figure that depends on the size can fit where it was tuned and not elsewhere. One that depends on a loop's
// variable has no single value, and is left out.
std::vector<std::string> launch_limits_of(const KernelSpec& kernel, const Size& size) {
  std::vector<std::string> kept;
  for (const LaunchSpec& launch : kernel.launches) {
    for (const std::string& limit : limits_of(launch)) {
      const bool reads_size = std::ranges::any_of(size, [&](const auto& one) { return mentions(limit, one.first); });
      const bool reads_loop = launch.loop && mentions(limit, launch.loop->variable);
      if (reads_size && !reads_loop && std::ranges::count(kept, limit) == 0) kept.push_back(limit);
    }
  }
  return kept;
}

}  // namespace

bool default_is_reference(const Problem& problem) {
  const auto* kernel = std::get_if<KernelSpec>(&problem.body);
  if (kernel == nullptr) return false;
  // A reference is built with the default configuration, so one that launches the tuned kernel is that default.
  const auto is_tuned = [&](const LaunchSpec& launch) {
    return std::ranges::count(kernel->launches, launch.kernel, &LaunchSpec::kernel) > 0;
  };
  if (!kernel->reference.empty() && !std::ranges::all_of(kernel->reference, is_tuned)) return false;
  return std::ranges::any_of(kernel->buffers, [](const BufferSpec& buffer) {
    const bool is_result = buffer.role == Role::output || buffer.role == Role::inout;
    return is_result && !buffer.expected;
  });
}

ProblemRecord record_of(const Problem& problem, const Context& context, const Size& default_size) {
  ProblemRecord record{.name = problem.name,
                       .location = problem.location,
                       .default_size = default_size,
                       .defaults = problem.space.defaults(),
                       .formulas = texts_of(problem.metrics),
                       .default_is_reference = default_is_reference(problem),
                       .unconfirmed_launch = problem.unconfirmed_launch};
  (context.is_online() ? record.program_version : record.fingerprint) = context.source();
  if (!context.data().empty()) record.data_by_size.set(context.size.key(), std::string(context.data()));
  for (const Expression& constraint : problem.space.constraints) record.constraints.push_back(constraint.text());
  for (const Parameter& parameter : problem.space.parameters) {
    record.values[parameter.name] = parameter.values;
    if (!parameter.fixes.empty()) {
      record.substituted_parameters.push_back(parameter.name);
    } else if (parameter.edits_source()) {
      record.patched_parameters.push_back(parameter.name);
    }
  }
  for (const StartSpec& rule : problem.defaults) record.default_rules.push_back(texts_of(rule));
  if (const auto* kernel = std::get_if<KernelSpec>(&problem.body)) {
    record.launch_limits = launch_limits_of(*kernel, problem.size);
  }
  return record;
}

ProblemRecord updated(const ProblemRecord& stored, ProblemRecord offered) {
  if (offered.fingerprint.empty()) offered.fingerprint = stored.fingerprint;
  if (offered.program_version.empty()) offered.program_version = stored.program_version;
  return offered;
}

SpaceSpec space_of(const ProblemRecord& record) {
  SpaceSpec space;
  for (const auto& [name, value] : record.defaults) {
    const auto listed = record.values.find(name);
    space.parameters.push_back({.name = name,
                                .values = listed == record.values.end() ? std::vector{value} : listed->second,
                                .default_value = value});
  }
  for (const std::string& text : record.constraints) space.constraints.emplace_back(text, Place{record.location});
  return space;
}

std::vector<StartSpec> default_rules_of(const ProblemRecord& record) {
  std::vector<StartSpec> rules;
  for (const NamedValues& texts : record.default_rules) {
    StartSpec& rule = rules.emplace_back();
    for (const auto& [name, text] : texts) {
      Expression expression(text.text(), Place{record.location});
      if (name == condition_key) {
        rule.when = std::move(expression);
      } else {
        rule.values.push_back({name, std::move(expression)});
      }
    }
  }
  return rules;
}

std::vector<NamedExpression> formulas_of(const ProblemRecord& record) {
  std::vector<NamedExpression> formulas;
  for (const auto& [name, text] : record.formulas) {
    formulas.push_back({name, Expression(text.text(), Place{record.location})});
  }
  return formulas;
}

}  // namespace warpfit
