// A made-up simulation with one parameter, BLOCK, whose default is 256 and whose best value is 64.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <map>
#include <warpfit/online.hpp>

#include "db/store.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::testing {

using StepCost = std::function<double(int block)>;

inline double usual_ms(int block) { return 10 + std::abs(block - 64); }

class Online : public ::testing::Test {
 protected:
  Online() {
    box_.write("step.toml", "[size]\nn = 10\n[parameters]\nBLOCK = [256, 128, 64, 32, 16]\n");
    options_.db = box_.path("warpfit.db");
  }

  Tuner open(const std::string& file = "step.toml") const { return {box_.path(file), device_, {{"n", 100}}, options_}; }

  // The BLOCK of each step. A negative cost stands for a failed step.
  static std::vector<int> simulate(Tuner& tuner, int steps, const StepCost& cost = usual_ms) {
    std::vector<int> blocks;
    while (std::ssize(blocks) < steps) {
      const double ms = cost(blocks.emplace_back(tuner.next().get<int>("BLOCK")));
      ms < 0 ? tuner.fail("it diverged") : tuner.report(ms);
    }
    return blocks;
  }

  std::vector<int> job(int steps, const StepCost& cost = usual_ms) const {
    Tuner tuner = open();
    return simulate(tuner, steps, cost);
  }

  std::optional<Tuned> stored() const { return Profiles(options_.db).find("step", device_, {{"n", 100}}); }

  std::map<std::int64_t, Status> stored_trials() const {
    const Store store = Store::open_for_reading(options_.db);
    std::map<std::int64_t, Status> trials;
    for (const ContextSummary& summary : store.contexts("step")) {
      store.for_each_trial(summary.context, Detail::brief, [&trials](Trial&& trial) {
        trials[trial.config.at("BLOCK").as_int()] = trial.outcome.status;
      });
    }
    return trials;
  }

  ProcessResult consumer(const std::string& language, std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.begin(), build_path("tests/online/online_consumer_" + language));
    return box_.run(arguments);
  }

  Sandbox box_;
  runtime_v1::Device device_{"Model 1", "sm_90"};
  TunerOptions options_;
};

}  // namespace warpfit::testing
