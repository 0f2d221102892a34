// For scripts: a list shaped like that of `query --format json`.
#include "formats/json.hpp"

#include <nlohmann/json.hpp>

#include "core/delivery.hpp"
#include "core/verified.hpp"
#include "exports/names.hpp"
#include "exports/writers.hpp"

namespace warpfit {
namespace {

// The device and the size are those of the profile that answered, to which the time belongs.
Json entry(const ExportedProblem& problem, const DeviceIdentity& asked, const Answer& answer) {
  const Context* tuned = answer.profile == nullptr ? nullptr : &answer.profile->context;
  const DeviceIdentity& device = tuned == nullptr ? asked : tuned->device;
  Json json = {{"problem", problem.name()},
               {"device", device.name},
               {"arch", device.arch},
               {"size", json_of(tuned == nullptr ? answer.size : tuned->size)},
               {"asked", {{"device", asked.name}, {"size", json_of(answer.size)}}},
               {"config", Json::object()},
               {"time_ms", nullptr}};
  Scope names({.allows_anything = true});
  for (const auto& [parameter, value] : in_declared_order(problem, answer.config)) {
    json["config"][names.add(exported_name(problem, parameter))] = json_of(value);
  }
  json["match"] = to_string(answer.match);
  json["stale"] = answer.is_stale();
  if (answer.is_stale()) json["why_stale"] = answer.staleness.text();
  if (const Refusal* stale = answer.stale_candidate()) json["passed_over"] = stale->text();
  for (const auto& [parameter, value] : values_needing_patch(problem.lookup->record(), answer.config)) {
    json["needs_patch"].push_back(exported_name(problem, parameter));
  }
  if (const Profile* profile = answer.profile) {
    const Context& context = profile->context;
    if (answer.was_run) json["time_ms"] = profile->best.outcome.time_ms;
    json.update({{"objective", profile->objective},
                 {"compiler", context.compiler},
                 {"timing", context.timing},
                 {"origin", to_string(context.origin)},
                 {"verified", is_verified(context)},
                 {"metrics", json_of(answer.was_run ? profile->best.outcome.metrics : NamedValues())},
                 {"driver", context.driver},
                 {"fingerprint", context.fingerprint},
                 {"created", profile->created},
                 {"answers_at_other_sizes", !answer.size_limit}});
  } else if (const Fallback* fallback = answer.fallback) {
    json["portable"] = {{"score", fallback->score},
                        {"worst_slowdown", fallback->worst_slowdown},
                        {"measured", fallback->measured},
                        {"cases", fallback->cases}};
  }
  return json;
}

}  // namespace

std::string write_json(const Export& what) {
  Json list = Json::array();
  for (const ExportedProblem& problem : what.problems) {
    if (problem.sizes_given || problem.profiles.empty()) {
      for (const Selection& selection : problem.selections) {
        list.push_back(entry(problem, selection.device, usable(problem, selection).answer));
      }
      continue;
    }
    for (const Profile& profile : problem.profiles) {
      list.push_back(entry(problem, profile.context.device, problem.lookup->describe(profile)));
    }
  }
  return list.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace warpfit
