// One tuning run: a problem on one kind of device at one size.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/objective.hpp"
#include "core/problem.hpp"
#include "core/records.hpp"
#include "core/space.hpp"
#include "workload/workload.hpp"

namespace warpfit {

// A problem's [metrics] at one size on one device.
struct Metrics {
  std::vector<NamedExpression> formulas;
  NamedValues constants;

  // Adds them to an outcome's counters. One that cannot be computed, as by a division by zero, is left out.
  void add_to(Outcome& outcome, const Configuration& config) const;
};

// Part `index` of `count`, counted from 0.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;

  // "i/n". Part n is part 0, so that job arrays may count from 0 or from 1. Throws InputError.
  static Shard parse(const std::string& text);
  // This part of a space that is small enough to list; else the whole, of which owns() picks the part.
  Space part_of(const Space& space);
  bool owns(const Configuration& config) const;
};

struct SearchSettings {
  std::string strategy = "auto";
  Objective objective;
  std::uint64_t seed = 0;
  std::optional<std::int64_t> budget;
  std::optional<double> seconds;
  Shard shard;
  bool transfer = true;
  bool fill_gaps = false;     // Also try the winners of other devices and sizes.
  bool retry_failed = false;  // Do not reuse stored failures,
  bool retry_wrong = false;   // or only not the wrong results.
  // A stored timeout that was given less time than these is tried again.
  double run_timeout_s = 0;
  double compile_timeout_s = 0;

  // Whether proposals depend on outcomes.
  bool is_guided() const { return strategy != "exhaustive" && strategy != "random"; }
};

struct Job {
  Context context;
  Space space;  // As narrowed.
  Space whole_space;
  std::optional<Configuration> defaults;
  Metrics metrics;
  NamedValues device_facts;
  std::function<std::vector<Baseline>(const Configuration& best)> baselines;
  SearchSettings settings;

  bool is_live() const { return context.origin == Origin::measured; }
};

}  // namespace warpfit
