// Turns a program's steps into samples. The first step after a change of configuration may pay for compiling,
// allocating or cold caches, so a turn lasts two steps unless earlier turns have shown that the first is good enough.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/value.hpp"

namespace warpfit::online {

// One sample's worth of steps with one configuration.
struct Turn {
  Configuration config;
  // A new configuration whose first step is over this by more than warming up explains gets no second one.
  std::optional<double> hopeless_ms;
};

class Turns {
 public:
  // A sample is then the mean of so many steps, after one to warm up.
  void set_steps_per_sample(int steps) { steps_per_sample_ = steps; }
  void begin(const Turn& turn);
  // Steps that were no part of a turn have run, so the next turn starts cold.
  void note_interruption() { was_interrupted_ = true; }
  const Configuration& config() const { return config_; }
  // The turn's sample, or nothing if it needs another step.
  std::optional<double> add_step(double ms);

 private:
  bool first_step_suffices(double ms) const;
  std::optional<double> add_step_of_several(double ms);

  int steps_per_sample_ = 1;
  bool was_interrupted_ = false;
  Configuration config_;
  std::set<std::string> seen_;
  enum class Start : std::uint8_t { warm, first_use, return_to_it } start_ = Start::warm;
  std::optional<double> hopeless_ms_;
  std::optional<double> first_ms_;
  std::vector<double> counted_ms_;
  // By how much the latest first steps exceeded their second ones: in milliseconds, and as a share.
  std::deque<double> first_use_excess_ms_;
  std::deque<double> return_excess_;
};

}  // namespace warpfit::online
