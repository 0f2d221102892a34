#include "core/delivery.hpp"

#include <algorithm>

namespace warpfit {

Configuration with_no_argument_fixed(const ProblemRecord& record, Configuration config) {
  for (const std::string& name : record.substituted_parameters) {
    if (config.find(name) != nullptr) config.set(name, record.defaults.at(name));
  }
  return config;
}

Configuration without_fixed_arguments(const ProblemRecord& record, const Configuration& config) {
  Configuration rest;
  for (const auto& [name, value] : config) {
    if (std::ranges::count(record.substituted_parameters, name) == 0) rest.set(name, value);
  }
  return rest;
}

Configuration values_needing_patch(const ProblemRecord& record, const Configuration& config) {
  Configuration changed;
  for (const std::string& name : record.patched_parameters) {
    // Such a parameter's default is what the source says.
    const Value* value = config.find(name);
    if (value != nullptr && !(*value == record.defaults.at(name))) changed.set(name, *value);
  }
  return changed;
}

std::optional<std::string> why_undeliverable(const ProblemRecord& record) {
  if (record.unconfirmed_launch.empty()) return std::nullopt;
  return "the launch of " + record.name + " is a guess that could not be confirmed: " + record.unconfirmed_launch;
}

}  // namespace warpfit
