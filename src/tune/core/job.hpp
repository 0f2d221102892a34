// One tuning run: a problem on one kind of device at one size, and how it is to be searched.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/meter_kind.hpp"
#include "core/objective.hpp"
#include "core/problem.hpp"
#include "core/problem_record.hpp"
#include "core/records.hpp"
#include "core/space.hpp"

namespace warpfit {

// A problem's [metrics] at one size on one device.
struct Metrics {
  std::vector<NamedExpression> formulas;
  NamedValues constants;

  // Adds them to an outcome's counters. One that cannot be computed, as by a division by zero, is left out.
  void add_to(Outcome& outcome, const Configuration& config) const;
  // The meters that give `metric`, or that its formula uses.
  Meters meters_for(std::string_view metric) const;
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

// Which stored trials are tried again instead of being reused.
struct RetryRules {
  bool failed = false;
  bool wrong = false;
  // Where nothing at all worked, the cause is more likely a missing module or library than the variants.
  bool if_none_worked = false;
  bool without_objective = false;                 // Those that ran, but did not measure the objective.
  std::function<bool(const Trial&)> is_outdated;  // Asked of those that ran.
  // A stored timeout that was given less time than these.
  double run_timeout_s = 0;
  double compile_timeout_s = 0;
};

struct SearchSettings {
  std::string strategy = "auto";
  Objective objective;
  // The winner by the objective may take at most this many times as long as the fastest configuration.
  std::optional<double> max_slowdown;
  Meters meters;            // They measure the winner and the default, even if no metric needs them.
  bool keep_going = false;  // Even if every variant but the default fails in the same way.
  std::uint64_t seed = 0;
  std::optional<std::int64_t> budget;
  std::optional<double> seconds;
  Shard shard;
  bool transfer = true;
  bool fill_gaps = false;  // Also try the winners of other devices and sizes.
  bool is_online = false;  // See StrategyOptions.
  RetryRules retry;
  // More than one only for trials that can be had again at no cost, as a recording's can.
  std::size_t trials_per_commit = 1;
};

struct Job {
  Context context;
  Space space;  // As narrowed.
  Space whole_space;
  std::optional<Configuration> defaults;
  // Tried first by every strategy, where they are in the space: usually the default, then the problem's `starts`.
  std::vector<Configuration> starts;
  // Tried next by a strategy that takes suggestions, such as a kernel family's textbook configurations.
  std::vector<Configuration> suggestions;
  Metrics metrics;
  NamedValues device_facts;
  SearchSettings settings;

  // Those that every trial needs.
  Meters meters_of_objective() const { return metrics.meters_for(settings.objective.metric); }
};

}  // namespace warpfit
