#include "online/turns.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace warpfit::online {
namespace {

// Few, so that the allowance follows a simulation whose steps grow dearer or cheaper.
constexpr std::size_t warm_ups_remembered = 2;
// One configuration may well warm up for twice as long as those before it.
constexpr double warm_up_margin = 2;
// Every configuration in a comparison pays for a change alike, so a cost this small favours none.
constexpr double negligible_change_cost = 0.05;

void remember_excess(std::deque<double>& latest, double excess) {
  latest.push_back(excess);
  if (latest.size() > warm_ups_remembered) latest.pop_front();
}

}  // namespace

void Turns::begin(const Turn& turn) {
  const bool is_new = seen_.insert(turn.config.key()).second;
  const bool ran_last = !std::exchange(was_interrupted_, false) && turn.config == config_;
  if (is_new) {
    start_ = Start::first_use;
  } else {
    start_ = ran_last ? Start::warm : Start::return_to_it;
  }
  config_ = turn.config;
  hopeless_ms_ = turn.hopeless_ms;
  first_ms_.reset();
  counted_ms_.clear();
}

bool Turns::first_step_suffices(double ms) const {
  if (start_ == Start::warm) return true;
  if (start_ == Start::return_to_it) {
    return return_excess_.size() == warm_ups_remembered &&
           std::accumulate(return_excess_.begin(), return_excess_.end(), 0.0) <
               negligible_change_cost * warm_ups_remembered;
  }
  return hopeless_ms_ && first_use_excess_ms_.size() == warm_ups_remembered &&
         ms > *hopeless_ms_ + warm_up_margin * std::max(0.0, std::ranges::max(first_use_excess_ms_));
}

std::optional<double> Turns::add_step_of_several(double ms) {
  if (std::exchange(start_, Start::warm) != Start::warm) return std::nullopt;
  counted_ms_.push_back(ms);
  if (std::ssize(counted_ms_) < steps_per_sample_) return std::nullopt;
  return std::accumulate(counted_ms_.begin(), counted_ms_.end(), 0.0) / steps_per_sample_;
}

std::optional<double> Turns::add_step(double ms) {
  if (steps_per_sample_ > 1) return add_step_of_several(ms);
  if (first_ms_) {
    if (start_ == Start::first_use) remember_excess(first_use_excess_ms_, *first_ms_ - ms);
    if (start_ == Start::return_to_it) remember_excess(return_excess_, *first_ms_ / ms - 1);
    return ms;
  }
  if (first_step_suffices(ms)) return ms;
  first_ms_ = ms;
  return std::nullopt;
}

}  // namespace warpfit::online
