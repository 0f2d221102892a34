#include "analysis/portability.hpp"

#include <set>

namespace warpfit {
namespace {

std::map<std::string, std::set<ConfigId>> winners_by_problem(const Study& study) {
  std::map<std::string, std::set<ConfigId>> winners;
  for (const Case& one : study.cases) {
    if (one.winner) winners[one.context.problem].insert(*one.winner);
  }
  return winners;
}

}  // namespace

std::optional<PortableChoice> portable_choice(const Study& study) {
  PortableRanking ranking(study.cases.size());
  for (std::size_t index = 0; index < study.cases.size(); ++index) {
    for (const Observation& observation : study.cases[index].observations) {
      if (observation.ok()) {
        ranking.add(index, observation.config, observation.time_ms);
      } else {
        ranking.exclude(observation.config);
      }
    }
  }
  std::vector<PortableChoice> best =
      ranking.best(1, [&](PortableRanking::Id id) { return study.configuration(static_cast<ConfigId>(id)); });
  return best.empty() ? std::nullopt : std::optional(std::move(best.front()));
}

std::vector<std::vector<ConfigId>> untried_winners(const Study& study) {
  auto winners = winners_by_problem(study);
  std::vector<std::vector<ConfigId>> untried;
  for (const Case& one : study.cases) {
    untried.emplace_back();
    for (const ConfigId winner : winners[one.context.problem]) {
      if (one.find(winner) == nullptr) untried.back().push_back(winner);
    }
  }
  return untried;
}

std::vector<std::size_t> count_untried_winners(const Study& study) {
  auto winners = winners_by_problem(study);
  std::vector<std::size_t> counts;
  for (const Case& one : study.cases) {
    const std::set<ConfigId>& all = winners[one.context.problem];
    counts.push_back(all.size());
    for (const Observation& observation : one.observations) counts.back() -= all.count(observation.config);
  }
  return counts;
}

}  // namespace warpfit
