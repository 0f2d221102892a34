// A program's speed-up, from runs with and without its winners that were made in turns.
#pragma once

#include <vector>

#include "core/statistics.hpp"

namespace warpfit::program {

// Two neighbouring runs. Whatever slows the machine for a while slows both, and so leaves their ratio alone.
struct TimedPair {
  double plain_ms = 0;
  double substituted_ms = 0;
};

// A whole program may run for minutes, so there are few pairs.
constexpr std::size_t fewest_pairs = 3;
constexpr std::size_t most_pairs = 15;

struct Speedup {
  // Geometric means, so that the ratio of the two is the mean of the pairs' ratios.
  double before_ms = 0;
  double after_ms = 0;
  Interval interval{1, 1};  // Of that ratio, at 95%.
  std::size_t pairs = 0;

  double ratio() const { return before_ms / after_ms; }
  bool is_faster() const { return interval.low > 1; }
  // Slow enough, or surely enough, that the program is better left as it is.
  bool is_slower() const;
  // Whether more pairs would be unlikely to change what the user is told.
  bool is_settled() const;
};

// Needs from 2 to `most_pairs` pairs. The interval is Student's, on the logarithms of the ratios: a bootstrap of so few
// pairs would be far too narrow.
Speedup speedup_of(const std::vector<TimedPair>& pairs);

// For a program in which nothing is substituted, so that `run` starts it as it is.
Speedup no_speedup(double plain_ms);

}  // namespace warpfit::program
