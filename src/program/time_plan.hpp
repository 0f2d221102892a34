// How the time of one `tune -- PROGRAM` is divided among capturing, searching and judging.
#pragma once

#include <optional>

namespace warpfit::program {

class TimePlan {
 public:
  // `limit_s` is --time-limit, and `run_s` is how long the program takes. Other times count from the command's start.
  TimePlan(std::optional<double> limit_s, double run_s);

  // Until when capture may try launch rules and constants.
  std::optional<double> end_of_capture_s() const;
  // When the last search should end, if the first begins at `now_s`.
  double end_of_searches_s(double now_s) const;
  // How long the program may be timed for.
  double judging_s(double now_s) const;

 private:
  std::optional<double> limit_s_;
  double run_s_;
};

}  // namespace warpfit::program
