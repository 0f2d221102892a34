#include "exports/community.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "formats/recording.hpp"

namespace warpfit {

const ExportedProblem& only_problem(const Export& request, const std::string& format) {
  if (request.problems.size() == 1) return request.problems.front();
  std::vector<std::string> names;
  for (const ExportedProblem& problem : request.problems) names.push_back(problem.name());
  throw InputError(fmt::format("a {} file holds one problem; name one of {}", format, join(names, ", ")));
}

Context only_context(const Export& request, const std::string& format) {
  const ExportedProblem& problem = only_problem(request, format);
  std::vector<Context> contexts = request.store.current_contexts(problem.name());
  std::erase_if(contexts, [&](const Context& context) {
    return std::ranges::find(problem.contexts, context) == problem.contexts.end();
  });
  // Options such as --origin may ask for what the store would not choose by itself.
  if (contexts.empty()) contexts = problem.contexts;
  if (contexts.empty())
    throw JobError(fmt::format("the store has no trials of {} for that choice of device and size", problem.name()));
  if (contexts.size() == 1) return contexts.front();
  std::string choices;
  for (const Context& context : contexts) {
    choices += fmt::format("\n  --device {}{}", shell_quote(context.device.name),
                           context.size.empty() ? "" : " --size " + shell_quote(context.size.text()));
  }
  throw InputError(fmt::format("a {} file holds the trials of one device at one size; choose one:{}", format, choices));
}

Json extents_json(const Size& size) {
  const bool has_extents = size.find(extent_names.front()) != nullptr;
  Json extents = Json::array();
  for (const auto& [name, value] : size) {
    const bool wanted = has_extents ? std::ranges::find(extent_names, name) != extent_names.end() : value.is_int();
    if (wanted && extents.size() < extent_names.size()) extents.push_back(json_of(value));
  }
  return extents;
}

Json original_json(const Value& value, Origin origin) {
  const bool may_be_json =
      origin != Origin::measured && value.is_string() && (value.as_string().starts_with('[') || value == "null");
  if (!may_be_json) return json_of(value);
  const std::optional<Json> parsed = try_parse_json(value.as_string());
  return parsed && parsed->dump() == value.as_string() ? *parsed : json_of(value);
}

Json original_json(const Configuration& config, Origin origin) {
  Json object = Json::object();
  for (const auto& [name, value] : config) object[name] = original_json(value, origin);
  return object;
}

Json own_header(const Context& context) {
  return {{"problem", context.problem},
          {"device", context.device.name},
          {"arch", context.device.arch},
          {"is_cpu", context.device.is_cpu},
          {"size", json_of(context.size)}};
}

}  // namespace warpfit
