// Finds a cost that repeats every few steps, as when a program rebuilds a list. Single steps of such a program cannot
// be compared, but the means of whole periods can.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace warpfit::online {

// The period with which these consecutive times repeat at least three times over, beyond noise and steady drift.
std::optional<int> period_of(std::span<const double> step_ms);

// Notices that a configuration's time has jumped since its last sample, which is a reason to look for a period.
class JumpAlarm {
 public:
  bool rings_for(const std::string& config_key, double sample_ms);

 private:
  struct Latest {
    std::int64_t sample = 0;
    double ms = 0;
  };

  std::map<std::string, Latest> latest_;
  std::int64_t samples_ = 0;
};

// A run of steps with one configuration, for as long as it takes to say whether they have a period.
class RhythmWatch {
 public:
  enum class Reason : std::uint8_t { routine, jump_was_seen };
  enum class Finding : std::uint8_t {
    undecided,
    steady,
    periodic,
    erratic,  // The steps jump, but with no period that it can find.
  };

  // A period that divides `steps_per_sample` is already allowed for.
  RhythmWatch(Reason reason, int steps_per_sample) : reason_(reason), steps_per_sample_(steps_per_sample) {}

  Finding add_step(double ms);
  // After `periodic`: the fewest that hold whole periods.
  int steps_per_sample() const { return steps_per_sample_; }

 private:
  Reason reason_;
  int steps_per_sample_;
  bool is_warm_ = false;
  bool has_jumped_ = false;
  std::vector<double> step_ms_;
};

}  // namespace warpfit::online
