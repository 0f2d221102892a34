// Marks this job's steps for later jobs, and judges the marks of earlier ones.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "online/step_marker.hpp"
#include "system/stopwatch.hpp"
#include "tune/core/job.hpp"

namespace warpfit::online {

class DeathWatch {
 public:
  // `job` outlives it.
  DeathWatch(const Job& job, const std::string& store_path);

  // The failures that earlier jobs' ends prove.
  std::vector<Trial> proven_failures() const;
  // Removes their evidence, once they are in the store.
  void forget_proven_failures();
  // The keys of configurations in which earlier jobs ended before anything had worked.
  std::set<std::string> unproven_suspects() const;

  void mark(const Configuration& config, Incident::Kind kind, bool job_has_worked);
  void clear() { marker_.clear(); }
  // The winner has worked to the end of this job, so earlier jobs died of something else.
  void acquit_all() { marker_.forget_all(); }
  // It is safe in a signal handler.
  void disarm() const { marker_.disarm(); }

 private:
  std::optional<Configuration> configuration_at(const Point& point) const;
  bool is_winner_still_watched();

  const Job& job_;
  StepMarker marker_;
  std::int64_t winners_steps_ = 0;
  Stopwatch since_first_winners_step_;
  bool winner_is_trusted_ = false;
};

// The same for problems whose points mean the same configurations.
std::string hash_of_values(const std::vector<Parameter>& parameters);

}  // namespace warpfit::online
