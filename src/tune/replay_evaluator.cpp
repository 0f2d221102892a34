#include "tune/replay_evaluator.hpp"

namespace warpfit {

ReplayEvaluator::ReplayEvaluator(const std::vector<Trial>& trials, std::size_t batch) : batch_(batch) {
  for (const Trial& trial : trials) outcomes_.emplace(trial.config.key(), &trial.outcome);
}

std::optional<Trial> ReplayEvaluator::next(const Hints& /*hints*/) {
  Trial trial{pending_.front(), *outcomes_.at(pending_.front().key())};
  pending_.pop_front();
  answering_ = !pending_.empty();
  return trial;
}

void ReplayEvaluator::abandon() {
  pending_.clear();
  answering_ = false;
}

Comparison ReplayEvaluator::compare(const std::vector<Configuration>& configs, const ComparisonRules& /*rules*/,
                                    const Hints& /*hints*/, const StopToken& /*stop*/) {
  Comparison comparison;
  for (const Configuration& config : configs) {
    const auto recorded = outcomes_.find(config.key());
    comparison.variants.push_back({.outcome = recorded != outcomes_.end()
                                                  ? *recorded->second
                                                  : Outcome::failure(Status::crash, "not in the recording")});
  }
  return comparison;
}

}  // namespace warpfit
