#include "program/time_plan.hpp"

#include <algorithm>

#include "program/speedup.hpp"

namespace warpfit::program {
namespace {

// Without a limit these do not depend on the program, whose own runs may take any time.
constexpr double usual_searches_s = 180;
constexpr double usual_judging_s = 60;

// Trying launch rules is what makes a space, so it may take much of a short limit.
constexpr double most_for_capture = 0.5;
// The program's runs cannot be cut short. Where they alone use up the limit, a search still gets this part of it.
constexpr double least_for_searches = 0.25;

}  // namespace

TimePlan::TimePlan(std::optional<double> limit_s, double run_s) : limit_s_(limit_s), run_s_(run_s) {}

std::optional<double> TimePlan::end_of_capture_s() const {
  if (!limit_s_) return std::nullopt;
  const double listing_and_recording_s = 2 * run_s_;
  return listing_and_recording_s + most_for_capture * *limit_s_;
}

double TimePlan::end_of_searches_s(double now_s) const {
  if (!limit_s_) return now_s + usual_searches_s;
  const double shortest_judging_s = (2 * fewest_pairs + 1) * run_s_;
  return std::max(*limit_s_ - shortest_judging_s, now_s + least_for_searches * *limit_s_);
}

double TimePlan::judging_s(double now_s) const {
  // A few seconds over the limit buy a short program an interval that means something.
  constexpr double least_judging_s = 5;
  return limit_s_ ? std::clamp(*limit_s_ - now_s, least_judging_s, usual_judging_s) : usual_judging_s;
}

}  // namespace warpfit::program
