// Trials in the compact form that the analyses share: each configuration once, and a few numbers for each trial.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/records.hpp"

namespace warpfit {

using ConfigId = std::uint32_t;
// For each parameter, a position in its values. A string only so that it can be hashed.
using Levels = std::u32string;
// The level of a parameter that a configuration does not have.
inline constexpr char32_t no_level = 0xFFFFFFFF;

struct Observation {
  ConfigId config = 0;
  Status status = Status::ok;
  double time_ms = 0;
  Interval interval;     // Of the median, at 95%.
  int registers = 0;     // 0 where unknown,
  double occupancy = 0;  // as is this.

  bool ok() const { return status == Status::ok; }
};

// Failures whose messages differ only in their numbers.
struct FailureCause {
  Status status = Status::crash;
  std::string cause;
  ConfigId example = 0;
  std::int64_t count = 0;
};

// A metric's value for each of a case's observations. It is NaN, or past the end, where a trial has none.
struct MetricColumn {
  std::vector<double> values;
  std::optional<bool> maximised;   // As a stored profile's objective has it.
  std::optional<ConfigId> winner;  // That profile's configuration.
};

// One problem on one device at one size.
struct Case {
  Context context;
  std::vector<Observation> observations;  // In the order tried.
  std::unordered_map<ConfigId, std::size_t> position;
  std::vector<FailureCause> failures;  // The commonest first.
  std::optional<Profile> profile;
  std::optional<ConfigId> default_config;  // A recording has none.
  // The profile's configuration, which was confirmed; else the fastest. Nothing if every trial failed.
  std::optional<ConfigId> winner;
  double best_ms = 0;
  std::map<std::string, MetricColumn> metrics;
  bool stale = false;  // Its trials are of the problem as it was.

  // Null if it was not tried here.
  const Observation* find(ConfigId config) const;
  // The best time over this configuration's; nothing unless it ran.
  std::optional<double> efficiency(ConfigId config) const;
};

struct Factor {
  std::string name;
  std::vector<Value> values;  // Those tried, rising.
  char32_t baseline = 0;      // The default's level; the lowest where that was never tried.
};

struct Study {
  std::vector<Factor> factors;
  std::vector<Levels> configs;
  std::unordered_map<Levels, ConfigId> config_ids;
  std::vector<Case> cases;

  Configuration configuration(ConfigId config) const;
  std::optional<ConfigId> find(const Configuration& config) const;
  // For each case, what tells it from the others: its device, and its problem and size where those vary.
  std::vector<std::string> labels() const;
};

class StudyBuilder {
 public:
  void begin_case(const ProblemRecord& problem, const Context& context, std::optional<Profile> profile = {});
  // To the latest case, once for each configuration.
  void add(const Trial& trial);
  // The latest case was also tuned for a metric. Call it after the case's trials.
  void add_objective(const Profile& profile);
  void mark_stale() { study_.cases.back().stale = true; }
  Study finish() &&;

 private:
  ConfigId intern(const Configuration& config);
  void count_failure(const Outcome& outcome, ConfigId config);
  void sort_levels();

  Study study_;
  std::map<std::string, std::size_t, std::less<>> factor_positions_;
  std::vector<std::map<Value, char32_t>> levels_;
  std::vector<ProblemRecord> problems_;  // One for each case.
  std::map<std::pair<Status, std::string>, std::size_t> failure_positions_;
};

}  // namespace warpfit
