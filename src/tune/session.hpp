// The tuning runs of one request. They share its time limit, and one that fails does not stop the rest.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "system/stopwatch.hpp"
#include "tune/cluster_link.hpp"
#include "tune/task.hpp"
#include "tune/tune.hpp"

namespace warpfit {

struct TuningRun {
  Context context;
  const Task* task = nullptr;  // The session's own. A replay has neither a task nor a device.
  std::optional<DeviceInfo> device;
  bool alone = true;  // No other run goes on at the same time.
};

class SessionObserver {
 public:
  virtual ~SessionObserver() = default;

  // These two may be called from any thread. The observer of a run lives until that run ends.
  virtual void on_notice(const std::string& /*text*/) {}
  virtual std::unique_ptr<Observer> on_run(const TuningRun& /*run*/) { return std::make_unique<Observer>(); }
  // On the caller's thread, once the run's winner is stored.
  virtual void on_result(const TuningRun& run, TuningResult result) = 0;
};

using TaskPlanner = std::function<std::vector<Task>()>;

class Session {
 public:
  // `observer` outlives it. `worker` holds the worker's path and the stop token.
  Session(TuneRequest request, SessionObserver& observer, WorkerSettings worker);

  // Both return false if a task failed and the others went on, or if some were not begun. They throw Interrupted.
  bool tune_on_devices(std::vector<Task> tasks);
  // Every rank calls this. Rank 0 searches and stores, and the others measure until it is done. The others call `plan`
  // only when they are given work, so that a mistake in a problem is reported once.
  bool tune_on_cluster(ClusterLink& link, const TaskPlanner& plan);

 private:
  struct Finished {
    TuningRun run;
    TuningResult result;
  };

  bool for_each_task(const std::function<void(const Task&)>& tune_task);
  SearchSettings settings_for(const Task& task, const Context& context, std::size_t runs_left) const;
  Finished tune_once(const TuningRun& run, const Instance& instance, Evaluator& evaluator, const WinnerCheck& check,
                     std::size_t runs_left) const;
  void tune_on_groups(const Task& task, const std::vector<std::vector<DeviceInfo>>& groups);
  void lead_ranks(const Task& task, ClusterLink& link);
  void measure_as_rank(ClusterLink& link, const TaskPlanner& plan) const;

  TuneRequest request_;
  SessionObserver& observer_;
  Environment environment_;
  std::vector<Task> tasks_;
  std::size_t next_task_ = 0;
  Stopwatch clock_;
};

}  // namespace warpfit
