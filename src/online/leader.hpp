// The part of a tuner that only rank 0 has: the job, the store, the schedule and the record of deaths.
#pragma once

#include <optional>
#include <string>

#include "online/schedule.hpp"
#include "online/step_marker.hpp"
#include "workload/workload.hpp"

namespace warpfit::online {

struct LeaderOptions {
  std::string db;
  std::optional<std::int64_t> budget;
  std::uint64_t seed = 0;
  std::string version;
  bool read_only = false;
};

// The same for problems whose points mean the same configurations.
std::string hash_of_values(const std::vector<Parameter>& parameters);

class Leader {
 public:
  // Throws if the store cannot be read, or if there is tuning to do and the store can never be written.
  Leader(const Instance& instance, const LeaderOptions& options);
  Leader(const Leader&) = delete;
  Leader& operator=(const Leader&) = delete;
  ~Leader();

  Point point() const { return job_.whole_space.find(schedule_->config()).value(); }
  bool is_done() const { return schedule_->is_done(); }
  bool has_winner() const { return schedule_->has_winner(); }
  std::string error() const;

  void begin_step();
  void report(double ms);
  void fail(const std::string& why);
  // For a step with no time, and for every step once it is done.
  void end_step();
  // It is safe in a signal handler.
  void disarm() const;

 private:
  void record_deaths();
  void mark_step(bool has_worked);

  Job job_;
  Results results_;
  std::optional<StepMarker> marker_;
  std::optional<Schedule> schedule_;
  bool in_candidates_step_ = false;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace warpfit::online
