// Ask and tell: which configuration to try next, with transfer, resuming and a rule for when to stop.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tune/core/trial_log.hpp"

namespace warpfit {

class Search {
 public:
  // All three outlive it. The log's trials count toward the budget.
  Search(const Job& job, const Store& store, TrialLog& log);

  // Up to `count` configurations that were never tried; earlier ones may still be out. None once the search has ended.
  std::vector<Configuration> ask(std::size_t count);
  // For a configuration that was asked. It adds the problem's metrics to the trial, and stores it.
  const LoggedTrial& tell(Trial& trial);

  // Proposes an untried point before any other, unless it is already out. The budget still holds.
  void try_next(const Point& point);

  // How many configurations were asked and not told.
  std::size_t pending() const { return pending_.size(); }
  // Why nothing more is proposed, once that is so.
  const std::optional<std::string>& why_it_ended() const { return ended_; }
  // Nothing where the strategy decides when to stop.
  std::optional<std::int64_t> planned_trials() const;

  // With `max_slowdown`, the search looks for the fastest configuration first, and then for the best among those near
  // it. It moves on after half of its budget, when its strategy would stop, or when this is called.
  void stop_seeking_fastest();

 private:
  struct Pending {
    Point point;
    std::int64_t sequence = 0;
  };

  std::int64_t spent() const { return std::ssize(log_.trials()) + std::ssize(pending_); }
  Cost cost_for_strategy(const LoggedTrial& trial) const;
  double effort_of(const LoggedTrial& trial) const;
  Strategy& strategy();
  std::vector<Point> propose(std::size_t count);

  const Job& job_;
  const Store& store_;
  TrialLog& log_;
  std::unique_ptr<Strategy> strategy_;
  std::deque<Point> openers_;
  std::map<std::string, Pending> pending_;
  std::optional<std::string> ended_;
  bool seeks_fastest_;
  std::optional<double> slowest_allowed_ms_;
  double worst_cost_ = 0;
};

}  // namespace warpfit
