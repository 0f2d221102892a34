#include "db/rank.hpp"

#include <algorithm>
#include <cmath>

namespace warpfit {

MatchKind Rank::match() const {
  if (other_device) return MatchKind::same_architecture;
  return other_size ? MatchKind::nearest_size : MatchKind::exact;
}

int unusualness(const Context& context) {
  constexpr int other_compiler = 1;
  constexpr int other_timing = 2;
  constexpr int unverified = 4;
  if (context.timing == online_timing) return unverified;
  const bool usual_timing = context.timing == (context.device.is_cpu ? "warm" : "cold");
  const bool usual_compiler = is_usual_compiler(context.compiler, context.device.is_cpu);
  return (usual_timing ? 0 : other_timing) + (usual_compiler ? 0 : other_compiler);
}

int origin_rank(Origin origin) { return origin == Origin::measured ? 0 : origin == Origin::imported ? 1 : 2; }

TrustRank trust_rank(const Lookup& lookup, const Profile& profile, const Request& request) {
  return {.other_objective = profile.objective != "time",
          .origin = origin_rank(profile.context.origin),
          .stale = lookup.is_stale(profile.context, profile.best.config, request)};
}

DeviceRank device_rank(const DeviceIdentity& asked, const DeviceIdentity& stored) {
  const double units_gap = std::abs(std::log((stored.units + 1.0) / (asked.units + 1.0)));
  return {.kinship = kinship(asked, stored),
          .other_backend = !asked.backend.empty() && asked.backend != stored.backend,
          .units_gap = asked.units == 0 ? -stored.units : std::llround(units_gap / distance_unit)};
}

double log_step(double a, double b) {
  // Zero and sizes of opposite sign have no ratio, so their difference stands in for it.
  return a * b > 0 ? std::log(a / b) : std::log(1 + (2 * std::abs(a - b)));
}

std::optional<std::int64_t> size_distance(const Size& asked, const Size& stored) {
  const auto is_word = [](const Value& value) { return value.is_string() || value.is_bool(); };
  double sum = 0;
  std::size_t shared = 0;
  for (const auto& [name, value] : asked) {
    const Value* other = stored.find(name);
    if (other == nullptr) continue;
    ++shared;
    if (*other == value) continue;
    if (is_word(value) || is_word(*other)) return std::nullopt;
    const double step = log_step(value.as_double(), other->as_double());
    sum += step * step;
  }
  return std::llround((sum + static_cast<double>(asked.size() + stored.size() - (2 * shared))) / distance_unit);
}

bool is_same_size(const Size& asked, const Size& usual, const Size& stored) {
  std::size_t shared = 0;
  for (const auto& [name, value] : asked) {
    const Value* other = stored.find(name);
    if (other != nullptr) ++shared;
    if (other == nullptr) other = usual.find(name);
    if (other == nullptr || !(*other == value)) return false;
  }
  return shared == stored.size();
}

std::vector<Configuration> forms_of(const Answer& answer, const Configuration& defaults) {
  std::vector<Configuration> forms{answer.config};
  const auto add = [&](const Configuration& form) {
    if (std::ranges::count(forms, form) == 0) forms.push_back(form);
  };
  if (answer.profile != nullptr) add(answer.profile->best.config);
  if (answer.fallback != nullptr) add(answer.fallback->config);
  if (answer.config.size() > defaults.size()) add(with_parameters_of(defaults, answer.config, true));
  return forms;
}

NamedValues device_scope(const NamedValues& stored_facts, const DeviceIdentity& asked) {
  NamedValues scope = stored_facts;
  if (asked.units > 0) scope.set("device.units", asked.units);
  if (!asked.arch.empty()) scope.set("device.arch", asked.arch);
  return scope;
}

std::vector<NamedValues> stored_device_facts(const Lookup& lookup, bool is_cpu) {
  std::vector<NamedValues> distinct;
  const DeviceIdentity* last_device = nullptr;
  for (const Profile& profile : lookup.profiles()) {
    const DeviceIdentity& device = profile.context.device;
    if (device.is_cpu != is_cpu || profile.device_facts.empty() || (last_device != nullptr && *last_device == device)) {
      continue;
    }
    last_device = &device;
    if (std::ranges::count(distinct, profile.device_facts) == 0) distinct.push_back(profile.device_facts);
  }
  if (distinct.empty()) distinct.emplace_back();
  return distinct;
}

}  // namespace warpfit
