// Compiles ahead in parallel, and measures on one device or on several identical ones.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "measure/build.hpp"
#include "measure/device_supervisor.hpp"
#include "system/stopwatch.hpp"
#include "tune/evaluator.hpp"

namespace warpfit {

struct LiveSettings {
  CompileSettings compile;
  SupervisorSettings supervisor;
  bool cold = false;
  std::optional<int> samples;
};

// A trial starts only within next(), so one device never measures while the caller searches or commits.
class LiveEvaluator : public Evaluator {
 public:
  // `workload` and `backend` outlive it. The first device confirms.
  LiveEvaluator(const Workload& workload, const Backend& backend, Instance instance, std::vector<DeviceInfo> devices,
                LiveSettings settings);
  LiveEvaluator(const LiveEvaluator&) = delete;
  LiveEvaluator& operator=(const LiveEvaluator&) = delete;
  ~LiveEvaluator() override;

  const std::string& compiler_identity() const { return pool_.compiler_identity(); }

  std::size_t room() const override;
  void submit(const Configuration& config, const Hints& hints) override;
  std::optional<Trial> next(const Hints& hints) override;
  void abandon() override;
  Comparison compare(const std::vector<Configuration>& configs, const ComparisonRules& rules,
                     const Hints& hints) override;

 private:
  struct Waiting {
    Build build;
    Stopwatch age;
  };
  struct Lane {
    std::unique_ptr<DeviceSupervisor> supervisor;
    std::string variant;  // What it is measuring.
    std::future<Trial> result;
    std::jthread thread;
  };

  Build start_build(const Configuration& config);
  bool reference_ready();
  DeviceSupervisor& supervisor(std::size_t lane);
  std::vector<std::list<Waiting>::const_iterator> startable() const;
  std::optional<Trial> collect();
  std::optional<Trial> dispatch(const Hints& hints);
  void start(std::size_t lane, Built built, const Hints& hints);
  void await(const std::function<bool()>& done);
  void wake();

  const Workload& workload_;
  const Backend& backend_;
  Instance instance_;
  std::vector<DeviceInfo> devices_;
  LiveSettings settings_;
  bool times_host_;

  std::mutex mutex_;
  std::condition_variable woken_;
  bool has_news_ = false;

  CompilePool pool_;
  std::optional<Build> reference_;
  std::list<Waiting> waiting_;
  bool default_is_out_ = false;
  std::deque<Lane> lanes_;
};

}  // namespace warpfit
