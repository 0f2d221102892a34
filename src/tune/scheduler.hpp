// Keeps a TrialRunner's compilers and devices busy, and tells a variant's failure from the machine's.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "system/stopwatch.hpp"
#include "tune/evaluator.hpp"
#include "tune/trial_runner.hpp"

namespace warpfit {

struct SchedulerSettings {
  Configuration defaults;
  std::optional<int> samples;  // Exactly so many in each trial.
  // Trials keep the order in which they were proposed, so that a seeded run repeats itself, unless a compile takes
  // longer than this and would leave the device idle.
  double overtaking_s = 1.5;
  StopToken stop;
};

// A trial starts only within next(), so one device never measures while the caller searches or commits.
class Scheduler : public Evaluator {
 public:
  Scheduler(std::unique_ptr<TrialRunner> runner, SchedulerSettings settings);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() override;

  std::size_t room() const override;
  void submit(const Configuration& config, const Hints& hints) override;
  std::optional<Trial> next(const Hints& hints) override;
  void abandon() override;
  Comparison compare(const std::vector<Configuration>& configs, const ComparisonRules& rules, const Hints& hints,
                     const StopToken& stop) override;

 private:
  struct Waiting {
    PendingVariant variant;
    std::string build_key;
    Stopwatch age;
  };
  struct Lane {
    Built built;  // What it is measuring.
    std::future<Outcome> result;
    std::jthread thread;
  };

  template <class Result>
  std::jthread run_in_background(std::future<Result>& result, std::function<Result(const std::stop_token&)> work);
  std::vector<std::list<Waiting>::const_iterator> startable() const;
  std::optional<Trial> collect();
  std::optional<Trial> dispatch(const Hints& hints);
  void start(std::size_t lane, Built built, const Hints& hints);
  void check_machine(std::size_t lane, const Variant& known_good, const RunContext& context);
  void wait_for_news();
  void wake();

  SchedulerSettings settings_;
  std::mutex mutex_;
  std::condition_variable woken_;
  bool has_news_ = false;

  std::unique_ptr<TrialRunner> runner_;
  Capacity capacity_;
  std::list<Waiting> waiting_;
  bool default_is_out_ = false;
  std::string last_build_key_;
  // A variant that was right, to be run again after a failure. In a resumed run it is the default, once that is built.
  std::optional<Variant> known_good_;
  std::optional<PendingVariant> stored_default_;
  std::deque<Lane> lanes_;
};

}  // namespace warpfit
