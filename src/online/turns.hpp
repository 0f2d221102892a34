// Turns a program's steps into samples. The first step after a change of configuration may pay for compiling,
// allocating or cold caches, so a turn lasts two steps unless earlier turns have shown that the first is good enough.
#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>

#include "core/value.hpp"

namespace warpfit::online {

class Turns {
 public:
  // A new configuration whose first step is over `hopeless_ms` by more than warming up explains gets no second one.
  void begin(const Configuration& config, std::optional<double> hopeless_ms = std::nullopt);
  const Configuration& config() const { return config_; }
  // The turn's sample, or nothing if it needs another step.
  std::optional<double> add_step(double ms);

 private:
  bool first_step_suffices(double ms) const;

  Configuration config_;
  std::set<std::string> seen_;
  enum class Start : std::uint8_t { warm, first_use, return_to_it } start_ = Start::warm;
  std::optional<double> hopeless_ms_;
  std::optional<double> first_ms_;
  // By how much the latest first steps exceeded their second ones: in milliseconds, and as a share.
  std::deque<double> first_use_excess_ms_;
  std::deque<double> return_excess_;
};

}  // namespace warpfit::online
