// The executor and the solver's tasks on real threads. These tests also run under ThreadSanitizer.
#include <gtest/gtest.h>

#include <numeric>
#include <stdexcept>

#include "tests/variants/hydro/instant_device.hpp"
#include "variants/hydro/solver.hpp"

namespace warpfit::aggregation {
namespace {

using testing::host_address;
using testing::InstantDevice;

// Chains of tasks. Each link adds one, on the "device", to the result of the link before.
class Chains : public Work {
 public:
  Chains(const Settings& settings, std::size_t chains, std::size_t links)
      : device_(settings.max_fused * sizeof(Task), 1),
        executor_(device_, settings, {sizeof(Task), 1, sizeof(Task)}),
        results_(chains * links),
        heads_(chains) {
    std::iota(heads_.begin(), heads_.end(), 0);
  }

  Totals run() {
    std::ranges::fill(results_, 0);
    return executor_.run(*this, heads_);
  }

  bool all_correct() const {
    for (Task task = 0; task < results_.size(); ++task) {
      if (results_[task] != 1000 * (task % heads_.size()) + task / heads_.size() + 1) return false;
    }
    return true;
  }

  void fail_at(Task task) { failing_ = task; }

 private:
  void pack(Task task, std::byte* input) override {
    if (task == failing_) throw std::runtime_error("this task fails");
    *reinterpret_cast<Task*>(input) = task < heads_.size() ? 1000 * task : results_[task - heads_.size()];
  }

  void launch(Stream& /*stream*/, const DeviceBatch& batch) override {
    const auto* input = reinterpret_cast<const Task*>(host_address(batch.input));
    std::transform(input, input + batch.slices, reinterpret_cast<Task*>(host_address(batch.output)),
                   [](Task value) { return value + 1; });
  }

  void unpack(Task task, const std::byte* output) override {
    results_[task] = *reinterpret_cast<const Task*>(output);
    if (task + heads_.size() < results_.size()) executor_.submit(task + heads_.size());
  }

  InstantDevice device_;
  Executor executor_;
  std::vector<Task> results_;
  std::vector<Task> heads_;
  std::optional<Task> failing_;
};

std::vector<Settings> assorted_settings() {
  std::vector<Settings> all;
  for (const LaunchPolicy policy : {LaunchPolicy::full, LaunchPolicy::idle}) {
    for (const std::size_t fused : {1, 3, 16}) {
      for (const std::size_t streams : {1, 4}) {
        for (const std::size_t threads : {1, 2, 7}) all.push_back({fused, streams, threads, policy});
      }
    }
  }
  return all;
}

TEST(Executor, GivesEachTaskItsOwnResultRunAfterRun) {
  for (const Settings& settings : assorted_settings()) {
    Chains chains(settings, 101, 10);
    for (int run = 0; run < 3; ++run) {
      const Totals totals = chains.run();
      EXPECT_TRUE(chains.all_correct());
      EXPECT_EQ(totals.tasks, 1010U);
      EXPECT_GE(totals.batches * settings.max_fused, totals.tasks);
    }
  }
}

TEST(Executor, LaunchesAPartialBatchThatTheRemainingTasksWaitFor) {
  Chains chains({.max_fused = 64, .streams = 2, .threads = 4}, 3, 20);
  EXPECT_EQ(chains.run().batches, 20U);
  EXPECT_TRUE(chains.all_correct());
}

TEST(Executor, MergesAsManyTasksAsItMay) {
  Chains chains({.max_fused = 8, .streams = 3, .threads = 4}, 100, 1);
  EXPECT_EQ(chains.run().batches, 13U);
}

TEST(Executor, ReturnsAtOnceWithNoTask) { EXPECT_EQ(Chains({.threads = 3}, 0, 0).run().tasks, 0U); }

TEST(Executor, PassesATasksExceptionToTheCallerAndStaysFailed) {
  for (const Settings& settings : assorted_settings()) {
    Chains chains(settings, 20, 5);
    chains.fail_at(47);
    EXPECT_THROW(chains.run(), std::runtime_error);
    chains.fail_at(1000);
    EXPECT_THROW(chains.run(), std::runtime_error);
  }
}

// No kernel runs, so every stage returns zeros. Under ThreadSanitizer this shows that no task reads a state too early.
TEST(Executor, RunsEveryStageOfEverySubGridOfTheSolver) {
  InstantDevice device(1 << 16, 1);
  const auto module = device.load({});
  for (const Settings& settings : assorted_settings()) {
    hydro::Solver solver(device, *module, {12, 12, 12}, {.subgrid = 3, .executor = settings});
    solver.set_gas(hydro::blast_wave(12));
    solver.step();
    EXPECT_EQ(solver.totals().tasks, 3U * 64);
    EXPECT_NEAR(solver.gas().means()[0], 1.0 / 3, 1e-12);
  }
}

}  // namespace
}  // namespace warpfit::aggregation
