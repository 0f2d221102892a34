#include "analysis/cover.hpp"

#include <algorithm>

namespace warpfit {
namespace {

struct CoverCandidate {
  ConfigId config = 0;
  std::vector<std::size_t> cases;
  double total_efficiency = 0;
};

// Of the configurations that serve the same cases, only the most efficient matters. The widest come first.
std::vector<CoverCandidate> candidates_within(const Study& study, double max_loss) {
  std::map<ConfigId, CoverCandidate> by_config;
  for (std::size_t index = 0; index < study.cases.size(); ++index) {
    const Case& one = study.cases[index];
    for (const Observation& observation : one.observations) {
      if (!observation.ok() || observation.time_ms > one.best_ms * (1 + max_loss)) continue;
      CoverCandidate& candidate =
          by_config.try_emplace(observation.config, CoverCandidate{observation.config}).first->second;
      candidate.cases.push_back(index);
      candidate.total_efficiency += one.best_ms / observation.time_ms;
    }
  }
  std::map<std::vector<std::size_t>, CoverCandidate> by_cases;
  for (const auto& [config, candidate] : by_config) {
    CoverCandidate& kept = by_cases[candidate.cases];
    if (candidate.total_efficiency > kept.total_efficiency) kept = candidate;
  }
  std::vector<CoverCandidate> candidates;
  for (auto& [cases, candidate] : by_cases) candidates.push_back(std::move(candidate));
  std::ranges::stable_sort(candidates, std::greater{},
                           [](const CoverCandidate& c) { return std::pair(c.cases.size(), c.total_efficiency); });
  return candidates;
}

// Branch and bound. The first descent is the greedy cover, so a search that runs out of steps still has a good one.
class CoverSearch {
 public:
  CoverSearch(const std::vector<CoverCandidate>& candidates, std::size_t cases) : servers_(cases), served_(cases) {
    for (const CoverCandidate& candidate : candidates) {
      for (const std::size_t index : candidate.cases) servers_[index].push_back(&candidate);
      widest_ = std::max(widest_, candidate.cases.size());
    }
    descend();
  }

  const std::vector<ConfigId>& best() const { return best_; }
  bool finished() const { return steps_ <= max_steps; }

 private:
  static constexpr std::size_t max_steps = 50'000'000;

  void descend() {
    std::size_t unserved = 0;
    const std::vector<const CoverCandidate*>* hardest = nullptr;
    for (std::size_t index = 0; index < served_.size(); ++index) {
      if (served_[index] > 0 || servers_[index].empty()) continue;
      ++unserved;
      if (hardest == nullptr || servers_[index].size() < hardest->size()) hardest = &servers_[index];
    }
    steps_ += served_.size();
    if (hardest == nullptr) {
      best_ = chosen_;
      return;
    }
    const std::size_t at_least = chosen_.size() + (unserved + widest_ - 1) / widest_;
    const auto may_improve = [&] { return best_.empty() || (at_least < best_.size() && finished()); };
    if (!may_improve()) return;
    for (const auto& [gain, candidate] : by_gain(*hardest)) {
      chosen_.push_back(candidate->config);
      for (const std::size_t index : candidate->cases) ++served_[index];
      descend();
      for (const std::size_t index : candidate->cases) --served_[index];
      chosen_.pop_back();
      if (!may_improve()) return;
    }
  }

  std::vector<std::pair<std::ptrdiff_t, const CoverCandidate*>> by_gain(
      const std::vector<const CoverCandidate*>& options) {
    std::vector<std::pair<std::ptrdiff_t, const CoverCandidate*>> ranked;
    for (const CoverCandidate* option : options) {
      ranked.emplace_back(std::ranges::count_if(option->cases, [&](std::size_t index) { return served_[index] == 0; }),
                          option);
      steps_ += option->cases.size();
    }
    std::ranges::stable_sort(ranked, std::greater{}, [](const auto& entry) { return entry.first; });
    return ranked;
  }

  std::vector<std::vector<const CoverCandidate*>> servers_;
  std::vector<int> served_;
  std::size_t widest_ = 1;
  std::size_t steps_ = 0;
  std::vector<ConfigId> chosen_;
  std::vector<ConfigId> best_;
};

}  // namespace

Cover smallest_cover(const Study& study, double max_loss) {
  const std::vector<CoverCandidate> candidates = candidates_within(study, max_loss);
  const CoverSearch search(candidates, study.cases.size());
  Cover cover{.proven_smallest = search.finished()};
  for (const ConfigId config : search.best()) cover.members.push_back({config});
  for (std::size_t index = 0; index < study.cases.size(); ++index) {
    const Case& one = study.cases[index];
    if (!one.winner) continue;
    const auto efficiency = [&](const Cover::Member& member) { return one.efficiency(member.config).value_or(0); };
    std::ranges::max_element(cover.members, {}, efficiency)->cases.push_back(index);
  }
  std::erase_if(cover.members, [](const Cover::Member& member) { return member.cases.empty(); });
  std::ranges::sort(cover.members, {}, &Cover::Member::cases);
  return cover;
}

}  // namespace warpfit
