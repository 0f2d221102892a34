// Kernel Launcher's wisdom: a header line, then one line for each device and size.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "exports/community.hpp"
#include "exports/names.hpp"

namespace warpfit {
namespace {

// Those that a lookup would give. Kernel Launcher falls back on any device at all, so it must not see a CPU's among
// GPUs'.
std::vector<const Profile*> preferred_profiles(const ExportedProblem& problem) {
  std::vector<const Profile*> profiles;
  for (const Profile& stored : problem.profiles) {
    Request request = problem.request;
    request.device = stored.context.device;
    request.size = stored.context.size;
    const Answer answer = problem.lookup->find(request);
    if (answer.match == MatchKind::exact && std::ranges::find(profiles, answer.profile) == profiles.end())
      profiles.push_back(answer.profile);
  }
  const auto is_cpu = [](const Profile* profile) { return profile->context.device.is_cpu; };
  if (!std::ranges::all_of(profiles, is_cpu)) std::erase_if(profiles, is_cpu);
  return profiles;
}

}  // namespace

std::string write_wisdom(const Export& request) {
  const ExportedProblem& problem = only_problem(request, "wisdom");
  const std::vector<const Profile*> profiles = preferred_profiles(problem);
  if (profiles.empty())
    throw JobError(fmt::format("the store has no profile of {} for that choice of device and size", problem.name()));
  const Configuration defaults = in_declared_order(problem, {});
  std::string text = json_text({{"version", "1.0"},
                                {"objective", "time"},
                                {"tunable_parameters", defaults.names()},
                                {"key", problem.name()}},
                               -1) +
                     "\n";
  const Size words = words_of(profiles.front()->context.size);
  for (const Profile* profile : profiles) {
    const Context& context = profile->context;
    if (words_of(context.size) != words) {
      throw InputError(
          fmt::format("wisdom has only numbers for a size, so it cannot tell {} from {}; choose with --size",
                      words.text(), words_of(context.size).text()));
    }
    Json values = Json::array();
    const Configuration config = defaults.with(profile->best.config);
    for (const auto& [name, value] : defaults) values.push_back(original_json(config.at(name), context.origin));
    Json environment = {{"device_name", context.device.name}, {"date", profile->created}};
    if (const std::string& arch = context.device.arch; arch.starts_with("sm_")) {
      environment["compute_capability"] =
          json_of(Value::parse(arch.substr(3, arch.find_first_not_of("0123456789", 3) - 3)));
    }
    text += json_text({{"config", std::move(values)},
                       {"problem_size", extents_json(context.size)},
                       {"time", profile->best.outcome.time_ms},
                       {"environment", std::move(environment)},
                       {"warpfit", own_header(context)}},
                      -1) +
            "\n";
  }
  return text;
}

}  // namespace warpfit
