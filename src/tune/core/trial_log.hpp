// The trials of one run: all in the store, and in memory only the few bytes of each that the run needs.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "db/store.hpp"
#include "search/strategy.hpp"
#include "tune/core/job.hpp"

namespace warpfit {

struct LoggedTrial {
  Point point;
  Cost cost;
  double time_ms = 0;
  float drift = 1;
  float compile_ms = 0;
  float measure_ms = 0;
  std::uint64_t variant = 0;  // 0 where unknown.
  std::int64_t sequence = 0;  // The order of proposal.
  Status status = Status::ok;
  bool reused = false;
  bool cut_short = false;
  bool throttled = false;

  // An estimate for ranking trials that ran while the device's speed was different. It is never reported.
  double time_without_drift_ms() const { return time_ms / drift; }
};

// Failures with the same status and, but for numbers, the same first line.
struct FailureGroup {
  Trial example;
  std::int64_t count = 0;
};

class TrialLog {
 public:
  // Starts with the stored trials that are in the job's space. Both outlive it.
  TrialLog(const Job& job, Store& store);

  // Durable on return, unless the job commits in batches.
  const LoggedTrial& add(Point point, const Trial& trial, std::int64_t sequence);
  // For a finalist that fails when it is measured again. Returns how many trials have become failures,
  // since identical variants fail with it.
  std::size_t record_failure(const Trial& trial);
  void flush();

  const std::deque<LoggedTrial>& trials() const { return trials_; }
  bool contains(const Point& point) const;
  const LoggedTrial* best() const { return best_; }
  // The best time, or what it would have been without drift if that is longer.
  std::optional<double> time_to_beat_ms() const;
  // The few with the lowest `rank` that are not the same variant as each other or as `other`. Failures and trials with
  // no rank are left out.
  std::vector<const LoggedTrial*> leaders(std::size_t count, const std::optional<Configuration>& other,
                                          const std::function<Cost(const LoggedTrial&)>& rank) const;
  // The fastest stored trial that the problem allows, even if it is outside this run's part of the space.
  std::optional<Trial> fastest_known();
  std::optional<Trial> stored(const Configuration& config);
  std::optional<Outcome> outcome_of_variant(const std::string& variant);
  // The largest first.
  std::vector<FailureGroup> failures() const;

 private:
  bool deserves_retry(const Trial& trial) const;
  void consider_as_best(const LoggedTrial& logged);
  LoggedTrial& remember(Point point, const Trial& trial, bool reused);
  void count_failure(const Trial& trial);
  const LoggedTrial* find(const Point& point) const;

  const Job& job_;
  Store& store_;
  std::deque<LoggedTrial> trials_;
  const LoggedTrial* best_ = nullptr;
  const LoggedTrial* best_without_drift_ = nullptr;
  std::unordered_map<std::uint64_t, const LoggedTrial*> by_variant_;
  std::map<std::string, FailureGroup> failures_;
  std::vector<Trial> unwritten_;
};

}  // namespace warpfit
