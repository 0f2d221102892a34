// The part of a tuner that only rank 0 has: the job, the store, the schedule, and the blame for steps that go wrong.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "online/deaths.hpp"
#include "online/failure_guard.hpp"
#include "workload/workload.hpp"

namespace warpfit::online {

struct LeaderOptions {
  std::string db;
  std::optional<std::int64_t> budget;
  std::uint64_t seed = 0;
  std::string version;
  bool read_only = false;
  std::optional<int> steps_per_sample;
};

enum class Standing : std::uint8_t {
  searching,
  tuned,
  given_up,  // Nothing works, and the default is handed out.
  broken,    // There is no leader, so each rank uses its own default.
};

class Leader {
 public:
  // `instance` may have further constraints than `problem`, which is what the store records. Throws if the store is
  // unreadable, or if there is tuning to do and the store can never be written. A lock is neither.
  Leader(const Problem& problem, const Instance& instance, LeaderOptions options);
  Leader(const Leader&) = delete;
  Leader& operator=(const Leader&) = delete;
  ~Leader();

  // For the next step.
  Point point() const { return job_.whole_space.find(config()).value(); }
  Standing standing() const;
  std::string error() const;
  // The ranks have stopped listening, so the present configuration stays in use until retune().
  void hold_configuration() { held_ = config(); }

  void begin_step();
  // Nothing for a step with no usable time.
  void report(std::optional<double> ms);
  // For the step that was last begun, whether or not it was reported.
  void fail(const std::string& why);
  void retune();
  // It is safe in a signal handler.
  void disarm() const;

 private:
  enum class Step : std::uint8_t { none, running, reported, failed };

  const Configuration& config() const;
  bool has_suspects() const { return guard_ && !guard_->suspects().empty(); }
  void try_to_start(std::chrono::milliseconds wait);
  void mark(const Configuration& config, Incident::Kind kind);
  void mark_step();
  void clear_mark();
  void close();

  LeaderOptions options_;
  Job job_;
  ProblemRecord record_;
  Size cpu_size_;
  std::optional<DeathWatch> deaths_;

  // None of these three exists until the store has been read. Only the default is safe until its rejections are known.
  std::optional<Results> results_;
  std::optional<Schedule> schedule_;
  std::optional<FailureGuard> guard_;
  std::string why_not_started_;
  Stopwatch since_try_to_start_;

  std::optional<Configuration> held_;
  Step step_ = Step::none;
  Configuration step_config_;
  bool is_winners_step_ = false;
  bool job_has_worked_ = false;  // In a step before the present one.
  int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace warpfit::online
