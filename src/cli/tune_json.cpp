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
  for (const auto& [name, values] : outcome.metric_samples)
    json["metric_intervals"][name] = json_of(median_interval(values));
  return json;
}

void add_decision(Json& json, const Decision& decision) {
  const Profile& profile = decision.chosen;
  json["objective"] = profile.objective;
  json["best"] = json_of(profile.best);
  json["significant"] = profile.significant;
  if (profile.baseline) {
    json["default"] = json_of(*profile.baseline);
    json["speedup"] = profile.baseline->outcome.time_ms / profile.best.outcome.time_ms;
  }
  if (profile.speedup_interval) json["speedup_interval"] = json_of(*profile.speedup_interval);
  if (decision.kept) json["kept"] = json_of(decision.kept->best);
  if (const auto& slowdown = decision.slowdown) {
    json["fastest"] = json_of(slowdown->fastest);
    json["slowdown"] = slowdown->ratio;
    if (slowdown->interval) json["slowdown_interval"] = json_of(*slowdown->interval);
  }
}

void add_side_measurements(Json& json, const SideMeasurements& side) {
  if (side.copy_gb_per_s) json["copy_gb_per_s"] = *side.copy_gb_per_s;
  for (const auto& [name, trial] : side.rivals) {
    const Outcome& outcome = trial.outcome;
    if (outcome.ok()) {
      json["rivals"].push_back({{"name", name}, {"time_ms", outcome.time_ms}, {"winner_ms", side.winner_ms}});
      continue;
    }
    // A library that is missing, or that refuses this problem, arrives as a refusal by the device.
    const std::string_view status = outcome.status == Status::too_large ? "unavailable" : to_string(outcome.status);
    json["rival_failures"].push_back({{"name", name}, {"status", status}, {"message", outcome.message}});
  }
  for (const auto& [label, trial] : side.baselines) {
    json["comparisons"].push_back({{"label", label},
                                   {"config", warpfit::json_of(trial.config)},
                                   {"time_ms", trial.outcome.time_ms},
                                   {"winner_ms", side.winner_ms}});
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
               {"warnings", result.warnings},
               {"guesses", report.guesses},
               {"unconfirmed_launch", report.unconfirmed_launch.empty() ? Json() : Json(report.unconfirmed_launch)},
               {"rivals", Json::array()},
               {"rival_failures", Json::array()},
               {"comparisons", Json::array()},
               {"failures", Json::array()}};
  if (result.decision) add_decision(json, *result.decision);
  add_side_measurements(json, result.side);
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

void print_compile_reports(const std::vector<CompileReport>& reports, const std::string& format) {
  Json list = Json::array();
  Table table{.header = {"problem", "arch", "size", "built", "failed"}};
  for (const auto& [problem, arch, size, count] : reports) {
    list.push_back({{"problem", problem},
                    {"arch", arch},
                    {"size", warpfit::json_of(size)},
                    {"built", count.built},
                    {"failed", count.failed}});
    table.rows.push_back({problem, arch, size.text(), std::to_string(count.built), std::to_string(count.failed)});
  }
  if (format == "json") {
    print_json(list);
  } else {
    print_table(table, format);
  }
}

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
