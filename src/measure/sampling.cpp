#include "measure/sampling.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

#include "core/statistics.hpp"
#include "system/stopwatch.hpp"

namespace warpfit {
namespace {

constexpr std::size_t most_samples = 30;
constexpr double sampling_ms = 100;
constexpr double long_run_ms = 1000;
constexpr double cheap_run_ms = 1;

// Noise only ever adds time, so the fastest sample is the one to hold against the best.
bool is_far_behind(std::span<const double> samples, double best_ms) {
  const double fastest = std::ranges::min(samples);
  if (samples.size() == 1) return fastest > (fastest > cheap_run_ms ? 2 : 10) * best_ms;
  return fastest > (samples.size() < 5 ? 1.3 : 1.1) * best_ms;
}

}  // namespace

Sampling judge_samples(std::span<const double> samples_ms, const SamplingGoal& goal, double spent_ms) {
  const std::size_t count = samples_ms.size();
  if (goal.samples) return std::cmp_less(count, *goal.samples) ? Sampling::more : Sampling::enough;
  if (count == 0) return Sampling::more;
  if (goal.best_ms && is_far_behind(samples_ms, *goal.best_ms)) return Sampling::cut_short;
  if (count >= most_samples || spent_ms > long_run_ms || (count >= 3 && spent_ms > sampling_ms))
    return Sampling::enough;
  if (count < 7) return Sampling::more;
  const Interval interval = median_interval(samples_ms);
  return interval.high - interval.low <= 0.01 * interval.low ? Sampling::enough : Sampling::more;
}

Outcome take_samples(const SamplingGoal& goal, const std::function<TimedSample()>& sample) {
  Outcome outcome;
  std::vector<double> corrected_ms;
  double spent_ms = 0;
  Sampling verdict = Sampling::more;
  while (verdict == Sampling::more) {
    const TimedSample taken = sample();
    outcome.samples_ms.push_back(taken.ms);
    corrected_ms.push_back(taken.ms / taken.slowdown);
    spent_ms += taken.ms + taken.extra_ms;
    verdict = judge_samples(corrected_ms, goal, spent_ms);
  }
  outcome.cut_short = verdict == Sampling::cut_short;
  outcome.time_ms = median(corrected_ms);
  return outcome;
}

void ComparedVariant::add_sample(double ms, NamedValues round_counters) {
  outcome.samples_ms.push_back(ms);
  outcome.time_ms = median(outcome.samples_ms);
  outcome.metrics = round_counters;
  counters.push_back(std::move(round_counters));
}

void run_rounds(std::size_t variants, const ComparisonRules& rules, const std::function<void(std::size_t)>& take_turn) {
  std::vector<std::size_t> order(variants);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(static_cast<unsigned>(variants));
  const Stopwatch clock;
  for (int round = 0; round < rules.most_rounds && (round < rules.least_rounds || clock.seconds() < rules.seconds);
       ++round) {
    for (const std::size_t compared : order) take_turn(compared);
    std::ranges::shuffle(order, random);
  }
}

}  // namespace warpfit
