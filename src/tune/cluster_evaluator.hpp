// Rank 0's side of a cluster: the other ranks compile and measure, each at its own pace.
#pragma once

#include <map>
#include <vector>

#include "measure/messages.hpp"
#include "tune/cluster_link.hpp"
#include "tune/environment.hpp"
#include "tune/evaluator.hpp"

namespace warpfit {

// Ranks with identical devices and software, which can share a search.
struct RankGroup {
  RemoteDevice device;
  std::vector<int> ranks;
};

// Has every rank open task number `task`. A rank that cannot is left out, with a notice; throws if none can.
// Ranks that share a device get a warning.
std::vector<RankGroup> open_ranks(ClusterLink& link, std::size_t task, const Environment& environment);
// Lets the ranks return.
void dismiss_ranks(ClusterLink& link);

// A rank whose device fails is dropped, and its work goes to the others. The first that is left confirms.
class ClusterEvaluator : public Evaluator {
 public:
  ClusterEvaluator(ClusterLink& link, const RankGroup& group, Environment environment);

  std::size_t room() const override;
  void submit(const Configuration& config, const Hints& hints) override;
  std::optional<Trial> next(const Hints& hints) override;
  void abandon() override;
  Comparison compare(const std::vector<Configuration>& configs, const ComparisonRules& rules, const Hints& hints,
                     const StopToken& stop) override;

 private:
  void drop(int rank, const RemoteError& error, const Hints& hints);

  ClusterLink& link_;
  std::size_t depth_;
  Environment environment_;
  std::map<int, std::vector<Configuration>> in_hand_;  // By rank.
};

// The other ranks' side. `open` makes the evaluator for a task, which lives until the next call.
struct OpenedTask {
  RemoteDevice device;
  Evaluator* evaluator = nullptr;
};
void serve_rank(ClusterLink& link, const std::function<OpenedTask(std::size_t task)>& open, const StopToken& stop = {});

}  // namespace warpfit
