#include "program/speedup.hpp"

#include <array>
#include <cmath>

namespace warpfit::program {
namespace {

// The 97.5% quantiles of Student's t, from one degree of freedom upward.
constexpr std::array<double, most_pairs - 1> t_quantiles = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365,
                                                            2.306,  2.262, 2.228, 2.201, 2.179, 2.160, 2.145};

// Loading the winners costs a few milliseconds once. That shows in a short trial run and not in production.
constexpr double tolerated_ratio = 0.98;
// A loss this large is not worth risking, even where the noise leaves it in doubt.
constexpr double alarming_ratio = 0.9;

}  // namespace

bool Speedup::is_slower() const { return interval.high < tolerated_ratio || ratio() < alarming_ratio; }

bool Speedup::is_settled() const {
  // Stopping at the first interval that leaves out 1 would call noise a gain, so the rule asks for much more.
  constexpr std::size_t fewest_to_settle = 5;
  constexpr double narrow_half_width = 0.02;
  constexpr double half_widths_from_one = 3;
  if (pairs < fewest_to_settle) return false;
  const double half_width = std::log(interval.high / interval.low) / 2;
  const bool is_narrow = half_width < narrow_half_width;
  const bool is_far_from_one = std::abs(std::log(ratio())) > half_widths_from_one * half_width;
  return is_narrow || is_far_from_one;
}

Speedup speedup_of(const std::vector<TimedPair>& pairs) {
  const auto count = static_cast<double>(pairs.size());
  double log_before = 0;
  double log_after = 0;
  for (const TimedPair& pair : pairs) {
    log_before += std::log(pair.plain_ms) / count;
    log_after += std::log(pair.substituted_ms) / count;
  }
  const double mean = log_before - log_after;
  double squares = 0;
  for (const TimedPair& pair : pairs) squares += std::pow(std::log(pair.plain_ms / pair.substituted_ms) - mean, 2);
  const double half_width = t_quantiles.at(pairs.size() - 2) * std::sqrt(squares / (count - 1) / count);
  return {.before_ms = std::exp(log_before),
          .after_ms = std::exp(log_after),
          .interval = {std::exp(mean - half_width), std::exp(mean + half_width)},
          .pairs = pairs.size()};
}

Speedup no_speedup(double plain_ms) { return {.before_ms = plain_ms, .after_ms = plain_ms}; }

}  // namespace warpfit::program
