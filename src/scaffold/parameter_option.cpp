#include "scaffold/parameter_option.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace warpfit {

std::vector<Parameter> parse_parameter_options(const std::vector<std::string>& options) {
  std::vector<Parameter> parameters;
  for (const std::string& option : options) {
    const std::size_t equals = option.find('=');
    Parameter parameter{.name = std::string(trim(option.substr(0, equals)))};
    if (equals == std::string::npos || !is_identifier(parameter.name)) {
      throw InputError(fmt::format("--parameter takes a name and its values, as in BLOCK=64,128, not '{}'", option));
    }
    if (std::ranges::count(parameters, parameter.name, &Parameter::name) > 0) {
      throw InputError(fmt::format("--parameter {} is given twice; list all its values in one", parameter.name));
    }
    for (const std::string& word : split(option.substr(equals + 1), ',')) {
      if (trim(word).empty()) throw InputError(fmt::format("--parameter {} has an empty value", parameter.name));
      const Value value = Value::parse(trim(word));
      if (std::ranges::count(parameter.values, value) == 0) parameter.values.push_back(value);
    }
    if (parameter.values.empty()) throw InputError(fmt::format("--parameter {} has no values", parameter.name));
    parameter.default_value = parameter.values.front();
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

}  // namespace warpfit
