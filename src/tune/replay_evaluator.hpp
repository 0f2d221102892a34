// Outcomes from a recording.
#pragma once

#include <deque>
#include <unordered_map>

#include "tune/evaluator.hpp"

namespace warpfit {

class ReplayEvaluator : public Evaluator {
 public:
  // It takes `batch` configurations at a time, and answers them all before it takes more.
  ReplayEvaluator(const std::vector<Trial>& trials, std::size_t batch);

  std::size_t room() const override { return answering_ ? 0 : batch_ - pending_.size(); }
  void submit(const Configuration& config, const Hints& /*hints*/) override { pending_.push_back(config); }
  std::optional<Trial> next(const Hints& hints) override;
  void abandon() override;
  Comparison compare(const std::vector<Configuration>& configs, const ComparisonRules& rules, const Hints& hints,
                     const StopToken& stop) override;

 private:
  std::unordered_map<std::string, const Outcome*> outcomes_;  // Into the caller's trials.
  std::size_t batch_;
  std::deque<Configuration> pending_;
  bool answering_ = false;
};

}  // namespace warpfit
