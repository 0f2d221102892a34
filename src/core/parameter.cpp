#include "core/parameter.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace warpfit {
namespace {

// The listed value that `text` spells, so that it keeps the problem's own type; else a new one of the same kind.
Value value_for(const Parameter& parameter, std::string_view text) {
  Value typed = Value::parse(text);
  for (const Value& listed : parameter.values) {
    if (listed.is_string() ? listed.as_string() == trim(text) : listed == typed) return listed;
  }
  const auto takes = [&](bool (Value::*is_kind)() const) { return std::ranges::any_of(parameter.values, is_kind); };
  if (typed.is_int() && takes(&Value::is_int)) return typed;
  if (typed.is_number() && !typed.is_bool() && takes(&Value::is_float)) return typed.as_double();
  if (typed.is_bool() && takes(&Value::is_bool)) return typed;

  std::vector<std::string> known;
  known.reserve(parameter.values.size());
  for (const Value& listed : parameter.values) known.push_back(listed.text());
  throw InputError("--set " + parameter.name + ": " + unknown_name("value", trim(text), known));
}

// A listed word may itself hold commas, as "pair<int, int>" does.
std::vector<Value> values_for(const Parameter& parameter, const std::string& text) {
  if (std::ranges::find(parameter.values, Value(text)) != parameter.values.end()) return {text};
  std::vector<Value> values;
  for (const std::string& item : split(text, ',')) {
    if (item.find('=') != std::string::npos) {
      throw InputError("--set takes one parameter; give '" + item + "' a --set of its own");
    }
    values.push_back(value_for(parameter, item));
  }
  return values;
}

}  // namespace

std::optional<std::string> edit_fault(const Parameter& parameter) {
  const bool fixes_arguments = !parameter.fixes.empty();
  const std::array<bool, 3> kinds = {parameter.overrides, parameter.launch_bounds, fixes_arguments};
  if (std::ranges::count(kinds, true) > 1) return "may have only one of overrides, launch_bounds and fixes";

  const auto is_count = [](const Value& value) { return value.is_int() && value.as_int() >= 0; };
  if (parameter.launch_bounds && !std::ranges::all_of(parameter.values, is_count)) {
    return "sets launch bounds, so its values must be numbers of blocks, or 0 to leave the kernel as it is";
  }
  const auto is_switch = [](const Value& value) { return value == Value(0) || value == Value(1); };
  if (fixes_arguments && !std::ranges::all_of(parameter.values, is_switch)) {
    return "fixes arguments, so its values must be 0 and 1";
  }
  if (fixes_arguments && parameter.default_value.truthy()) {
    return "fixes arguments, so its default must be 0, which is right for any arguments";
  }
  return std::nullopt;
}

Configuration SpaceSpec::defaults() const {
  Configuration config;
  for (const Parameter& parameter : parameters) config.set(parameter.name, parameter.default_value);
  return config;
}

std::vector<std::string> SpaceSpec::names() const { return defaults().names(); }

SpaceSpec narrowed(SpaceSpec spec, const std::vector<std::string>& settings) {
  std::vector<std::vector<Value>> chosen(spec.parameters.size());
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) throw InputError("--set takes NAME=VALUE[,VALUE...], not '" + setting + "'");
    const std::string_view name = trim(std::string_view(setting).substr(0, equals));
    const auto parameter = std::ranges::find(spec.parameters, name, &Parameter::name);
    if (parameter == spec.parameters.end()) throw InputError("--set: " + unknown_name("parameter", name, spec.names()));
    std::vector<Value>& values = chosen[static_cast<std::size_t>(parameter - spec.parameters.begin())];
    for (Value& value : values_for(*parameter, setting.substr(equals + 1))) {
      if (std::ranges::find(values, value) == values.end()) values.push_back(std::move(value));
    }
  }
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (!chosen[i].empty()) spec.parameters[i].values = std::move(chosen[i]);
  }
  return spec;
}

}  // namespace warpfit
