#include "analysis/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/effects.hpp"
#include "analysis/portability.hpp"
#include "core/embedded.hpp"
#include "core/text.hpp"
#include "core/verified.hpp"

namespace warpfit {

std::span<const EmbeddedFile> report_page_files();

namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t max_failure_groups = 50;

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// Long lists of numbers are one string each, which keeps the page small and quick to build.
std::string column(const std::vector<Observation>& observations, const auto& field) {
  std::string text;
  for (const Observation& observation : observations) text += field(observation) + " ";
  return std::string(trim(text));
}

Json trials_json(const std::vector<Observation>& trials) {
  Json json = {{"config", column(trials, [](const Observation& o) { return std::to_string(o.config); })},
               {"time", column(trials, [](const Observation& o) {
                  return o.ok() ? fmt::format("{:.6g}", o.time_ms) : std::string(to_string(o.status));
                })}};
  if (std::ranges::any_of(trials, [](const Observation& o) { return o.registers > 0; })) {
    json["registers"] = column(trials, [](const Observation& o) { return std::to_string(o.registers); });
  }
  if (std::ranges::any_of(trials, [](const Observation& o) { return o.occupancy > 0; })) {
    json["occupancy"] = column(trials, [](const Observation& o) { return fmt::format("{:.3g}", o.occupancy); });
  }
  return json;
}

Json effects_json(const Study& study, const Case& one) {
  Json json = Json::array();
  for (const Effect& effect : parameter_effects(study, one)) {
    Json levels = Json::array();
    for (const LevelEffect& level : effect.levels) {
      levels.push_back({{"level", std::uint32_t{level.level}}, {"best", level.best_ms}, {"median", level.median_ms}});
    }
    json.push_back(
        {{"factor", effect.factor}, {"importance", or_null(effect.importance)}, {"levels", std::move(levels)}});
  }
  return json;
}

Json failures_json(const Case& one) {
  Json json = Json::array();
  for (const FailureCause& group : std::span(one.failures).first(std::min(one.failures.size(), max_failure_groups))) {
    json.push_back({{"status", to_string(group.status)},
                    {"cause", group.cause},
                    {"example", group.example},
                    {"count", group.count}});
  }
  return json;
}

Json metrics_json(const Case& one) {
  Json json = Json::array();
  for (const auto& [name, metric] : one.metrics) {
    std::string values;
    for (const double value : metric.values) values += std::isfinite(value) ? fmt::format("{:.6g} ", value) : "- ";
    json.push_back({{"name", name},
                    {"values", trim(values)},
                    {"maximised", or_null(metric.maximised)},
                    {"winner", or_null(metric.winner)}});
  }
  return json;
}

// Only figures from the confirmation are claimed as a speed-up: the search's own best time is biased low.
Json confirmation_json(const std::optional<Profile>& profile) {
  if (!profile || !profile->baseline || !profile->baseline->outcome.ok()) return nullptr;
  Json json = {{"time", profile->best.outcome.time_ms},
               {"defaultTime", profile->baseline->outcome.time_ms},
               {"significant", profile->significant}};
  if (const auto& interval = profile->speedup_interval) json["interval"] = {interval->low, interval->high};
  return json;
}

Json case_json(const Study& study, const Case& one, const std::string& label) {
  const Context& context = one.context;
  return {{"label", label},
          {"device", context.device.name},
          {"isCpu", context.device.is_cpu},
          {"size", context.size.text(", ")},
          {"origin", to_string(context.origin)},
          {"timing", context.timing},
          {"compiler", context.compiler},
          {"stale", one.stale},
          {"remark", context.is_online() ? unverified_remark : ""},
          {"metrics", metrics_json(one)},
          {"winner", or_null(one.winner)},
          {"winnerTime", one.profile && study.find(one.profile->best.config) == one.winner
                             ? Json(one.profile->best.outcome.time_ms)
                             : Json()},
          {"default", or_null(one.default_config)},
          {"confirmation", confirmation_json(one.profile)},
          {"effects", effects_json(study, one)},
          {"failures", failures_json(one)},
          {"trials", trials_json(one.observations)}};
}

Json factors_json(const Study& study) {
  Json json = Json::array();
  for (std::size_t index = 0; index < study.factors.size(); ++index) {
    std::vector<std::string> values;
    for (const Value& value : study.factors[index].values) values.push_back(value.text());
    std::string levels;
    for (const Levels& config : study.configs)
      levels += config[index] == no_level ? "-1 " : std::to_string(config[index]) + " ";
    json.push_back({{"name", study.factors[index].name}, {"values", values}, {"levels", trim(levels)}});
  }
  return json;
}

// With no '<' in it, no name can end the script element that holds the data.
std::string script_text(const Json& json) {
  return join(split(json.dump(-1, ' ', false, Json::error_handler_t::replace), '<'), "\\u003c");
}

}  // namespace

void Report::add(const Study& study) {
  Json json = {{"name", study.cases.at(0).context.problem}, {"factors", factors_json(study)}, {"portable", nullptr}};
  const std::vector<std::string> labels = study.labels();
  for (std::size_t index = 0; index < study.cases.size(); ++index)
    json["cases"].push_back(case_json(study, study.cases[index], labels[index]));
  if (const std::optional<PortableChoice> portable = study.cases.size() > 1 ? portable_choice(study) : std::nullopt) {
    json["portable"] = {{"config", or_null(study.find(portable->config))},
                        {"score", portable->score},
                        {"worstSlowdown", portable->worst_slowdown},
                        {"measured", portable->measured}};
  }
  problems_.push_back(script_text(json));
}

void Report::add_program(const nlohmann::ordered_json& summary) { programs_.push_back(script_text(summary)); }

std::string Report::html() const {
  const std::span<const EmbeddedFile> files = report_page_files();
  std::string page(std::ranges::find(files, "index.html", &EmbeddedFile::name)->text);
  const auto fill = [&](std::string_view name, std::string_view text) {
    const std::string marker = fmt::format("/*{}*/", name);
    if (const std::size_t at = page.find(marker); at != std::string::npos) page.replace(at, marker.size(), text);
  };
  for (const EmbeddedFile& file : files) fill(file.name, file.text);
  // The later place is filled first, so that no marker is looked for in the user's own text.
  fill("programs", "[" + join(programs_, ",\n") + "]");
  fill("data", "[" + join(problems_, ",\n") + "]");
  return page;
}

}  // namespace warpfit
