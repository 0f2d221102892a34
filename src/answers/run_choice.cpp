#include "answers/run_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "answers/current_lookup.hpp"
#include "core/constraints.hpp"
#include "core/text.hpp"
#include "workload/instance.hpp"

namespace warpfit {

Configuration stored_configuration(const std::string& db, const Instance& instance, Request request,
                                   const Store::Notice& notice) {
  request.device = instance.device.identity;
  request.device_facts = instance.device.facts();
  std::optional<Lookup> lookup;
  Answer answer;
  if (std::filesystem::exists(db)) {
    lookup = current_lookup(Store::open_for_reading(db), instance.problem, {.notice = notice});
    try {
      answer = lookup->find(request);
    } catch (const InputError&) {
      answer = {};  // The store does not know the problem with these sizes.
    }
  }

  if (answer.match != MatchKind::exact) std::ranges::for_each(answer.refusal_lines(), notice);
  if (answer.match == MatchKind::defaults) {
    notice(fmt::format("{} has no profile for this device and size{}, so the default configuration runs", db,
                       answer.passed_over.empty() ? "" : " that may answer"));
    if (answer.failure != nullptr) notice("warning: " + answer.basis);
    return instance.defaults;
  }
  notice(fmt::format("running the stored profile (match: {}{})", to_string(answer.match),
                     answer.is_stale() ? ", stale" : ""));
  if (answer.is_stale()) notice("it is stale, because " + answer.staleness.text());
  // A recording may have parameters that the problem lacks.
  return with_parameters_of(instance.defaults, answer.config, true);
}

Configuration pinned_values(const Problem& problem, const std::vector<std::string>& settings) {
  Configuration pinned;
  for (const std::string& setting : settings) {
    const SpaceSpec narrow = narrowed(problem.space, {setting});
    const auto parameter = std::ranges::find(narrow.parameters, trim(split(setting, '=').front()), &Parameter::name);
    if (parameter->values.size() > 1) {
      throw InputError("run takes one value for " + parameter->name + "; `warpfit tune` tries several");
    }
    pinned.set(parameter->name, parameter->values.front());
  }
  return pinned;
}

// The default at this size and on this device may differ from the declared one, and the pins may fit only the latter.
Configuration pinned_configuration(const Instance& instance, const Configuration& pinned) {
  const auto is_valid = [&](const Configuration& config) {
    return broken_constraint(instance.problem.space.constraints, constants_of(instance).with(config)) == nullptr;
  };
  const Configuration here = instance.defaults.with(pinned);
  const Configuration declared = instance.problem.space.defaults().with(pinned);
  return !is_valid(here) && is_valid(declared) ? declared : here;
}

}  // namespace warpfit
