// `portability` for programs: JSON and CSV.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "cli/output.hpp"
#include "cli/portability_output.hpp"

namespace warpfit {
namespace {

template <typename T>
Json figure_if_known(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

std::string status_in(const Case& one, ConfigId config) {
  const Observation* observation = one.find(config);
  return observation == nullptr ? "untried" : std::string(to_string(observation->status));
}

Json case_json(const Case& one) {
  return {{"problem", one.context.problem}, {"device", one.context.device.name}, {"size", json_of(one.context.size)}};
}

Json config_json(const Study& study, std::optional<ConfigId> config) {
  return config ? json_of(study.configuration(*config)) : Json();
}

// A failure has the fraction 0, as in Pennycook's score; an untried configuration has none.
Json efficiency_json(const Case& one, ConfigId config) {
  Json json = case_json(one);
  json["fraction"] = one.find(config) == nullptr ? Json() : Json(one.efficiency(config).value_or(0));
  json["status"] = status_in(one, config);
  return json;
}

Json efficiencies_json(const Study& study, ConfigId config) {
  Json list = Json::array();
  for (const Case& one : study.cases) list.push_back(efficiency_json(one, config));
  return list;
}

Json portable_json(const PortabilityResult& result) {
  if (!result.portable) return nullptr;
  const PortableChoice& choice = *result.portable;
  return {{"config", json_of(choice.config)},
          {"score", choice.score},
          {"worst_slowdown", choice.worst_slowdown},
          {"stale", std::ranges::any_of(result.study.cases, &Case::stale)},
          {"complete", choice.measured == result.study.cases.size()},
          {"efficiency", efficiencies_json(result.study, result.study.find(choice.config).value())}};
}

Json cover_json(const PortabilityResult& result) {
  Json members = Json::array();
  for (const Cover::Member& member : result.cover.members) {
    Json served = Json::array();
    for (const std::size_t index : member.cases)
      served.push_back(efficiency_json(result.study.cases[index], member.config));
    members.push_back({{"config", config_json(result.study, member.config)}, {"efficiency", std::move(served)}});
  }
  return {{"max_loss", result.max_loss},
          {"proven_smallest", result.cover.proven_smallest},
          {"configs", std::move(members)}};
}

Json advice_json(const Factor& factor, const Advice& advice) {
  Json comparisons = Json::array();
  for (const PairedTest& comparison : advice.comparisons) {
    comparisons.push_back({{"value", json_of(factor.values[comparison.level])},
                           {"pairs", comparison.pairs},
                           {"distinct_pairs", comparison.distinct_pairs},
                           {"median_ratio", comparison.median_ratio},
                           {"p", comparison.p},
                           {"speedup_probability", comparison.speedup_probability},
                           {"significant", comparison.significant}});
  }
  return {{"parameter", factor.name},
          {"baseline", json_of(factor.values[factor.baseline])},
          {"value", json_of(factor.values[advice.level])},
          {"comparisons", std::move(comparisons)}};
}

Json specialisation_json(const Study& study, const Specialisation& degree) {
  Json partitions = Json::array();
  for (const Partition& partition : degree.partitions) {
    Json& json =
        partitions.emplace_back(Json{{"label", partition.label}, {"advice", Json::array()}, {"cases", Json::array()}});
    for (const Advice& advice : partition.advice)
      json["advice"].push_back(advice_json(study.factors[advice.factor], advice));
    for (std::size_t i = 0; i < partition.cases.size(); ++i) {
      const Case& one = study.cases[partition.cases[i]];
      const std::optional<ConfigId> config = partition.configs[i];
      json["cases"].push_back(config ? efficiency_json(one, *config) : case_json(one));
      json["cases"].back()["config"] = config_json(study, config);
    }
  }
  return {{"by", degree.by},
          {"measured", degree.measured},
          {"slowdown", figure_if_known(degree.slowdown)},
          {"oracle_slowdown", figure_if_known(degree.oracle_slowdown)},
          {"speedup", figure_if_known(degree.speedup)},
          {"partitions", std::move(partitions)}};
}

}  // namespace

void print_portability_json(const PortabilityResult& result) {
  const Study& study = result.study;
  Json json = {{"portable", portable_json(result)}, {"winners", Json::array()}, {"cover", cover_json(result)},
               {"specialisation", Json::array()},   {"missing", Json::array()}, {"has_matrix", result.with_matrix}};
  const auto untried =
      result.with_matrix ? untried_winners(study) : std::vector<std::vector<ConfigId>>(study.cases.size());
  for (std::size_t index = 0; index < study.cases.size(); ++index) {
    const Case& one = study.cases[index];
    Json& winner = json["winners"].emplace_back(case_json(one));
    winner["origin"] = to_string(one.context.origin);
    winner["trials"] = one.observations.size();
    winner["config"] = config_json(study, one.winner);
    winner["time_ms"] = one.winner ? Json(one.find(*one.winner)->time_ms) : Json();
    winner["stale"] = one.stale;
    winner["untried_winners"] = result.untried_counts[index];
    winner["efficiency"] = Json::array();
    if (one.winner) {
      winner["efficiency"] =
          result.with_matrix ? efficiencies_json(study, *one.winner) : Json::array({efficiency_json(one, *one.winner)});
    }
    for (const ConfigId config : untried[index]) {
      json["missing"].emplace_back(case_json(one))["config"] = config_json(study, config);
    }
  }
  for (const Specialisation& degree : result.specialisations)
    json["specialisation"].push_back(specialisation_json(study, degree));
  print_json(json);
}

void print_portability_csv(const PortabilityResult& result) {
  const Study& study = result.study;
  Table table{.header = {"winner_of", "config", "problem", "device", "size", "status", "fraction"}};
  const auto add_rows = [&](const std::string& name, ConfigId config, std::span<const Case> cases) {
    for (const Case& one : cases) {
      const std::optional<double> efficiency = one.efficiency(config);
      table.rows.push_back({name, study.configuration(config).text(), one.context.problem, one.context.device.name,
                            one.context.size.text(), status_in(one, config),
                            efficiency ? short_number(*efficiency) : ""});
    }
  };
  if (result.portable) add_rows("portable", study.find(result.portable->config).value(), study.cases);
  const std::vector<std::string> labels = study.labels();
  for (std::size_t index = 0; index < labels.size(); ++index) {
    const std::span cases(study.cases);
    if (const std::optional<ConfigId> winner = cases[index].winner)
      add_rows(labels[index], *winner, result.with_matrix ? cases : cases.subspan(index, 1));
  }
  print_table(table, "csv");
}

}  // namespace warpfit
