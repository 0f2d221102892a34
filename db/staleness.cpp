#include "db/staleness.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/constraints.hpp"
#include "core/formulas.hpp"
#include "core/objective.hpp"
#include "core/verified.hpp"

namespace warpfit {
namespace {

bool has_other_source(const Context& context, const Definition& problem, const Request& request) {
  std::string_view current = source_part(request.fingerprint);
  if (current.empty()) current = context.is_online() ? problem.record().program_version : problem.record().fingerprint;
  return !current.empty() && current != context.source();
}

bool has_other_data(const Context& context, const Definition& problem, const Request& request) {
  if (context.data().empty()) return false;
  // A request's fingerprint tells of the data at the size that is asked for, and of no other.
  const std::string_view asked = data_part(request.fingerprint);
  const bool request_tells = !asked.empty() && problem.full_size(request.size, context.device.is_cpu) == context.size;
  const std::string_view current = request_tells ? asked : problem.data_at(context.size);
  return !current.empty() && current != context.data();
}

// `reference` is the default against whose results those of the context were judged.
bool has_other_reference(const Context& context, const Configuration& reference, const Definition& problem) {
  if (reference.empty() || !problem.record().default_is_reference) return false;
  const NamedValues* facts = problem.stored_facts(context.device);
  if (facts == nullptr && problem.reads_device_facts()) return false;  // Only the device could say.
  const Configuration today = problem.default_at(context.size, facts == nullptr ? NamedValues() : *facts);
  // A parameter that was added or removed is a change of its own.
  return std::ranges::any_of(reference, [&](const NamedValues::Entry& then) {
    const Value* now = today.find(then.first);
    return now != nullptr && !(*now == then.second);
  });
}

std::string reference_reason(const Configuration& reference) {
  return "it was verified against the earlier default, " + reference.text();
}

// A CUDA driver is stored as "580.65 (CUDA 13.0)", and a caller may know either part alone.
bool is_same_driver(const std::string& stored, const std::string& given) {
  return stored == given || stored.starts_with(given + " (") || stored.ends_with("(" + given + ")");
}

void add_build_changes(Staleness& found, const Context& context, const Definition& problem, const Request& request) {
  if (!context.is_measured()) return;
  if (has_other_source(context, problem, request)) {
    found.add(Change::source, "the problem's source, flags or data have changed since it was tuned");
  } else if (has_other_data(context, problem, request)) {
    found.add(Change::data, "the problem's data have changed since it was tuned");
  }
  if (!request.driver.empty() && !is_same_driver(context.driver, request.driver)) {
    found.add(Change::driver, "the driver was " + context.driver + " and is " + request.driver);
  }
  if (!request.compiler.empty() && request.compiler != context.compiler) {
    found.add(Change::compiler, "the compiler was " + context.compiler + " and is " + request.compiler);
  }
}

void add_parameter_changes(Staleness& found, const Configuration& config, const Configuration& defaults) {
  if (defaults.empty()) return;
  for (const auto& [name, value] : defaults) {
    if (config.find(name) != nullptr) continue;
    found.add(Change::parameters,
              "it was tuned without the parameter " + name + ", and was never run with " + name + "=" + value.text());
  }
  for (const auto& [name, value] : config) {
    if (defaults.find(name) == nullptr) found.add(Change::parameters, "the problem has no parameter " + name);
  }
}

// `excused` are values that the user chose with --set although the problem did not list them.
void add_value_changes(Staleness& found, const Configuration& config, const Definition& problem,
                       const Configuration& excused) {
  for (const auto& [name, value] : problem.unlisted_values(config)) {
    if (excused.find(name) != nullptr) continue;
    found.add(Change::values, "the problem does not list " + name + "=" + value.text());
  }
}

NamedValues scope_at(const Context& context, const Configuration& config, const NamedValues& facts,
                     const Definition& problem) {
  const ProblemRecord& record = problem.record();
  return record.default_size.with(context.size)
      .with(record.defaults)
      .with(config)
      .with(device_scope(facts, context.device));
}

bool has_other_formula(const Profile& profile, const Definition& problem) {
  // The store may have rounded the figures that the formula uses.
  constexpr double rounding = 1e-6;
  if (profile.objective == "time" || problem.formulas().empty()) return false;
  Outcome today = profile.best.outcome;
  add_formulas(today, problem.formulas(),
               scope_at(profile.context, profile.best.config, profile.device_facts, problem));
  const Objective objective = Objective::parse(profile.objective);
  const std::optional<double> then = objective.cost(profile.best.outcome);
  const std::optional<double> now = objective.cost(today);
  return then && now && std::abs(*now - *then) > rounding * std::abs(*then);
}

}  // namespace

std::string_view to_string(Change change) {
  constexpr std::array<std::string_view, 10> names = {"source", "data",       "reference", "parameters",
                                                      "values", "constraint", "formula",   "faster_known",
                                                      "driver", "compiler"};
  return names.at(static_cast<std::size_t>(change));
}

bool Staleness::has(Change change) const { return std::ranges::count(reasons_, change, &Reason::change) > 0; }

bool Staleness::problem_changed() const {
  return std::ranges::any_of(reasons_, [](const Reason& reason) {
    return reason.change != Change::driver && reason.change != Change::compiler;
  });
}

std::string Staleness::text() const {
  std::string text;
  for (const Reason& reason : reasons_) text += (text.empty() ? "" : "; ") + reason.text;
  return text;
}

Staleness staleness_of(const Context& context, const Definition& problem, const Request& request) {
  Staleness found;
  add_build_changes(found, context, problem, request);
  if (has_other_reference(context, context.reference, problem)) {
    found.add(Change::reference, reference_reason(context.reference));
  }
  return found;
}

Staleness staleness_of(const Configuration& config, const Definition& problem) {
  Staleness found;
  add_parameter_changes(found, config, problem.record().defaults);
  add_value_changes(found, config, problem, {});
  return found;
}

bool is_plainly_stale(const Profile& profile, const Definition& problem, const Request& request) {
  Staleness found;
  add_build_changes(found, profile.context, problem, request);
  add_parameter_changes(found, profile.best.config, problem.record().defaults);
  return found.any();
}

bool is_outside_problem(const Context& context, const Configuration& config, const Definition& problem) {
  if (!context.is_measured()) return false;
  if (staleness_of(config, problem).any()) return true;
  if (problem.constraints().empty()) return false;
  const NamedValues* facts = problem.stored_facts(context.device);
  const NamedValues scope = scope_at(context, config, facts == nullptr ? NamedValues() : *facts, problem);
  return broken_constraint(problem.constraints(), scope) != nullptr;
}

// The fastest trial that it knew of was measured again beside it, so only a faster one can unseat it.
bool is_past_its_slowdown(const Profile& profile) {
  if (!profile.max_slowdown || !profile.fastest_then_ms || !profile.fastest_now_ms) return false;
  if (*profile.fastest_now_ms >= *profile.fastest_then_ms) return false;
  return profile.best.outcome.time_ms > *profile.max_slowdown * *profile.fastest_now_ms;
}

Staleness staleness_of(const Profile& profile, const Definition& problem, const Request& request) {
  const Context& context = profile.context;
  const Configuration& config = profile.best.config;
  Staleness found = staleness_of(context, problem, request);

  // A context of format 1 does not name its reference, but the default was measured beside its winner.
  const bool only_baseline_tells = is_verified(context) && context.reference.empty() && profile.baseline;
  if (only_baseline_tells && has_other_reference(context, profile.baseline->config, problem)) {
    found.add(Change::reference, reference_reason(profile.baseline->config));
  }
  add_parameter_changes(found, config, problem.record().defaults);
  add_value_changes(found, config, problem, profile.unlisted_values);
  if (!problem.constraints().empty()) {
    const NamedValues scope = scope_at(context, config, profile.device_facts, problem);
    if (const Expression* broken = broken_constraint(problem.constraints(), scope)) {
      found.add(Change::constraint, "it breaks the constraint " + broken->text());
    }
  }
  if (context.is_measured() && has_other_formula(profile, problem)) {
    found.add(Change::formula, "the formula of its objective, " + profile.objective + ", has changed");
  }
  if (is_past_its_slowdown(profile)) {
    found.add(Change::faster_known, "a faster configuration is now known, which puts it past its --max-slowdown");
  }
  return found;
}

}  // namespace warpfit
