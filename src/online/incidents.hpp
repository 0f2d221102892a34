// What earlier jobs left behind when they ended in a bad step, and which configurations are to blame for that.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "core/space.hpp"

namespace warpfit::online {

struct Incident {
  enum class Kind : std::uint8_t {
    rejected,        // The program called fail(), and ended before another step.
    died_in_trial,   // The configuration had yet to get through its trial.
    died_after_it,   // It had worked before, or the job's end may have had another cause.
    died_as_winner,  // Tuning was over.
  };

  Kind kind = Kind::died_after_it;
  bool job_had_worked = false;  // Some earlier step of the job was good.
  std::int64_t winners_step = 0;
  Point point;

  std::string text() const;
  static std::optional<Incident> parse(const std::string& text);
};

// A winner that is broken shows it within so many steps. Jobs also die of other causes, and nearly always in a step of
// the winner, so a later death counts only if it comes again at the very same step.
inline constexpr std::int64_t winners_early_steps = 100;

// Whether these incidents, all of one configuration, are its own fault.
bool is_at_fault(std::span<const Incident> incidents);

}  // namespace warpfit::online
