#include "workload/instance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/defaults.hpp"
#include "core/text.hpp"

namespace warpfit {

Value size_value(const Value& given, const Value& usual, bool of_family) {
  if (!usual.is_string()) {
    // 1e6 and 1000000 are one size.
    const bool whole = given.is_float() && usual.is_int() && std::abs(given.as_double()) < 0x1p63 &&
                       given == Value(static_cast<std::int64_t>(given.as_double()));
    return whole ? Value(given.as_int()) : given;
  }
  const std::string word = given.text();
  const std::string lowered = lower_case(word);
  if (parse_element_type(usual.as_string()) && parse_element_type(lowered)) return lowered;
  std::error_code unreadable;
  const bool is_keyword = of_family && is_identifier(word) && !std::filesystem::is_regular_file(word, unreadable);
  return is_keyword ? lowered : word;
}

Size resolve_size(const Problem& problem, bool on_cpu, const Size& overrides) {
  Size size = on_cpu ? problem.size.with(problem.cpu_size) : problem.size;
  for (const auto& [name, value] : overrides) {
    const Value* usual = size.find(name);
    if (usual == nullptr)
      throw InputError(fmt::format("--size for {}: {}", problem.name, unknown_name("size", name, size.names())));
    if (usual->is_number() && !value.is_number()) {
      throw InputError(fmt::format("--size: {} is a number, such as {}, not '{}'", name, usual->text(), value.text()));
    }
    size.set(name, size_value(value, *usual, std::holds_alternative<FamilySpec>(problem.body)));
  }
  return size;
}

NamedValues constants_of(const Instance& instance) { return instance.size.with(instance.device.facts()); }

std::vector<Configuration> starts_of(const Instance& instance) {
  std::vector<Configuration> starts;
  const NamedValues constants = constants_of(instance);
  for (const StartSpec& start : instance.problem.starts) {
    const std::optional<Configuration> config =
        apply_entry(start, instance.defaults, instance.problem.space, constants);
    if (config && !(*config == instance.defaults) && std::ranges::count(starts, *config) == 0)
      starts.push_back(*config);
  }
  return starts;
}

SpaceSpec preferred_space(const Instance& instance, const SpaceSpec& narrowed) {
  const auto was_set = [&](const std::string& name) {
    const std::vector<Parameter>& declared = instance.problem.space.parameters;
    const auto before = std::ranges::find(declared, name, &Parameter::name);
    const auto after = std::ranges::find(narrowed.parameters, name, &Parameter::name);
    return before != declared.end() && after != narrowed.parameters.end() && before->values != after->values;
  };
  const NamedValues constants = constants_of(instance);
  std::vector<Expression> rules = instance.problem.prefer;
  std::erase_if(rules, [&](const Expression& rule) { return std::ranges::any_of(rule.names(), was_set); });
  const auto is_empty = [&](const SpaceSpec& spec) { return !Space(spec, constants).nearest(instance.defaults); };

  // Building a large space is slow, and usually all the rules hold together.
  SpaceSpec preferred = narrowed;
  preferred.constraints.insert(preferred.constraints.end(), rules.begin(), rules.end());
  if (rules.empty() || !is_empty(preferred)) return preferred;
  preferred = narrowed;
  for (const Expression& rule : rules) {
    preferred.constraints.push_back(rule);
    if (is_empty(preferred)) preferred.constraints.pop_back();
  }
  return preferred;
}

Instance make_instance(const Problem& problem, const DeviceInfo& device, const Size& overrides) {
  Instance instance{problem, resolve_size(problem, device.identity.is_cpu, overrides), device};
  const NamedValues constants = constants_of(instance);
  // This refuses a constraint that cannot be evaluated, which default_for() would only count as broken.
  const Space space(problem.space, constants);
  std::optional<Configuration> defaults = default_for(problem.space, problem.defaults, constants);
  if (!defaults) {
    throw JobError(
        fmt::format("{} has no valid configuration: {}", problem.name, explain_empty_space(problem.space, constants)));
  }
  instance.defaults = std::move(*defaults);
  return instance;
}

}  // namespace warpfit
