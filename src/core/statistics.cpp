#include "core/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace warpfit {
namespace {

std::vector<double> sorted(std::span<const double> samples) {
  std::vector<double> copy(samples.begin(), samples.end());
  std::ranges::sort(copy);
  return copy;
}

}  // namespace

double median(std::span<const double> samples) {
  const std::vector<double> order = sorted(samples);
  return (order.at((order.size() - 1) / 2) + order.at(order.size() / 2)) / 2;
}

Interval median_interval(std::span<const double> samples) {
  const std::vector<double> order = sorted(samples);
  const std::size_t count = order.size();
  // The number of samples below the true median is binomial: drop as many from each end as its tail allows.
  double log_term = static_cast<double>(count) * std::log(0.5);
  double tail = std::exp(log_term);
  std::size_t dropped = 0;
  while (2 * (dropped + 1) < count) {
    log_term += std::log(static_cast<double>(count - dropped) / static_cast<double>(dropped + 1));
    tail += std::exp(log_term);
    if (tail > 0.025) break;
    ++dropped;
  }
  return {order.at(dropped), order.at(count - 1 - dropped)};
}

Interval median_ratio_interval(std::span<const double> above, std::span<const double> below) {
  // With this many resamples, 25 lie beyond each end of the interval.
  constexpr std::size_t resamples = 1000;
  constexpr std::size_t in_each_tail = resamples / 40;
  const std::size_t rounds = std::min(above.size(), below.size());
  std::minstd_rand random(static_cast<unsigned>(rounds));
  std::vector<double> drawn_above(rounds);
  std::vector<double> drawn_below(rounds);
  std::vector<double> ratios(resamples);
  for (double& ratio : ratios) {
    for (std::size_t i = 0; i < rounds; ++i) {
      const std::size_t round = random() % rounds;
      drawn_above[i] = above[round];
      drawn_below[i] = below[round];
    }
    ratio = median(drawn_above) / median(drawn_below);
  }
  std::ranges::sort(ratios);
  const double estimate = median(above) / median(below);
  return {std::min(estimate, ratios[in_each_tail]), std::max(estimate, ratios[resamples - 1 - in_each_tail])};
}

}  // namespace warpfit
