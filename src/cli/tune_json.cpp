#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/output.hpp"
#include "cli/tune_report.hpp"

namespace warpfit {
namespace {

Json json_of(const Interval& interval) { return Json::array({interval.low, interval.high}); }

Json json_of(const Trial& trial) {
  const Outcome& outcome = trial.outcome;
  Json json = {{"config", warpfit::json_of(trial.config)},
               {"time_ms", outcome.time_ms},
               {"metrics", warpfit::json_of(outcome.metrics)},
               {"throttled", outcome.throttled}};
  if (!outcome.samples_ms.empty()) json["interval_ms"] = json_of(median_interval(outcome.samples_ms));
  return json;
}

void add_verdict(Json& json, const Verdict& verdict) {
  const Profile& profile = verdict.chosen;
  json["objective"] = profile.objective;
  json["best"] = json_of(profile.best);
  json["significant"] = profile.significant;
  if (profile.baseline) {
    json["default"] = json_of(*profile.baseline);
    json["speedup"] = profile.baseline->outcome.time_ms / profile.best.outcome.time_ms;
  }
  if (profile.speedup_interval) json["speedup_interval"] = json_of(*profile.speedup_interval);
  if (verdict.kept) json["kept"] = json_of(verdict.kept->best);
  if (verdict.copy_gb_per_s) json["copy_gb_per_s"] = *verdict.copy_gb_per_s;
  for (const auto& [name, trial] : verdict.rivals) {
    if (trial.outcome.ok()) json["rivals"].push_back({{"name", name}, {"time_ms", trial.outcome.time_ms}});
  }
  for (const auto& [label, trial] : verdict.baselines) {
    json["comparisons"].push_back(
        {{"label", label}, {"config", warpfit::json_of(trial.config)}, {"time_ms", trial.outcome.time_ms}});
  }
}

Json all_but_trials(const TuneReport& report) {
  const TuningResult& result = report.result;
  const Context& context = result.context;
  Json json = {{"problem", context.problem},
               {"device", context.device.name},
               {"size", warpfit::json_of(context.size)},
               {"best", nullptr},
               {"default", nullptr},
               {"speedup", nullptr},
               {"significant", false},
               {"timing", context.timing},
               {"compiler", context.compiler},
               {"origin", to_string(context.origin)},
               {"stopped", result.why_it_stopped},
               {"seconds", result.seconds},
               {"rivals", Json::array()},
               {"comparisons", Json::array()},
               {"failures", Json::array()}};
  if (result.verdict) add_verdict(json, *result.verdict);
  for (const auto& [example, count] : result.failures) {
    json["failures"].push_back({{"status", to_string(example.outcome.status)},
                                {"count", count},
                                {"message", example.outcome.message},
                                {"config", warpfit::json_of(example.config)},
                                {"command", report.repeat ? Json(report.repeat(example.config)) : Json()}});
  }
  return json;
}

Json json_of(const LoggedTrial& trial, const Space& space) {
  return {{"config", warpfit::json_of(space.configuration(trial.point))},
          {"status", to_string(trial.status)},
          {"time_ms", trial.status == Status::ok ? Json(trial.time_ms) : Json()},
          {"reused", trial.reused},
          {"cut_short", trial.cut_short},
          {"throttled", trial.throttled}};
}

}  // namespace

// Trials go out one by one: as a tree, a hundred thousand would take more memory than the whole run.
void print_tune_json(const std::vector<TuneReport>& reports) {
  fmt::print("[");
  for (const TuneReport& report : reports) {
    fmt::print("{}\n  {{", &report == reports.data() ? "" : ",");
    const Json head = all_but_trials(report);
    for (const auto& entry : head.items()) fmt::print("\n    \"{}\": {},", entry.key(), json_text(entry.value(), -1));
    fmt::print("\n    \"trials\": [");
    for (const LoggedTrial& trial : report.result.trials) {
      fmt::print("{}\n      {}", &trial == report.result.trials.data() ? "" : ",",
                 json_text(json_of(trial, report.result.space), -1));
    }
    fmt::print("\n    ]\n  }}");
  }
  fmt::print("\n]\n");
}

}  // namespace warpfit
